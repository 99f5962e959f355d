"""This package follows a search over several periods, with its coverage, gaps and segments. It is internal."""
