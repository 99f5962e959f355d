"""This package reads scenario folders, and keeps the folders of work that can resume."""
