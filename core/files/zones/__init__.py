"""Files of no-fly zones, as authorities publish them. Internal."""
