"""Grids, coordinate systems, positions and plain geometry. Internal."""
