"""The default of `induce`: a dmv whose parses also heed what a sentence itself shows."""
