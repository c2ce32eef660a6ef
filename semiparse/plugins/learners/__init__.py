"""Learners for any grammar that counts, or that has expected counts."""
