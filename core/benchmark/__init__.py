"""Running many planners on many scenarios, and summing up the results. Internal."""
