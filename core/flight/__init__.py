"""Drones, their plans, and the airspace and the budget that they keep to. Internal."""
