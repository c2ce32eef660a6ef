"""A parser on a pretrained encoder. Its three components import torch only when they work."""
