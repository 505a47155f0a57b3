"""The randomization test: null models, statistics, the choice of k and the verdict."""
