"""OpenStreetMap data, from a file or from Overpass."""
