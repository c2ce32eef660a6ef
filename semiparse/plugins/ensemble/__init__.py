"""Parsers of one formalism, combined through the marginals of their parts."""
