"""Flights are cut into views, which are the short, even movements of a camera."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..flight.recorded import AIRBORNE_M, FLATTEST_DEG, STRAIGHT_DOWN_DEG, Sight
from ..flight.resource import Flight
from ..geo.arrays import Floats, Ints, expand
from ..geo.lines import douglas_peucker
from ..geo.projection import true_north_deg
from ..landscape.landscape import Landscape
from ..landscape.obstacles import ACROSS_M, obstacles_in
from .legs import resumes

X, Y, Z, PITCH, YAW, TIME, HEIGHT = range(7)
"""An array of poses has these columns. Z is above the sea, HEIGHT above the ground, and YAW from the grid's north."""

BREAK_S = 0.1
"""A spot that is out of view for longer than this begins a new pass when it comes back."""
_LONGEST_PHOTO_GAP_S = 60.0
_SHORTEST_LOOK_S = 0.5
_PLACE_TOLERANCE = 0.01  # of the height
_ANGLE_TOLERANCE_DEG = 0.5
_TIME_TOLERANCE_S = 2.0
_LONGEST_TURN_DEG = 10.0
_BLURRING_DEG_PER_S = 40.0
_LEAST_COURSE = 0.1  # of the height: over less, the scatter of fixes would pass for a heading
_FINEST_STEP_M = 10.0


class Views(NamedTuple):
    """Views are pieces of flight over which the camera moves and turns evenly, from the pose `start` to the pose `end`.

    `stay_s` has two columns: a clock at the start and at the end, which jumps wherever a stay in view must break.
    """

    start: Floats
    end: Floats
    stay_s: Floats
    flight: Ints

    def take(self, index: Ints) -> Views:
        return Views._make(values.take(index, axis=0) for values in self)


def views_of(flights: Sequence[Flight], landscape: Landscape, swath_m: float) -> Views:
    """Return the flights' views, but none that is on the ground, points at the horizon or is over unknown ground."""
    several = []
    clock_s = 0.0
    for number, (flight, goes_on) in enumerate(zip(flights, resumes(flights, swath_m), strict=True)):
        is_photos = flight.sight is not None and flight.sight.is_photos
        start, end, stay_s = _photo_views(flight, landscape) if is_photos else _video_views(flight, landscape)
        stay_s += clock_s + (0 if goes_on else 2 * BREAK_S)
        clock_s = stay_s[-1, 1]
        several.append(Views(start, end, stay_s, np.full(len(start), number, np.int32)))
    views = Views._make(np.concatenate(values) for values in zip(*several, strict=True))
    searches = [(pose[:, HEIGHT] >= AIRBORNE_M) & (pose[:, PITCH] <= FLATTEST_DEG) for pose in (views.start, views.end)]
    is_placed = np.isfinite(views.start[:, Z] + views.end[:, Z])
    return views.take(np.flatnonzero(searches[0] & searches[1] & is_placed))


def axes_of(poses: Floats) -> Floats:
    """Return the camera's right, up and forward directions, indexed by direction, by x, y and z, and by pose."""
    pitch = np.radians(poses[:, PITCH])
    yaw = np.radians(poses[:, YAW])
    east = np.sin(yaw)
    north = np.cos(yaw)
    right = [north, -east, np.zeros_like(yaw)]
    up = [-east * np.sin(pitch), -north * np.sin(pitch), np.cos(pitch)]
    forward = [east * np.cos(pitch), north * np.cos(pitch), np.sin(pitch)]
    return np.array([right, up, forward], np.float32)


def _photo_views(flight: Flight, landscape: Landscape) -> tuple[Floats, Floats, Floats]:
    """Return the start, the end and the clock of a view for each photo.

    The clock makes one pass of photos that follow each other and show the same spot.
    """
    poses = _with_heights(_poses(flight, landscape), flight, landscape)
    if flight.sight is None or flight.sight.yaw_deg is None:
        poses[:, YAW] = _courses_deg(np.diff(poses, axis=0), flight.resource.altitude_m).take(
            np.arange(len(poses)), mode="clip"
        )
    is_late = np.diff(poses[:, TIME], prepend=poses[0, TIME]) > _LONGEST_PHOTO_GAP_S
    clock_s = np.cumsum(np.where(is_late, 2, 0.75) * BREAK_S)
    return poses, poses, np.column_stack([clock_s, clock_s])


def _video_views(flight: Flight, landscape: Landscape) -> tuple[Floats, Floats, Floats]:
    """Return the starts, the ends and the clocks of few views that follow the flight closely.

    Without a recorded heading, each looks along its own course.
    """
    height_m = flight.resource.altitude_m
    poses = _with_heights(_thinned(_poses(flight, landscape), flight), flight, landscape)
    tolerances = [*[_PLACE_TOLERANCE * height_m] * 3, _ANGLE_TOLERANCE_DEG, _ANGLE_TOLERANCE_DEG, _TIME_TOLERANCE_S]
    poses = poses[douglas_peucker(np.nan_to_num(poses[:, :HEIGHT], nan=-1e4) / tolerances)]

    change = np.diff(poses, axis=0)
    longest_m = height_m if flight.sight is None else height_m / 3
    lengths = np.linalg.norm(np.nan_to_num(change[:, :PITCH]), axis=1) / longest_m
    turns_deg = np.hypot(change[:, PITCH], change[:, YAW])
    is_blurred = turns_deg > np.maximum(_BLURRING_DEG_PER_S * change[:, TIME], _LONGEST_TURN_DEG)
    pieces, edge = _divided(poses, np.maximum(lengths, np.where(is_blurred, 2, turns_deg / _LONGEST_TURN_DEG)))
    start = pieces[:-1].copy()
    end = pieces[1:].copy()

    # A quick swing shows nothing on its way: the camera looks as before it, and then as after it.
    swings = np.flatnonzero(is_blurred[edge])
    nearer_end = edge[swings] + (np.diff(edge, prepend=-1)[swings] == 0)
    start[swings, PITCH:TIME] = end[swings, PITCH:TIME] = poses[nearer_end, PITCH:TIME]
    if flight.sight is None or flight.sight.yaw_deg is None:
        start[:, YAW] = end[:, YAW] = _courses_deg(change, height_m)[edge]
    return start, end, np.column_stack([start[:, TIME], end[:, TIME]]) - start[0, TIME]


def _poses(flight: Flight, landscape: Landscape) -> Floats:
    """Return a pose for each vertex of a flight, and at least two. Their Z is still to be found."""
    sight = flight.sight or Sight()
    poses = np.zeros((len(flight.xy), HEIGHT + 1))
    poses[:, [X, Y]] = flight.xy
    poses[:, TIME] = flight.time_s
    poses[:, PITCH] = STRAIGHT_DOWN_DEG if sight.pitch_deg is None else sight.pitch_deg
    poses[:, HEIGHT] = flight.resource.altitude_m if sight.height_m is None else sight.height_m
    if flight.has_own_heights and flight.sight is None:
        ground_m = landscape.ground_at(flight.xy)
        poses[:, HEIGHT] = flight.z + ground_m[0] - ground_m
    if sight.yaw_deg is not None:
        poses[:, YAW] = np.unwrap(sight.yaw_deg, period=360) + true_north_deg(flight.xy[0], landscape.grid.crs)
    return poses if len(poses) > 1 else poses[[0, 0]]


def _thinned(poses: Floats, flight: Flight) -> Floats:
    """Return a log's poses no more often than a look needs, with those around each sudden swing."""
    if not flight.is_recorded:
        return poses
    moment = np.floor((poses[:, TIME] - poses[0, TIME]) / _SHORTEST_LOOK_S + 1e-6)
    # A clock that stamps only whole seconds or minutes gives many places one time.
    is_kept = (np.diff(moment, prepend=-1) > 0) | (np.diff(poses[:, TIME], prepend=-1) == 0)
    swings = np.flatnonzero(np.abs(np.diff(poses[:, PITCH:TIME], axis=0)).max(axis=1) > _LONGEST_TURN_DEG)
    is_kept[swings] = is_kept[swings + 1] = is_kept[-1] = True
    return np.asarray(poses[is_kept])


def _with_heights(poses: Floats, flight: Flight, landscape: Landscape) -> Floats:
    """Return the poses with their Z. A flight goes straight between its own heights, or else follows the terrain.

    An aircraft that is still to fly then also climbs over hazards.
    """
    sight = flight.sight or Sight()
    has_heights = (flight.has_own_heights and flight.sight is None) or sight.height_m is not None or sight.is_photos
    climbs = flight.resource.is_aircraft and not (has_heights or flight.is_log)
    steps_m = [ACROSS_M] if climbs and obstacles_in(landscape) is not None else []
    if landscape.terrain is not None and not has_heights:
        steps_m.append(max(landscape.terrain.cell_m / 2, _FINEST_STEP_M))
    if steps_m:
        poses, _ = _divided(poses, np.hypot(*np.diff(poses[:, [X, Y]], axis=0).T) / min(steps_m))
        if climbs:
            poses[:, HEIGHT] = flight.resource.clearance.heights_above_ground_m(landscape, poses[:, [X, Y]])
    poses[:, Z] = landscape.ground_at(poses[:, [X, Y]]) + poses[:, HEIGHT]
    return poses


def _divided(poses: Floats, pieces: Floats) -> tuple[Floats, Ints]:
    """Return the poses with each edge cut into at least so many equal `pieces`, and the edge of each piece."""
    counts = np.maximum(np.ceil(pieces - 1e-6), 1).astype(np.int64)
    edge, rank = expand(counts)
    starts = poses[edge] + (rank / counts[edge])[:, np.newaxis] * np.diff(poses, axis=0)[edge]
    starts[rank == 0] = poses[:-1]
    return np.concatenate([starts, poses[-1:]]), edge


def _courses_deg(change: Floats, height_m: float) -> Floats:
    """Return each edge's course. A short one keeps that of the last long one, and with none the camera faces north."""
    is_long = np.hypot(change[:, X], change[:, Y]) >= _LEAST_COURSE * height_m
    if not is_long.any():
        return np.zeros(len(change))
    courses_deg = np.degrees(np.arctan2(change[is_long, X], change[is_long, Y]))
    return np.asarray(courses_deg[np.maximum(is_long.cumsum() - 1, 0)])
