"""Contrastive estimation for dmv."""
