"""The dock's steps, and their widgets."""
