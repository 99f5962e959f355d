"""This is the Processing provider. Algorithm ids and their keys are public; the Python names are not."""
