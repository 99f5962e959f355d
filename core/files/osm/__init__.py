"""This package gets OpenStreetMap data from a file or from Overpass."""
