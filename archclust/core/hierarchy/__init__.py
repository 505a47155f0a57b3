"""Algorithms that build trees, from the bottom up or the top down."""
