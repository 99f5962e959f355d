"""Probability maps, elevation and other rasters."""
