"""A search that is flown one move at a time, for planners that adapt or learn."""
