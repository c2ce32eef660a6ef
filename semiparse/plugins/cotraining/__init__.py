"""Parsers that teach each other or themselves."""
