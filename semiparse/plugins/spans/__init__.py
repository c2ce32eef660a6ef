"""A discriminative bracket classifier that can learn from raw text too."""
