"""Whole jobs that join files and computing, shared by the command line and the algorithms. Internal."""
