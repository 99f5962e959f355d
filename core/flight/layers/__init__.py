"""This package writes a plan as a path layer, and reads any path layer as a plan."""
