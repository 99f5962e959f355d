"""This internal package holds the planners, which are functions of a problem that give one route per drone."""
