"""Where a lost person may be: profiles, the models, and the scenario. Internal."""
