"""This internal package reads files of no-fly zones, as authorities publish them."""
