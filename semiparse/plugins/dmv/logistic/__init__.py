"""Logistic-normal priors for dmv."""
