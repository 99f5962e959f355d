"""This internal package holds the resources, their plans, and the airspace and the budget that they keep to."""
