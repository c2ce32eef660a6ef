"""Discriminative clustering over the convex hull of trees."""
