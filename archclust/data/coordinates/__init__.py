"""Coordinate columns, reference systems, and the geometry of a table."""
