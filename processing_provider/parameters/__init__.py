"""This package defines the algorithms' parameters, and reads their values."""
