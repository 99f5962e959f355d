"""The names that users choose from."""

CLASSES = ("structure", "road", "linear", "drainage", "water", "brush", "scrub", "woodland", "field", "rock")
SIZES = ("small", "medium", "large", "xlarge")
SIZE_SHARES = (0.25, 0.50, 0.75, 0.95)
TERRAINS = ("flat", "mountainous")
CLIMATES = ("temperate", "dry")
MODELS = ("calibrated", "paper")
BASELINES = ("spiral", "concentric", "pizza", "greedy", "random")
# What dialogs and commands call those of core's parameters that they give in other units.
USER_NAMES = {"budget_m": "budget_km", "horizon_s": "horizon_min"}
SCORE_TITLES = {
    "probability": "Probability of detection",
    "discounted_probability": "Time-discounted probability",
    "persons_found": "Persons found",
}
