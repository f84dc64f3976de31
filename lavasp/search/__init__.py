"""Evolutionary search over an estimator's parameters, and the protocols that validate it."""
