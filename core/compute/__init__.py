"""The computing: arrays and geometries in, arrays and geometries out. Internal."""
