"""Plain types that check themselves. Internal, and free of third-party imports so that the plugin always loads."""
