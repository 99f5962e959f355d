"""The names that scripts use have plain labels. They are in English; the dock translates them."""

from __future__ import annotations

from .mission_formats import FORMATS
from .planners import is_own_planner
from .vocabulary import SCORE_TITLES

_PLANNERS = {
    "optimised": "Optimised",
    "lawnmower": "Parallel tracks",
    "square": "Expanding square",
    "spiral": "Spiral",
    "concentric": "Concentric circles",
    "pizza": "Wedges (pizza)",
    "greedy": "Greedy",
    "random": "Random walk",
    "contour": "Contour search",
    "trails": "Along trails",
}
_SIZES = {
    "small": "25% of past finds",
    "medium": "50% of past finds",
    "large": "75% of past finds",
    "xlarge": "95% of past finds",
    "auto": "Automatic",
}
_FORMATS = {name: each.title for name, each in FORMATS.items()}
_AIRCRAFT = {
    "M3E": "DJI Mavic 3E",
    "M3T": "DJI Mavic 3T",
    "M30": "DJI Matrice 30",
    "M30T": "DJI Matrice 30T",
    "M3D": "DJI Matrice 3D",
    "M3TD": "DJI Matrice 3TD",
    "M4E": "DJI Matrice 4E",
    "M4T": "DJI Matrice 4T",
    "M300": "DJI Matrice 300 RTK",
    "M350": "DJI Matrice 350 RTK",
    "Mini4Pro": "DJI Mini 4 Pro",
    "X10": "Skydio X10",
    "ardupilot": "ArduPilot copter",
    "ideal": "Ideal: the paper's drone",
}
_CAMERAS = {
    "M3E-wide": "Mavic 3E wide",
    "M3T-thermal": "Mavic 3T thermal",
    "M3T-wide": "Mavic 3T wide",
    "M30T-thermal": "Matrice 30T thermal",
    "M30T-wide": "Matrice 30T wide",
    "M4T-thermal": "Matrice 4T thermal",
    "M4T-wide": "Matrice 4T wide",
    "H20T-thermal": "Zenmuse H20T thermal",
    "H20T-wide": "Zenmuse H20T wide",
    "H30T-thermal": "Zenmuse H30T thermal",
    "Mini4Pro-wide": "Mini 4 Pro wide",
    "X10-thermal": "Skydio X10 thermal",
    "X10-wide": "Skydio X10 wide",
    "foot": "On foot, by day",
    "foot-night": "On foot, at night",
}
_SUBJECTS = {
    "hiker": "Hiker",
    "child": "Child",
    "dementia": "Person with dementia",
    "despondent": "Despondent person",
}
_RINGS = {
    "small": "Small: a quarter of all finds",
    "medium": "Medium: half of all finds",
    "large": "Large: three quarters of all finds",
    "xlarge": "Extra large: 95% of all finds",
    "whole": "The whole map",
    "auto": "Automatic",
}
_MODELS = {
    "empirical": "Empirical: fits real finds best",
    "calibrated": "Calibrated: features count only in their own cells",
    "paper": "The paper's equations, for research",
}
_SCORES = {**SCORE_TITLES, "density": "Probability per km²", "poa": "Probability of area (POA)"}
CLASS_LABELS = {
    "structure": "buildings",
    "road": "roads and tracks",
    "linear": "trails, railways and fences",
    "drainage": "streams and ditches",
    "water": "lakes, rivers and wetland",
    "brush": "heath",
    "scrub": "bushes",
    "woodland": "forest",
    "field": "meadows and farmland",
    "rock": "rock and scree",
    "sea": "gets no probability",
    "ignore": "is left out",
}
"""What each class of the user's own features stands for."""
_YES_OR_NO = {"no": "No", "yes": "Yes"}
_CHOICES = {
    "aircraft": _AIRCRAFT,
    "camera": _CAMERAS,
    "canopy_unit": {"fraction": "From 0 to 1", "percent": "From 0 to 100", "worldcover": "Classes of ESA WorldCover"},
    "climate": {"temperate": "Temperate", "dry": "Dry"},
    "conventions": {"exact": "Exact geometry", "published": "As in the paper's tables, for research"},
    "corners": {"through": "Fly through waypoints", "stop": "Stop at each waypoint"},
    "date_order": {"day-first": "Day first: 06/07 is in July", "month-first": "Month first: 06/07 is in June"},
    "dji_model": _AIRCRAFT,
    "download_canopy": _YES_OR_NO,
    "download_elevation": _YES_OR_NO,
    "elevation_unit": {"m": "Metres", "ft": "Feet"},
    "format": {**_FORMATS, "qsarenv": "Scenario folder", "sarenv": "The SAREnv authors' format"},
    "kind": {"note": "Note", "clue": "Clue", "tasking": "Tasking", "result": "Result"},
    "link": {"keep": "Keep in sight of the launch point", "ignore": "Ignore: there is a relay or a mobile network"},
    "lost_link": {"return": "Return home", "hover": "Hover", "land": "Land", "continue": "Continue the mission"},
    "model": _MODELS,
    "models": _MODELS,
    "objective": _SCORES,
    "payload": {"H20T": "Zenmuse H20T", "H30T": "Zenmuse H30T"},
    "rank_by": _SCORES,
    "raster_role": {"multiplier": "Factor on the map", "map": "Probability map itself"},
    "recording": {"video": "Video", "photos": "Photos", "none": "Nothing"},
    "site": {"none": "None"},
    "size": _RINGS,
    "sizes": _RINGS,
    "subject": _SUBJECTS,
    "tags": {"default": "Recommended", "sarenv": "The SAREnv authors', for research"},
    "terrain": {"flat": "Flat", "mountainous": "Mountainous"},
}
"""The algorithms' dialogs show these labels, by the parameter's key and the choice's name."""


def choice_label(key: str, name: str) -> str:
    """Return the label that a dialog shows for one of a parameter's choices, or the name if it has none."""
    return planner_label(name) if key in ("planner", "planners", "pattern") else _CHOICES.get(key, {}).get(name, name)


def planner_label(name: str) -> str:
    """Return a planner's label. A user's planner keeps its name, even one that replaces a built-in planner."""
    return name if is_own_planner(name) else _PLANNERS.get(name, name)


def size_label(name: str) -> str:
    return _SIZES.get(name, name)


def format_label(name: str) -> str:
    """Return the name of the app that reads a mission file of this format."""
    return _FORMATS.get(name, name)


def aircraft_label(name: str) -> str:
    return _AIRCRAFT.get(name, name)


def camera_label(name: str) -> str:
    return _CAMERAS.get(name, name)


def subject_label(name: str) -> str:
    return _SUBJECTS.get(name, name)


def all_labels() -> list[str]:
    """Return all labels that a translator must translate."""
    tables = (_PLANNERS, _SIZES, CLASS_LABELS, *_CHOICES.values())
    return [label for table in tables for label in table.values()]
