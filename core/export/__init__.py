"""This package turns a plan into mission files: it fits and checks their waypoints, and writes each format."""
