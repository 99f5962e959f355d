"""The plugin class, and everything with a window. Internal."""
