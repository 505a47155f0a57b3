"""Geometry as numbers: the projection, contiguity and neighborhoods."""
