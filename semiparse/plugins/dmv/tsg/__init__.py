"""A tree-substitution grammar over the split-head form of dmv."""
