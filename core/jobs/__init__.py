"""This package has a function for each thing that a user does. All four front ends call these."""
