"""The ground: its features, its land cover and its terrain. Internal."""
