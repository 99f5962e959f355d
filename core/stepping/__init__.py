"""This package flies a search one move at a time, for planners that adapt or learn."""
