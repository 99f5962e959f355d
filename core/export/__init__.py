"""Mission files: their waypoints, and a writer for each format."""
