"""This internal package reads and writes files, and downloads data."""
