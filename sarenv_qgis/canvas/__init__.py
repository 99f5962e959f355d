"""This package holds the tools and the layers that the dock puts on the map."""
