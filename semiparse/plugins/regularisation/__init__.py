"""Posterior regularisation: the learners, their constraints, and the dual that joins them."""
