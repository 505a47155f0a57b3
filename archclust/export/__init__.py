"""Results to files: layers, the web map, figures and the report."""
