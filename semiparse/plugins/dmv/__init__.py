"""The dependency model with valence, and the learners that are its own."""
