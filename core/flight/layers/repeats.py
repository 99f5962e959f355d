"""A flight counts once, however many features and periods hold a record of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from ...geo.arrays import Floats
from ...values.errors import InputError
from ...values.feedback import Feedback
from ...values.lists import first_few
from ..plan import Plan
from ..recorded import Dating
from ..resolving import DEFAULTS
from ..resource import Resource
from .plan_fields import cells_of, listed_numbers
from .plan_to_layer import times_as_text
from .recorded_sights import logged_rows
from .timed_tracks import PITCH, TIME, YAW, TimedTrack, Z, joined, shift_onto, without

_ANGLES = {"pitch_deg": PITCH, "yaw_deg": YAW}
_REFERENCES = ("sea level", "take-off", "ground")  # from the least telling to the most
_SAME_VERTEX_M = 0.2
_SAME_SHARE = 0.9
_ZOOM_DEG = 30


class NothingNewError(InputError):
    """All the flights that were given have been counted in earlier searches."""


@dataclass(frozen=True, kw_only=True)
class FeatureLines:
    """This holds a feature's lines, with the times of their vertices if it records them."""

    row: int
    lines: Sequence[shapely.LineString]
    times_s: Sequence[Floats] | None
    dating: Dating | None


@dataclass(frozen=True, kw_only=True, eq=False)
class _Record:
    """A record is the track of the features `rows`, of which the first is to hold it. An earlier search's has none."""

    rows: tuple[int, ...]
    resource: Resource
    xy: Floats
    track: TimedTrack | None
    is_log: bool
    reference: object = None
    frame: tuple[Any, ...] = ()

    @property
    def angles(self) -> list[bool]:
        """Return whether the record has the camera's pitch, and whether it has its heading."""
        return [
            self.track is not None and bool(np.isfinite(self.track.fixes[0, column])) for column in _ANGLES.values()
        ]

    @property
    def is_photos(self) -> bool:
        return self.track is not None and self.track.is_photos


def counted_once(
    layer: gpd.GeoDataFrame,
    features: Sequence[FeatureLines],
    drones: Sequence[Resource],
    earlier: Sequence[Plan],
    feedback: Feedback,
) -> gpd.GeoDataFrame:
    """Return the layer with each recorded flight in it once, and without what the `earlier` searches hold.

    Records of one flight that see alike become one feature. Of others, the better counts for the time that they share.
    A feature of which nothing is left loses its geometry. Plans are no records: each counts as often as it is given.
    """
    given = _records_of(layer, features, drones)
    past = [record for plan in earlier for record in _records_in(plan)]
    if len(given) + len(past) < 2 or not any(record.is_log for record in [*given, *past]):
        return layer

    records = _with_alike_joined(sorted(given, key=_merit, reverse=True))
    left = [_rest_of(record, [*past, *records[:index]]) for index, record in enumerate(records)]
    kept = {record.rows[0]: record for record in left if record is not None}
    if not kept:
        raise NothingNewError(
            "These flights are part of an earlier search of this map, and a flight counts once. Give the logs of new "
            "flights, or use the map from before that search."
        )
    changed = [record.resource.name for record in given if kept.get(record.rows[0]) is not record]
    if not changed:
        return layer
    feedback.info(
        f"Drone {first_few(changed)}: the same flight is in another record, "
        "of this search or an earlier one, and counts once."
    )
    rows = layer.to_dict("records")
    _share_take_offs(given, rows)
    for record in given:
        row = record.rows[0]
        if row not in kept:
            rows[row] = rows[row] | {layer.geometry.name: None}
        elif kept[row] is not record:
            rows[row] = _cells(kept[row], rows, layer.geometry.name)
    return gpd.GeoDataFrame(rows, geometry=layer.geometry.name, crs=layer.crs)


def _share_take_offs(records: Sequence[_Record], rows: list[dict[str, Any]]) -> None:
    """Give each record without a take-off point, such as a video's, that of another record of its flight."""
    tracks = [(record.track, rows[record.rows[0]]) for record in records if record.track is not None]
    with_home = [(track, cells) for track, cells in tracks if pd.notna(cells.get("home_lon"))]
    for track, cells in tracks:
        for other, known in with_home:
            if pd.isna(cells.get("home_lon")) and shift_onto(track, other) is not None:
                cells.update(home_lon=known["home_lon"], home_lat=known.get("home_lat"))


def _records_of(layer: gpd.GeoDataFrame, features: Sequence[FeatureLines], drones: Sequence[Resource]) -> list[_Record]:
    is_logged = logged_rows(layer)
    frames = list(zip(*(cells_of(layer, name) for name in ("frame_w_px", "frame_h_px", "frame_deg")), strict=True))
    cells = {name: cells_of(layer, name) for name in ("kind", "height_reference", *_ANGLES)}
    records = []
    for feature in features:
        row = feature.row
        xyz = shapely.get_coordinates(feature.lines, include_z=True)
        angles_deg = [listed_numbers(str(cells[name][row])) for name in _ANGLES]
        track = None
        if feature.times_s is not None and all(len(each) in (1, len(xyz)) for each in angles_deg):
            columns = [np.resize(each, len(xyz)) for each in angles_deg]
            fixes = np.column_stack([xyz, np.concatenate(feature.times_s), *columns])
            parts = np.split(fixes, shapely.get_num_coordinates(feature.lines).cumsum()[:-1])
            track = TimedTrack.of(parts, feature.dating, cells["kind"][row] == "photos")
        records.append(
            _Record(
                rows=(row,),
                resource=drones[row],
                xy=xyz[:, :Z],
                track=track,
                is_log=is_logged[row] or track is not None,
                reference=cells["height_reference"][row],
                frame=frames[row],
            )
        )
    return records


def _records_in(plan: Plan) -> list[_Record]:
    records = []
    for _, group in groupby(plan.flights, lambda flight: flight.row):
        flights = list(group)
        first = flights[0]
        parts = [np.column_stack([each.xy, each.z, each.time_s]) for each in flights]
        is_photos = first.sight is not None and first.sight.is_photos
        records.append(
            _Record(
                rows=(),
                resource=first.resource,
                xy=np.concatenate(parts)[:, :Z],
                track=TimedTrack.of(parts, first.dating, is_photos) if first.is_recorded else None,
                is_log=first.is_log,
            )
        )
    return records


def _merit(record: _Record) -> tuple[object, ...]:
    """Return what ranks the records of one flight: the better POD, and then the more that is known.

    A zoom lens ranks below the others, since it sees next to nothing. The order of the features decides nothing.
    """
    drone, track, camera = record.resource, record.track, record.resource.frame
    if track is None:
        return (False, record.is_log)
    width_px, _, diagonal_deg = record.frame
    is_zoom = float(diagonal_deg or (camera.diagonal_deg if camera else _ZOOM_DEG)) < _ZOOM_DEG
    pod = drone.pod or (1.0 if camera is None else float(camera.noticing(DEFAULTS["altitude_m"])))
    sensor = (not is_zoom, drone.sweep_width_m or 0, pod, drone.footprint_radius_m / drone.altitude_m)
    heights = _REFERENCES.index(record.reference) if record.reference in _REFERENCES else -1
    detail = (track.dating is not None, -round(track.step_s, 2), len(track.fixes), *track.xy[0].tolist())
    return (
        True,
        not track.is_photos,
        *sensor,
        float(width_px or 0),
        record.angles[0],
        heights,
        *record.angles,
        *detail,
    )


def _with_alike_joined(records: Sequence[_Record]) -> list[_Record]:
    """Return the records, which stand best first, with those of one flight that see alike made one."""
    waiting = list(records)
    done = []
    while waiting:
        record = waiting.pop(0)
        while found := next(((other, both) for other in waiting if (both := _joined(record, other))), None):
            waiting.remove(found[0])
            record = found[1]
        done.append(record)
    return done


def _joined(one: _Record, other: _Record) -> _Record | None:
    """Return one record for two that are of one flight and see alike, or else None."""
    if one.track is None or other.track is None or replace(other.resource, name=one.resource.name) != one.resource:
        return None
    traits = [(each.reference, each.frame, each.angles, each.is_photos) for each in (one, other)]
    if traits[0] != traits[1] or (shift_s := shift_onto(one.track, other.track)) is None:
        return None
    return replace(one, rows=(*one.rows, *other.rows), track=joined(one.track, other.track.later(shift_s)))


def _rest_of(record: _Record, better: Sequence[_Record]) -> _Record | None:
    """Return what none of the better records holds of one, or None if that is nothing."""
    rest = record
    for other in better:
        if record.track is None or other.track is None or rest.track is None:
            if (record.is_log or other.is_log) and _have_same_vertices(record.xy, other.xy):
                return None
        elif (shift_s := shift_onto(record.track, other.track)) is not None:
            track = without(rest.track, other.track.later(shift_s), other.resource.footprint_length_m)
            if track is None:
                return None
            rest = replace(record, track=track)
    return rest


def _have_same_vertices(one: Floats, other: Floats) -> bool:
    """Return whether two lines are drawings of one log, which is all that can be told without times."""
    if np.abs(np.ptp(one, axis=0) - np.ptp(other, axis=0)).max() > np.ptp(one, axis=0).max() / 2:
        return False
    pairs = ((one, other), (other, one))
    return all((KDTree(these).query(those)[0] <= _SAME_VERTEX_M).mean() >= _SAME_SHARE for these, those in pairs)


def _cells(record: _Record, rows: Sequence[dict[str, Any]], geometry: str) -> dict[str, Any]:
    """Return the feature that holds a record. What its first row does not know, as the take-off point, another may."""
    cells = {
        name: next((rows[row][name] for row in record.rows if pd.notna(rows[row][name]) is True), None)
        for name in rows[0]
    }
    track = record.track
    if track is None:
        return cells
    has_heights = np.isfinite(track.fixes[:, Z]).all()
    cells[geometry] = shapely.MultiLineString([part[:, : TIME if has_heights else Z] for part in track.parts])
    cells["times_s"] = times_as_text(track.times_s - track.times_s[0])
    cells["start_min"] = max(track.times_s[0], 0) / 60
    if track.dating is not None:
        cells |= track.dating.cells(track.times_s[0])
    angles_deg = {"pitch_deg": track.fixes[:, PITCH], "yaw_deg": track.fixes[:, YAW] % 360}
    cells |= {name: times_as_text(values) for name, values in angles_deg.items() if np.isfinite(values).all()}
    return cells | {"length_km": None, "schedule": None}
