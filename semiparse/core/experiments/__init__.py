"""Grids of strategies and seeds: their TOML files, their runs, and what they save."""
