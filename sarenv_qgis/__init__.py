"""This package holds the plugin class and everything with a window. It is internal."""
