"""This internal package holds grids, coordinate systems, positions and plain geometry."""
