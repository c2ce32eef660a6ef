"""Parsers from other languages' trees. This is outside the core because it names plugins."""

MODEL = "arc"
"""The grammar that is trained unless another is named."""
