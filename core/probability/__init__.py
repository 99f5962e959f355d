"""This package says where a lost person may be. It holds the profiles, the models and the scenario, and is internal."""
