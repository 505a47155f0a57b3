"""The report. Its template and styles are in `assets/`."""
