"""This internal package describes the ground: its features, its land cover and its terrain."""
