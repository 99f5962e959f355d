"""Each algorithm has a file, and imports its job in `execute`, so that the plugin loads where a package is missing."""
