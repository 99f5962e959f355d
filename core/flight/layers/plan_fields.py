"""A path layer records a plan in these fields, whose cells are read here."""

from __future__ import annotations

from dataclasses import astuple, fields
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ...geo.arrays import Floats
from ...geo.projection import WGS84, reproject_geometry
from ...values.errors import InputError
from ...values.file_references import reference_to
from ...values.limits import MAX_HEIGHT_M
from ...values.parameters.fields import parameters_of
from ...values.parameters.kinds import Number
from ...values.parameters.team import RecordedSettings
from ...values.sortie_states import FLOWN_SHARE, PLANNED, STATE, parse_state
from ...values.typed_text import with_plain_spaces
from ..plan import UNSAVED_ELEVATION
from ..recorded import START_TIME, TIME_ZONE
from ..zones import ALL_HEIGHTS, GROUND, SEA, Heights, NoFlyZones, Zone

SETTINGS = tuple(each.name for each in fields(RecordedSettings))
"""Each of a drone's settings, and of the day's, has a field of its own name."""
NUMBER_SETTINGS = tuple(name for name, each in parameters_of(RecordedSettings).items() if isinstance(each, Number))
BUDGET = "budget_min"
RESERVE = "reserve_percent"
TURNAROUND = "turnaround_min"
MARGIN = "margin_m"
ZONES = "zones"
SCHEDULE = "schedule"
ELEVATION = "elevation_file"
HAZARDS = "hazards"
LAUNCH = ("launch_lon", "launch_lat")
LEVEL = "is_level"
RETURN_HEIGHT = "return_height_m"
PLAN_FIELDS = (
    "drone",
    "sortie",
    STATE,
    FLOWN_SHARE,
    RETURN_HEIGHT,
    "start_min",
    SCHEDULE,
    *SETTINGS,
    BUDGET,
    RESERVE,
    TURNAROUND,
    MARGIN,
    ZONES,
    ELEVATION,
    *LAUNCH,
    HAZARDS,
)
WITHIN, SIZE, OVERLAP, HEADING = SCOPE_FIELDS = ("search_within", "search_size", "track_overlap", "track_heading_deg")
"""These fields hold what a plan's planner was asked for, where that is not the default."""
LOG_FIELDS = (START_TIME, TIME_ZONE, "times_s", "kind", "height_reference", "pitch_deg", "yaw_deg")
"""A flight from a log or a mission file has these fields beside the plan's."""

SHAPEFILE_NAME_LETTERS = 10
_LARGEST = 1e15  # far beyond any setting, and still safe to compute with
_LONGEST_EDGE_M = 500
_DECIMALS = 9  # of a degree: a tenth of a millimetre


def with_own_field_names(layer: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Return a layer with the fields of plans and logs as they were named, before any other program changed that.

    GDAL's GPX reader puts “ogr_” before each name. Databases and spreadsheets may change the letters' case, which is
    undone only in what was written as a plan or a log, since a user's own “Start” or “Kind” means something else.
    """
    own = (*PLAN_FIELDS, *SCOPE_FIELDS, *LOG_FIELDS)
    names = {f"ogr_{name}": name for name in own}
    folded = {str(column).strip().casefold(): column for column in layer.columns}
    if any(name in folded and name not in layer for name in (BUDGET, "times_s")):
        shortened = {name[:SHAPEFILE_NAME_LETTERS]: name for name in own}
        names |= {column: shortened.get(name, name) for name, column in folded.items() if name in (*own, *shortened)}
    present = set(layer.columns)
    changed = {old: new for old, new in names.items() if old in present and new not in present}
    return layer.rename(columns=changed) if changed else layer


def cells_of(layer: pd.DataFrame, field: str) -> list[Any]:
    """Return a field's values, with None for an empty cell.

    The field is also found under the name that a shapefile or GDAL's GPX reader gives it.
    """
    columns = layer.columns
    for name in (field, field[:SHAPEFILE_NAME_LETTERS], f"ogr_{field}"):
        if name in columns:
            return [None if pd.isna(cell) is True or cell == "" else cell for cell in layer[name].tolist()]
    return [None] * len(layer)


def filled_labels(layer: gpd.GeoDataFrame, field: str, noun: str, otherwise: str) -> list[str]:
    """Return each feature's drone or plan, as the `noun` says, from a field that the user chose for that.

    A field that is missing or has empty cells is refused, with the advice to fill it in or to do `otherwise`.
    """
    if field not in layer or field == layer.geometry.name:
        names = ", ".join(str(name) for name in layer.columns if name != layer.geometry.name) or "none"
        raise InputError(f"The paths have no field “{field}”. Their fields are: {names}.", f"{noun}_field")
    labels = [label_of(value) for value in layer[field]]
    if blank := labels.count(""):
        raise InputError(
            f"The field “{field}” is empty in {blank:,} of {len(labels):,} features, so their {noun} is unknown. "
            f"Fill it in, or {otherwise}.",
            f"{noun}_field",
        )
    return labels


def numbers_of(layer: pd.DataFrame, field: str) -> Floats:
    """Return a field's numbers, with NaN for an empty cell. Text that is no number is refused."""
    numbers = []
    for row, cell in enumerate(cells_of(layer, field)):
        try:
            numbers.append(np.nan if cell is None else float(cell))
        except (TypeError, ValueError):
            raise InputError(
                f"Feature {row + 1} has “{cell}” in its field “{field}”. Give a plain number with a decimal point, "
                "or leave the cell empty."
            ) from None
        if _LARGEST < abs(numbers[-1]) < np.inf:
            raise InputError(f"Feature {row + 1} has {numbers[-1]:g} in its field “{field}”. Correct it, or empty it.")
    return np.array(numbers, dtype=float)


def states_of(layer: pd.DataFrame) -> list[tuple[str, float | None]]:
    """Return each feature's state, with the share that was flown if it records one.

    In a layer that is no plan, a field of that name may hold anything, such as the name of a region.
    """
    is_plan = any(cells_of(layer, BUDGET))
    states = []
    for row, (cell, share) in enumerate(zip(cells_of(layer, STATE), numbers_of(layer, FLOWN_SHARE), strict=True)):
        try:
            state = parse_state(cell)
        except InputError as error:
            if is_plan:
                raise InputError(f"Feature {row + 1}: {error}") from None
            state = PLANNED
        if share < 0 or share > 1:
            raise InputError(
                f"Feature {row + 1} has {share:g} in its field “{FLOWN_SHARE}”. Give a share from 0 to 1, such as 0.4."
            )
        states.append((state, None if np.isnan(share) else float(share)))
    return states


def return_heights_of(layer: pd.DataFrame) -> list[float | None]:
    """Return the return height that each feature's pilot was given. A sortie that is only planned has none."""
    recorded_m = numbers_of(layer, RETURN_HEIGHT)
    if np.isnan(recorded_m).all():
        return [None] * len(layer)
    heights_m: list[float | None] = []
    for row, ((state, _), height_m) in enumerate(zip(states_of(layer), recorded_m, strict=True)):
        if height_m <= 0 or height_m > MAX_HEIGHT_M:
            raise InputError(
                f"Feature {row + 1} has {height_m:g} in its field “{RETURN_HEIGHT}”. Give the metres above take-off "
                f"that the pilot has set, up to {MAX_HEIGHT_M:,g}, or leave the cell empty."
            )
        heights_m.append(None if state == PLANNED or np.isnan(height_m) else float(height_m))
    return heights_m


def records_states(layer: pd.DataFrame) -> bool:
    """Return whether a layer has states or is a plan, whose sorties can be marked, and not merely lines."""
    return any(cells_of(layer, STATE)) or any(cells_of(layer, BUDGET))


def listed_numbers(text: object) -> Floats:
    """Return the numbers of a cell that lists one for each vertex or part, with NaN for a word that is no number."""
    words = text.split() if isinstance(text, str) else []
    return np.asarray(pd.to_numeric(words, errors="coerce"), dtype=float) if words else np.zeros(0)


def label_of(value: object) -> str:
    """Return a cell's value as a name, such as a drone's."""
    if pd.isna(value) is True:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return with_plain_spaces(str(value))


def elevation_reference(cell: object) -> str | None:
    """Return what a cell of the field `ELEVATION` refers to. One that holds a path gives a reference to that file."""
    text = str(cell or "").strip()
    if text in ("", UNSAVED_ELEVATION):
        return text or None
    return reference_to(text)


def recorded_hazards(layer: pd.DataFrame) -> tuple[str, ...]:
    """Return each different `Hazards.text` that the features record. A cell may hold several, parted by spaces."""
    cells = dict.fromkeys(map(str, filter(None, cells_of(layer, HAZARDS))))
    return tuple(dict.fromkeys(text for cell in cells for text in cell.split()))


def zones_as_text(zones: NoFlyZones, crs: str) -> str:
    """Return WKT in longitude and latitude, which stays true when the layer is reprojected.

    Zones at different heights are parted by “|”, and have their limits before them, as in “60 ground inf ground: ”.
    """
    texts = []
    for zone in zones.merged:
        limits = "" if zone.heights == ALL_HEIGHTS else " ".join(map(str, astuple(zone.heights))) + ": "
        in_degrees = reproject_geometry(zone.shape.segmentize(_LONGEST_EDGE_M), crs, WGS84)
        texts.append(limits + shapely.to_wkt(in_degrees, rounding_precision=_DECIMALS))
    return "|".join(texts)


def zones_of_text(text: object, crs: str) -> list[Zone] | None:
    """Return the zones that `zones_as_text` wrote, or None if the text is cut short or is something else."""
    zones = []
    for entry in str(text).split("|"):
        limits, _, wkt = entry.rpartition(": ")
        heights, shape = _heights_of_text(limits), _polygons_of_text(wkt, crs)
        if heights is None or shape is None:
            return None
        zones.append(Zone(shape, heights))
    return zones


def _heights_of_text(text: str) -> Heights | None:
    try:
        lower_m, lower_from, upper_m, upper_from = text.split() or astuple(ALL_HEIGHTS)
        heights = Heights(float(lower_m), lower_from, float(upper_m), upper_from)
    except ValueError:
        return None
    is_sound = {lower_from, upper_from} <= {GROUND, SEA} and heights.lower_m < np.inf and heights.upper_m > 0
    return heights if is_sound else None


def _polygons_of_text(text: str, crs: str) -> shapely.Geometry | None:
    try:
        with np.errstate(all="ignore"):
            zones = shapely.from_wkt(text, on_invalid="ignore")
    except NotImplementedError:  # a curve
        return None
    if zones is None or zones.is_empty or zones.geom_type not in ("Polygon", "MultiPolygon"):
        return None
    zones = reproject_geometry(zones, WGS84, crs)
    return shapely.make_valid(zones) if np.isfinite(shapely.get_coordinates(zones)).all() else None


UNSEARCHED_KINDS = {
    "assignment": "assignments, which are tasks",
    "outline": "closed outlines without times",
    "drawing": "routes and lines without times, beside the recorded tracks",
}
"""Lines of these kinds may be scored as a plan, but must clear no ground."""
