"""These are the names that users choose from, and some defaults."""

CLASSES = ("structure", "road", "linear", "drainage", "water", "brush", "scrub", "woodland", "field", "rock")
SEA = "sea"  # not a class of finds: it gets no probability
SIZES = ("small", "medium", "large", "xlarge")
SIZE_SHARES = (0.25, 0.50, 0.75, 0.95)
TERRAINS = ("flat", "mountainous")
CLIMATES = ("temperate", "dry")
MODELS = ("empirical", "calibrated", "paper")
TAG_TABLES = ("default", "sarenv")
RASTER_ROLES = ("multiplier", "map")
ELEVATION_UNITS = ("m", "ft")
CANOPY_UNITS = ("fraction", "percent", "worldcover")
AUTO_SIZE = "auto"
WHOLE_MAP = "whole"
AUTO_ALTITUDE = "auto"
AUTO_LAUNCH = "auto"
DEFAULT_CELL_M = 30.0
DEFAULT_BACKGROUND_WEIGHT = 3.0
BASELINES = ("spiral", "concentric", "pizza", "greedy", "random")
MOUNTAIN_PLANNERS = ("contour", "trails")
BUILT_IN_PLANNERS = (*BASELINES, "optimised", "lawnmower", "square", *MOUNTAIN_PLANNERS)
USUAL_PLANNERS = ("optimised", *BASELINES)
OBJECTIVES = ("probability", "discounted_probability")
CONVENTIONS = ("exact", "published")
DEFAULT_MAX_SPEED_MPS = 50.0
DRONE = "drone"
KINDS = (DRONE, "foot", "dog")
SEGMENT_RANKS = ("density", "poa")
FOLDER_FORMATS = ("qsarenv", "sarenv")
SCORE_TITLES = {
    "probability": "Chance of finding (POS)",
    "discounted_probability": "Time-discounted probability",
    "persons_found": "Persons found",
}

# The kinds of entry in a case's log.
CLUE, TASKING, RESULT, NOTE, CLOSING = "clue", "tasking", "result", "note", "closing"

# Why a search has left probability on some ground.
NOT_FLOWN = "not flown"
TREES = "trees"
TOO_HIGH = "too high"
LOW_POD = "low POD"
HIDDEN = "hidden by terrain"
