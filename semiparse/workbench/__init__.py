"""A person in the loop: the store of a growing treebank, its editor, and the page that shows it."""
