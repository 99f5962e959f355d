"""This package lays out the printed tasking sheets."""
