"""This package runs an algorithm, with its thread, its layers and its outputs."""
