"""This package reads and writes vector layers."""
