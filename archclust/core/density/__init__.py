"""DBSCAN and HDBSCAN, on points in a k-d tree or on a matrix of distances."""
