"""The interactive map. Its scripts and styles are in `assets/`."""
