"""Recordings of flights and walks: a reader for each format, and their cleaning."""
