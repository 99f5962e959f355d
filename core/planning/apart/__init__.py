"""This package gives each drone an area of its own, so that the drones stay apart whenever they are launched."""
