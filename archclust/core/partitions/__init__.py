"""Algorithms that divide the rows into k groups at once."""
