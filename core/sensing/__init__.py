"""What flights see, and with what POD. Internal."""
