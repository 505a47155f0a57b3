"""Clustering for archaeology."""
