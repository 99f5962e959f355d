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

from ..geo.arrays import Floats, Geometries, Ints, distances_along, simple_parts
from ..geo.projection import reproject
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.limits import MAX_VERTICES
from .mission import Mission

Paths: TypeAlias = gpd.GeoDataFrame | gpd.GeoSeries | Iterable[shapely.Geometry] | shapely.Geometry

_TURN_DEG = 20
_LATEST_S = 1e7
_NOTABLE_HEIGHT_SHARE = 0.2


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
        raise InputError(
            "There are no lines to score. Draw or select at least one, or choose another layer. Import flights reads "
            "logs."
        )
    if (shapely.get_dimensions(parts) != 1).any():
        raise InputError("The layer holds points or polygons. Give lines (in QGIS: Points to path, Polygons to lines).")
    if (vertices := int(shapely.get_num_coordinates(parts).sum())) > MAX_VERTICES:
        raise InputError(f"The paths have {vertices:,} vertices; the limit is {MAX_VERTICES:,}. Simplify them.")
    if blank := len(frame) - len(np.unique(feature)):
        feedback.warn(f"Left out {blank:,} of {len(frame):,} path features, which have no geometry.")

    _warn_if_planned_otherwise(frame, mission, feedback)
    if not drone_field and "drone" in frame and (numbers_in(frame, "sortie") > 1).any():
        drone_field = "drone"
    names = _drone_names(frame, drone_field, feedback)
    # Planned sorties and imported flights say when they take off.
    take_off_s = np.clip(np.nan_to_num(numbers_in(frame, "start_min")), 0, _LATEST_S / 60) * 60
    tracks: dict[str, list[Track]] = {}
    rows: dict[str, list[int]] = {}
    recorded = _recorded_times_s(frame, parts, feature, feedback)
    for line, index, times_s in zip(parts, feature, recorded, strict=True):
        rows.setdefault(names[index], []).append(int(index))
        flown, xy = tracks.setdefault(names[index], []), shapely.get_coordinates(line)
        if times_s is None:
            start_s = max(flown[-1].time_s[-1] if flown else 0.0, take_off_s[index])
            flown.append(Track(xy, start_s + distances_along(xy) / mission.speed_mps))
        else:
            flown.append(Track(xy, take_off_s[index] + times_s))
    return [Flight(name, tuple(flown), tuple(rows[name])) for name, flown in tracks.items()]


def _recorded_times_s(
    frame: gpd.GeoDataFrame, parts: Geometries, feature: Ints, feedback: Feedback
) -> list[Floats | None]:
    """For each part, the times that the field `times_s` gives its vertices."""
    if "times_s" not in frame:
        return [None] * len(parts)
    recorded: list[Floats | None] = []
    unfit = 0
    for index in np.unique(feature):
        text, counts = frame["times_s"].iloc[index], shapely.get_num_coordinates(parts[feature == index])
        times_s = pd.to_numeric(text.split() if isinstance(text, str) else [], errors="coerce").astype(float)
        fits = len(times_s) == counts.sum() and bool((np.diff(times_s, prepend=0, append=_LATEST_S) >= 0).all())
        unfit += len(times_s) > 0 and not fits
        recorded += np.split(times_s, counts.cumsum()[:-1]) if fits else [None] * len(counts)
    if unfit:
        feedback.warn(
            f"The recorded times of {unfit:,} paths do not fit their vertices, which were edited or cut short. The "
            "speed is used instead."
        )
    return recorded


def numbers_in(frame: gpd.GeoDataFrame, field: str) -> Floats:
    """A field's values, with NaN where they are not numbers or there is no such field."""
    if field not in frame:
        return np.full(len(frame), np.nan)
    values = frame[field]
    return np.asarray(
        (values if values.dtype.kind in "if" else pd.to_numeric(values, errors="coerce")).to_numpy(
            float, na_value=np.nan
        )
    )


def _as_frame(paths: Paths, crs: str) -> gpd.GeoDataFrame:
    """Bare shapely lines are taken to be in `crs`; a data frame must name its own."""
    if isinstance(paths, gpd.GeoSeries):
        paths = gpd.GeoDataFrame(geometry=paths)
    elif not isinstance(paths, gpd.GeoDataFrame):
        lines = list(paths) if isinstance(paths, Iterable) else [paths]
        if not all(isinstance(line, shapely.Geometry) for line in lines):
            raise InputError("The paths are not geometries. Give a GeoDataFrame or a list of shapely lines.")
        paths = gpd.GeoDataFrame(geometry=lines, crs=crs)
    return reproject(paths, crs) if len(paths) else paths


def _warn_if_planned_otherwise(frame: gpd.GeoDataFrame, mission: Mission, feedback: Feedback) -> None:
    """Planners record their settings in the paths; scoring with others is usually an oversight."""
    for field, what in (("altitude_m", "an altitude"), ("fov_deg", "a field of view"), ("speed_mps", "a speed")):
        planned = numbers_in(frame, field)
        if others := planned[np.abs(planned / getattr(mission, field) - 1) > 1e-6].tolist():
            feedback.warn(
                f"The paths were planned for {what} of {others[0]:g} (field {field}), but are scored with "
                f"{getattr(mission, field):g}."
            )
    if {"height_m", "height_reference"} <= set(frame):
        heights_m = pd.to_numeric(frame["height_m"], errors="coerce")[
            frame["height_reference"].isin(("ground", "take-off"))
        ]
        if len(odd := heights_m[(heights_m / mission.altitude_m - 1).abs() > _NOTABLE_HEIGHT_SHARE]):
            feedback.warn(
                f"{len(odd):,} paths record another height, such as {odd.iloc[0]:.0f} m, but the footprint is that of "
                f"an altitude of {mission.altitude_m:g} m. Give the height above ground at which they flew."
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
