"""A search over several periods: the update, and its segments. Internal."""
