"""The printed tasking sheets."""
