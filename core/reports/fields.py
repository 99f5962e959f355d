"""A result's fields get aliases, and those that only report are rounded for the eye and locked.

All of that is part of the layer's style, so the values and the names that a later step reads stay as they are.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache

from ..landscape.tags import IGNORE
from ..values.parameters.fields import parameters_of
from ..values.parameters.kinds import Number
from ..values.parameters.team import RecordedSettings
from ..values.vocabulary import CLASSES, SCORE_TITLES, SEA, SIZES
from .qml import tag

_REPORTED = {
    **SCORE_TITLES,
    "across_m": "Least distance across (m)",
    "area_km2": "Area (km²)",
    "area_m2": "Area (m²)",
    "battery_left": "Share of the battery left",
    "duration_min": "Duration (minutes)",
    "factor": "Factor",
    "figure": "Figure",
    "find_share": "Share of past finds",
    "flight_min": "Flight time (minutes)",
    "gain": "Gain",
    "gain_se": "Standard error of the gain",
    "hours": "Hours",
    "in_view": "Share in view",
    "landing": "Landing",
    "length_km": "Length (km)",
    "length_m": "Length (m)",
    "map_share": "Probability inside",
    "mapscore_r": "MapScore's R",
    "mapscore_r_se": "Standard error of R",
    "osm_id": "OSM id",
    "osm_type": "OSM type",
    "planned_pod": "Planned POD",
    "poa": "Probability of area (POA)",
    "poa_per_km2": "POA per km²",
    "pos": "Chance of finding (POS)",
    "raw_length_km": "Length before cleaning (km)",
    "search_area_share": "Share of the search area's probability",
    "share_beyond": "Probability beyond",
    "start_from_ipp_m": "Start's distance from the IPP (m)",
    "take_off": "Take-off",
    "time_min": "Time (minutes)",
    "turns": "Turns",
    "turns_per_km": "Turns per km",
    "upper_bound": "Upper bound",
    "walk_in_min": "Walk from the road (minutes)",
    "waypoints": "Waypoints",
    "waypoints_per_km": "Waypoints per km",
    **{f"finds_in_{size}": f"Finds in the {size} ring" for size in SIZES},
    **{f"map_in_{size}": f"Probability in the {size} ring" for size in SIZES},
}
"""These fields report what was computed. Editing one changes no map and no plan."""

_ALIASES = {
    "budget_min": "Budget (minutes)",
    "data_date": "Date of the data",
    "is_assumed": "Height is assumed",
    "is_index": "Index contour",
    "lat": "Latitude",
    "launch_lat": "Launch point's latitude",
    "launch_lon": "Launch point's longitude",
    "lon": "Longitude",
    "pod": "POD",
    "reported_at": "Time of the report",
    "reported_pod": "Reported POD (0 to 1)",
    "source_wkt": "Original line or point",
    "start_min": "Start (minutes)",
    "times_s": "Times of the vertices (s)",
    "top_m": "Top above sea level (m)",
}
_UNITS = {
    "m": "m",
    "km": "km",
    "km2": "km²",
    "min": "minutes",
    "s": "s",
    "deg": "degrees",
    "mps": "m/s",
    "percent": "%",
}
_DECIMALS = {"m": 0, "m2": 0, "km": 2, "km2": 3, "min": 1, "hours": 1, "figure": 1}
_OF_A_SHARE = 4
_OF_A_POA = 6  # a feature's is tiny


def with_fields(style: str | None, kinds: Mapping[str, str]) -> str:
    """Return a QML style, or an empty one, that also presents the fields. `kinds` has each name's numpy kind."""
    aliases = [tag("alias", field=name, name=alias_of(name), index=index) for index, name in enumerate(kinds)]
    locked = _REPORTED.keys() - ({"hours"} if "team_kind" in kinds else set())  # an assignment's are the user's
    locks = [tag("field", name=name, editable=int(name not in locked)) for name in kinds]
    by_name = {name: _widget(name, kind, name in locked) for name, kind in kinds.items()}
    widgets = [tag("field", widget, name=name) for name, widget in by_name.items() if widget]
    added = tag("fieldConfiguration", *widgets) + tag("aliases", *aliases) + tag("editable", *locks)
    if style is None:
        return tag("qgis", added, version="3.40.0", styleCategories="Fields|Forms")
    start, end_tag, rest = style.replace('styleCategories="', 'styleCategories="Fields|Forms|', 1).rpartition("</qgis>")
    return start + added + end_tag + rest


def alias_of(name: str) -> str:
    """Return the heading of a field, or an empty text for a name that is not in our style, and so a user's."""
    if known := _REPORTED.get(name) or _ALIASES.get(name) or _setting_titles().get(name):
        return known
    if not re.fullmatch("[a-z][a-z0-9_]*", name):
        return ""
    words, _, unit = name.rpartition("_")
    title = f"{words} ({_UNITS[unit]})" if words and unit in _UNITS else name
    return title.replace("_", " ").capitalize()


@cache
def _setting_titles() -> dict[str, str]:
    """Return the titles of the settings that a path layer records, with their units."""
    return {
        name: f"{each.title} ({each.unit_in_title})" if isinstance(each, Number) and each.unit else each.title
        for name, each in parameters_of(RecordedSettings).items()
    }


def _widget(name: str, kind: str, is_locked: bool) -> str:
    """Return the element of a field's widget, or an empty text to leave that to QGIS.

    Only a locked field is rounded, because a form would save the rounded value of any other.
    """
    if name == "class":
        entries = [tag("Option", _option(each, each), type="Map") for each in (*CLASSES, SEA, IGNORE)]
        return _edit_widget("ValueMap", tag("Option", *entries, name="map", type="List"))
    if is_locked and kind == "f":
        decimals = _OF_A_POA if name == "poa" else _DECIMALS.get(name.rpartition("_")[2], _OF_A_SHARE)
        options = (
            _option("Precision", decimals, "int"),
            _option("Style", "SpinBox"),
            _option("AllowNull", "true", "bool"),
        )
        return _edit_widget("Range", *options, _option("Min", -1e15, "double"), _option("Max", 1e15, "double"))
    return ""


def _edit_widget(kind: str, *options: str) -> str:
    return tag("editWidget", tag("config", tag("Option", *options, type="Map")), type=kind)


def _option(name: str, value: object, kind: str = "QString") -> str:
    return tag("Option", name=name, value=value, type=kind)
