"""Bayesian variable selection: the probability that each feature matters, and its q-value."""
