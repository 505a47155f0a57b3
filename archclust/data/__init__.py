"""Files to tables: reading, cell types, coordinates, joins and assemblages."""
