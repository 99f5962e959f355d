"""This package reads and writes probability maps, elevation, canopy and other rasters."""
