"""The algorithms' parameters: their definitions, and reading their values."""
