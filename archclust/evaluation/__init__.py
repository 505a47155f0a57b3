"""What a clustering is worth: null models, tests, criteria, stability and ordination."""
