# The support code that the compiled modules share. Cython writes it; it has no public names.
