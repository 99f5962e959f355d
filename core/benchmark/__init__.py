"""This internal package runs many planners on many scenarios, and sums up the results."""
