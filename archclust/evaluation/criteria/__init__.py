"""Clusters against external criteria, by permutation tests."""
