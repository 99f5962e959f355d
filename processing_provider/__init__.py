"""The Processing provider. Algorithm ids and their parameter and output keys are public; the Python names are not."""
