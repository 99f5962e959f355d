"""This package holds the dock's pages and their widgets."""
