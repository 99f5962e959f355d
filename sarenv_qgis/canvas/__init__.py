"""What the dock puts on the map: its tools and its layers."""
