"""The public functions that join several steps. They take what a Python user has at hand, and call the workflows."""
