"""A plan as a path layer, and any path layer as a plan."""
