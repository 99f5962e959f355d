"""Paths as they are flown: which drone is where, when."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.limits import MAX_VERTICES
from ..values.mission import Mission
from .arrays import Floats, distances_along, simple_parts
from .projection import reproject

Paths: TypeAlias = gpd.GeoDataFrame | gpd.GeoSeries | Iterable[shapely.Geometry] | shapely.Geometry

_TURN_DEG = 20
_LATEST_S = 1e7


@dataclass(frozen=True, eq=False)
class Track:
    """An unbroken stretch of flight: vertices in metres, and the time at each since the search began."""

    xy: Floats
    time_s: Floats

    @cached_property
    def length_m(self) -> float:
        return float(distances_along(self.xy)[-1])


@dataclass(frozen=True, eq=False)
class Flight:
    """All that one drone flies. `features` has the row of the path layer that each track came from."""

    drone: str
    tracks: tuple[Track, ...]
    features: tuple[int, ...] = ()

    @property
    def length_m(self) -> float:
        return sum(track.length_m for track in self.tracks)

    @property
    def end_s(self) -> float:
        return max(float(track.time_s[-1]) for track in self.tracks)

    @property
    def lines(self) -> shapely.MultiLineString:
        return shapely.MultiLineString([shapely.linestrings(track.xy) for track in self.tracks])


def count_turns(xy: Floats) -> int:
    """The vertices at which the heading changes by more than a gentle bend."""
    dx, dy = np.diff(xy, axis=0).T
    headings = np.arctan2(dy, dx)[np.hypot(dx, dy) > 1e-3]
    return int((np.cos(np.diff(headings)) < math.cos(math.radians(_TURN_DEG))).sum())


def as_flights(paths: Paths, crs: str, mission: Mission, drone_field: str | None, feedback: Feedback) -> list[Flight]:
    """One flight per feature, or per value of `drone_field`. Parts are flown in order; gaps take no time."""
    frame = _as_frame(paths, crs)
    parts, feature = simple_parts(frame.geometry.to_numpy())
    if not len(parts):
        raise InputError("There are no lines to score. Draw or select at least one, or choose another layer.")
    if (shapely.get_dimensions(parts) != 1).any():
        raise InputError("The layer holds points or polygons. Give lines (in QGIS: Points to path, Polygons to lines).")
    if (vertices := int(shapely.get_num_coordinates(parts).sum())) > MAX_VERTICES:
        raise InputError(f"The paths have {vertices:,} vertices; the limit is {MAX_VERTICES:,}. Simplify them.")
    if blank := len(frame) - len(np.unique(feature)):
        feedback.warn(f"Left out {blank:,} of {len(frame):,} path features, which have no geometry.")

    _warn_if_planned_otherwise(frame, mission, feedback)
    if (
        not drone_field
        and {"drone", "sortie"} <= set(frame)
        and pd.to_numeric(frame["sortie"], errors="coerce").max() > 1
    ):
        drone_field = "drone"
    names = _drone_names(frame, drone_field, feedback)
    # A planner's sorties say when they take off, so that the turnaround counts.
    planned = (
        pd.to_numeric(frame["start_min"], errors="coerce").fillna(0) * 60
        if "start_min" in frame
        else np.zeros(len(frame))
    )
    take_off_s = np.clip(np.asarray(planned, dtype=float), 0, _LATEST_S)
    tracks: dict[str, list[Track]] = {}
    rows: dict[str, list[int]] = {}
    for line, index in zip(parts, feature, strict=True):
        rows.setdefault(names[index], []).append(int(index))
        flown = tracks.setdefault(names[index], [])
        xy = shapely.get_coordinates(line)
        flown.append(
            Track(
                xy,
                max(flown[-1].time_s[-1] if flown else 0.0, take_off_s[index])
                + distances_along(xy) / mission.speed_mps,
            )
        )
    return [Flight(name, tuple(flown), tuple(rows[name])) for name, flown in tracks.items()]


def _as_frame(paths: Paths, crs: str) -> gpd.GeoDataFrame:
    """Bare shapely lines are taken to be in `crs`; a data frame must name its own."""
    if isinstance(paths, gpd.GeoSeries):
        paths = gpd.GeoDataFrame(geometry=paths)
    elif not isinstance(paths, gpd.GeoDataFrame):
        lines = [paths] if isinstance(paths, shapely.Geometry) else list(paths)
        if not all(isinstance(line, shapely.Geometry) for line in lines):
            raise InputError("The paths are not geometries. Give a GeoDataFrame or a list of shapely lines.")
        paths = gpd.GeoDataFrame(geometry=lines, crs=crs)
    return reproject(paths, crs) if len(paths) else paths


def _warn_if_planned_otherwise(frame: gpd.GeoDataFrame, mission: Mission, feedback: Feedback) -> None:
    """Planners record their settings in the paths; scoring with others is usually an oversight."""
    for field, what in (("altitude_m", "an altitude"), ("fov_deg", "a field of view"), ("speed_mps", "a speed")):
        planned = pd.to_numeric(frame[field], errors="coerce").dropna() if field in frame else []
        if others := [value for value in planned if not math.isclose(value, getattr(mission, field), rel_tol=1e-6)]:
            feedback.warn(
                f"The paths were planned for {what} of {others[0]:g} (field {field}), but are scored with "
                f"{getattr(mission, field):g}."
            )


def _drone_names(frame: gpd.GeoDataFrame, field: str | None, feedback: Feedback) -> list[str]:
    """The drone of each feature. Without `field`, a field `drone` only names them, if it tells them all apart."""
    numbers = [str(number) for number in range(1, len(frame) + 1)]
    if not field:
        names = [drone_label(value) for value in frame["drone"]] if "drone" in frame else numbers
        if len(set(filter(None, names))) < len(list(filter(None, names))):
            feedback.warn(
                "Several features share a value in the field “drone”, but each is scored as a drone of its own. "
                "To fly them one after another, choose that field as the drone field."
            )
        return names if all(names) and len(set(names)) == len(names) else numbers
    if field not in frame or field == frame.geometry.name:
        fields = ", ".join(str(name) for name in frame.columns if name != frame.geometry.name) or "none"
        raise InputError(f"The paths have no field “{field}”. Their fields are: {fields}.", "drone_field")
    names = [drone_label(value) for value in frame[field]]
    if blank := names.count(""):
        raise InputError(
            f"The field “{field}” is empty in {blank:,} of {len(names):,} features, so their drone is unknown. "
            "Fill it in, or choose no field to make each feature a drone.",
            "drone_field",
        )
    return names


def drone_label(value: object) -> str:
    """A field's value as a drone's name."""
    if pd.isna(value) is True:
        return ""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value).strip()
