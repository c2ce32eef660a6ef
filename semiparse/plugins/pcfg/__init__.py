"""Probabilistic context-free grammars: estimated from a treebank, or listed rule by rule."""
