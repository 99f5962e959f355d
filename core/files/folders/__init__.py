"""Scenario folders, and the folders of work that can resume."""
