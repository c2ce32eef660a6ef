"""Dependency-and-boundary models, and the learners that are made for them."""
