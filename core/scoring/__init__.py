"""What a plan is worth on a map. Internal."""
