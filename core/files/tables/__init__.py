"""This package reads and writes tables as people and spreadsheets save them."""
