"""Finite mixtures: fitting one, choosing among them, and joining components into groups."""
