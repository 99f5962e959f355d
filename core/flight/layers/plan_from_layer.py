"""Read any lines as a plan. What their fields record counts, unless the mission gives another value."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeAlias

import geopandas as gpd
import numpy as np
import shapely

from ...geo.arrays import Floats, Geometries, Ints, simple_parts
from ...geo.projection import GEOD, WGS84, reproject, reproject_geometry, to_xy, transformer
from ...landscape.landscape import Landscape
from ...values.clock_times import parse_zone
from ...values.errors import InputError
from ...values.feedback import SILENT, Feedback
from ...values.limits import MAX_HEIGHT_M, MAX_VERTICES
from ...values.position import is_auto
from ...values.sortie_states import BEGUN
from ..airspace import launch_position, positions_at_launch
from ..daylight import check_zones, with_start_of_log
from ..mission import Mission
from ..plan import Plan, elevation_name, with_hazards_of
from ..recorded import START_TIME, TIME_ZONE, Dating, Sight
from ..resource import Flight, Resource
from ..schedule import staggered, take_off_in_turn
from ..zones import NoFlyZones
from .alternatives import refuse_ranked
from .plan_fields import (
    ELEVATION,
    LAUNCH,
    MARGIN,
    SCHEDULE,
    UNSEARCHED_KINDS,
    ZONES,
    cells_of,
    elevation_reference,
    listed_numbers,
    numbers_of,
    recorded_hazards,
    return_heights_of,
    states_of,
    with_own_field_names,
    zones_of_text,
)
from .plan_scope import recorded_scope
from .recorded_drones import drones_of
from .recorded_sights import LoggedSights, logged_rows, route_rows
from .repeats import FeatureLines, counted_once
from .searched_areas import over_area, split_areas
from .stated import with_launches
from .walked_tracks import with_searchers_once

Paths: TypeAlias = gpd.GeoDataFrame | gpd.GeoSeries | Iterable[shapely.Geometry] | shapely.Geometry

_LATEST_S = 1e7
_EDITED_SHARE = 0.003  # of a length: more than another projection changes it

FASTEST_WALK_MPS = 2.5
_STRETCH_S = 20.0  # over less, the scatter of fixes would pass for speed
_LONGEST_FLIGHT_S = 90 * 60
_WALKED_SHARE = 0.5

_UNSEARCHED = (
    "Assignments and outlines are not searched tracks. Give the logs; if a closed line was flown, import it without "
    "cleaning."
)


def plan_from_layer(
    paths: Paths,
    landscape: Landscape,
    mission: Mission,
    feedback: Feedback,
    drone_field: str | None = None,
    usual: Mission | None = None,
    searched: Sequence[Plan] | None = None,
    clears_ground: bool = False,
    is_stored: bool = False,
) -> Plan:
    """Return a plan with a drone for each feature, or each value of `drone_field`. A feature's parts are flights.

    A drone flies its parts in order, none before its recorded start; the gaps between them are not flown. What `usual`
    gives takes the place of the defaults, and so yields to what the paths record. A schedule that they record is kept,
    and aircraft on lines that were drawn or edited get a new one.

    For a plan that is to be credited with what it saw, give the periods that were `searched` before, if any. A recorded
    flight then counts once, and a walk that would pass for a flight is refused. If the plan `clears_ground`, so is a
    file whose heights above the ground are not known. Otherwise, the plan keeps that refusal as `unfit_to_clear`.

    A log's own times take the place of the start, unless it `is_stored` in a history, with the start that counted.
    """
    doubts: list[InputError] = []

    def doubt(error: InputError) -> None:
        if clears_ground:
            raise error
        doubts.append(error)

    crs = landscape.grid.crs
    layer, areas = split_areas(_as_layer(paths, crs))
    refuse_ranked(layer)
    if set(cells_of(layer, "kind")) & set(UNSEARCHED_KINDS):
        doubt(InputError(_UNSEARCHED))
    lines, rows = _lines(layer, feedback)
    drones = drones_of(layer, mission, usual, drone_field, feedback)
    layer = with_launches(layer, positions_at_launch(mission), feedback)
    may_hold_logs = any(cell is not None for name in ("kind", "times_s") for cell in cells_of(layer, name))
    if searched is not None and (searched or may_hold_logs):
        features = _features(layer, lines, rows)
        _check_walks(layer, features, drones, doubt)
        if (once := counted_once(layer, features, drones, searched, feedback)) is not layer:
            layer = once
            lines, rows = _lines(layer, SILENT)
    given = mission.given_to(drone.name for drone in drones)
    has_altitude = ["altitude_m" in given[drone.name] for drone in drones]
    references = _height_references(layer, has_altitude)
    drones = _without_altitudes_of_missions(layer, drones, has_altitude)
    sights = _sights(layer, lines, rows, drones, landscape, doubt, feedback)
    starts_s = _starts_s(layer, rows, feedback)
    recorded_s = _recorded_times_s(layer, lines, rows, feedback)
    all_zones, lacks_zones = _zones(layer, crs, feedback)
    zones = all_zones.binding(drones, shapely.get_coordinates(shapely.get_point(lines, 0)), landscape.terrain)
    datings = _datings(layer)
    if not is_stored:
        zone = parse_zone(mission.time_zone or (usual or mission).time_zone)
        drones = [with_start_of_log(drone, dating, zone) for drone, dating in zip(drones, datings, strict=True)]
    bridged = landscape.with_voids_bridged()
    states, returns_m = states_of(layer), return_heights_of(layer)

    by_drone: dict[str, list[Flight]] = {}
    for line, row, planned_s, times_s, sight in zip(lines, rows.tolist(), starts_s, recorded_s, sights, strict=True):
        drone = drones[row]
        earlier = by_drone.setdefault(drone.name, [])
        state, flown_share = states[row]
        start_s = planned_s if state in BEGUN else take_off_s(earlier, drone, planned_s)
        xy = shapely.get_coordinates(line)
        if times_s is not None:
            flight = replace(drone.fly_evenly(xy, landscape), time_s=times_s, is_recorded=True, dating=datings[row])
        elif drone.is_aircraft and references[row] and line.has_z:
            flight = _flight_at_own_heights(line, references[row], drone, bridged, start_s)
        else:
            flight = drone.fly(xy, bridged, start_s, zones)
        flight = over_area(flight, *areas[row]) if row in areas else flight
        flight = replace(flight, row=row, sight=sight, earliest_s=start_s, return_height_m=returns_m[row])
        earlier.append(flight.with_state(state, flown_share))

    warn_of_batteries(mission, by_drone, feedback)
    flights = [flight for each in by_drone.values() for flight in each]
    flights = flights if searched is None else with_searchers_once(flights, searched, feedback)
    check_zones(flights)
    return Plan(
        crs=crs,
        flights=tuple(flights) if _is_as_scheduled(layer) and take_off_in_turn(flights) else staggered(flights),
        zones=zones,
        all_zones=all_zones,
        lacks_zones=lacks_zones,
        launches=_launches(layer, drones, crs) | launches_of_team(mission, by_drone, crs),
        elevation=elevation_name(landscape)
        or next(filter(None, map(elevation_reference, cells_of(layer, ELEVATION))), None),
        hazards=with_hazards_of(landscape, recorded_hazards(layer)),
        terrain=landscape.terrain,
        scope=recorded_scope(layer),
        unfit_to_clear=next(iter(doubts), None),
    )


def _features(layer: gpd.GeoDataFrame, lines: Geometries, rows: Ints) -> list[FeatureLines]:
    """Return the lines of each feature that has any, with their times."""
    recorded_s = _recorded_times_s(layer, lines, rows, SILENT)
    datings = _datings(layer)
    present, firsts, counts = np.unique(rows, return_index=True, return_counts=True)
    features = []
    for row, first, end in zip(present.tolist(), firsts, firsts + counts, strict=True):
        times_s = [each for each in recorded_s[first:end] if each is not None]
        features.append(
            FeatureLines(row=row, lines=list(lines[first:end]), times_s=times_s or None, dating=datings[row])
        )
    return features


def _datings(layer: gpd.GeoDataFrame) -> list[Dating | None]:
    starts = cells_of(layer, START_TIME)
    if all(start is None for start in starts):
        return starts
    cells = zip(starts, cells_of(layer, TIME_ZONE), _feature_starts_s(layer), strict=True)
    return [None if start is None else Dating.of_cells(start, zone, start_s) for start, zone, start_s in cells]


def _sights(
    layer: gpd.GeoDataFrame,
    lines: Geometries,
    rows: Ints,
    drones: list[Resource],
    landscape: Landscape,
    doubt: Callable[[InputError], None],
    feedback: Feedback,
) -> list[Sight | None]:
    """Return the sight of each line, or None where it needs none.

    In `drones`, the drone of a log or a mission file is replaced by one at its usual height.
    """
    is_logged = np.logical_or(logged_rows(layer), route_rows(layer))
    if not any(is_logged):
        return [None] * len(lines)
    logged = LoggedSights(layer, landscape, doubt)
    sights: list[Sight | None] = []
    present, firsts = np.unique(rows, return_index=True)
    for row, own_lines in zip(present.tolist(), np.split(lines, firsts[1:]), strict=True):
        if is_logged[row]:
            drones[row], own = logged.of(row, own_lines, drones[row])
            sights += own
        else:
            sights += [None] * len(own_lines)
    logged.assumptions.warn(feedback)
    return sights


def _without_altitudes_of_missions(
    layer: gpd.GeoDataFrame, drones: list[Resource], has_altitude: list[bool]
) -> list[Resource]:
    """Return the drones, of which a mission file's has no altitude if that is only its height above take-off."""
    keeps_heights = np.logical_and(route_rows(layer), np.logical_not(has_altitude))
    rows = zip(drones, keeps_heights, cells_of(layer, "height_reference"), strict=True)
    return [
        replace(drone, assumed=drone.assumed | {"altitude_m"}) if is_mission and reference == "take-off" else drone
        for drone, is_mission, reference in rows
    ]


def _height_references(layer: gpd.GeoDataFrame, has_altitude: list[bool]) -> list[str | None]:
    """Return what each mission file's heights count from. It is None for other features, or if an altitude is given."""
    is_overruled = np.logical_and(route_rows(layer), has_altitude)
    rows = zip(cells_of(layer, "kind"), cells_of(layer, "height_reference"), is_overruled, strict=True)
    return [
        reference if kind == "plan" and reference not in ("none", "unknown") and not overruled else None
        for kind, reference, overruled in rows
    ]


def _flight_at_own_heights(
    line: shapely.LineString, reference: str, drone: Resource, landscape: Landscape, start_s: float
) -> Flight:
    """Return the flight through a mission file's waypoints, at the heights that the file gives.

    It is timed at its true length, since the time is of use even far off the map, where the projection stretches it.
    """
    xyz = _above_take_off(line, reference, drone, landscape)
    true_m = GEOD.geometry_length(reproject_geometry(shapely.force_2d(line), landscape.grid.crs, WGS84))
    scale = true_m / line.length if line.length else 1
    flight = drone.fly_waypoints(xyz[0] + (xyz - xyz[0]) * [scale, scale, 1], landscape, start_s)
    return replace(flight, xy=xyz[:, :2], waypoints=xyz, has_own_heights=True)


def _above_take_off(line: shapely.LineString, reference: str, drone: Resource, landscape: Landscape) -> Floats:
    """Return a line's waypoints with their heights above take-off.

    Where its heights count from the sea, the first waypoint is at the drone's altitude.
    """
    xyz: Floats = shapely.get_coordinates(line, include_z=True)
    if not (is_height := np.abs(xyz[:, 2]) <= MAX_HEIGHT_M).all():
        raise InputError(
            f"A waypoint of drone {drone.name} has the height {xyz[~is_height, 2][0]:,g} m, and the limit is "
            f"{MAX_HEIGHT_M:,g} m. Correct it, or import the mission again."
        )
    if reference == "ground":
        xyz[:, 2] += landscape.rise_along(xyz[:, :2])
    elif reference != "take-off":
        xyz[:, 2] += drone.altitude_m - xyz[0, 2]
    return xyz


def _as_layer(paths: Paths, crs: str) -> gpd.GeoDataFrame:
    """Return any paths as a layer in `crs`. Bare shapely lines are taken to be in it; a frame must name its own."""
    if isinstance(paths, gpd.GeoSeries):
        paths = gpd.GeoDataFrame(geometry=paths)
    elif not isinstance(paths, gpd.GeoDataFrame):
        lines = list(paths) if isinstance(paths, Iterable) else [paths]
        if not all(isinstance(line, shapely.Geometry) for line in lines):
            raise InputError("The paths are not geometries. Give a GeoDataFrame or a list of shapely lines.")
        paths = gpd.GeoDataFrame(geometry=lines, crs=crs)
    paths = with_own_field_names(paths)
    return reproject(paths, crs) if len(paths) else paths


def _lines(layer: gpd.GeoDataFrame, feedback: Feedback) -> tuple[Geometries, Ints]:
    """Return the layer's single lines, and the row of each. Points and polygons are refused."""
    lines, rows = simple_parts(layer.geometry.to_numpy())
    if not len(lines):
        raise InputError(
            "There are no lines to score. Draw or select at least one, or choose another layer. Import flights reads "
            "logs."
        )
    if (shapely.get_dimensions(lines) != 1).any():
        raise InputError("The layer holds points or polygons. Give lines (in QGIS: Points to path, Polygons to lines).")
    if (vertices := int(shapely.get_num_coordinates(lines).sum())) > MAX_VERTICES:
        raise InputError(f"The paths have {vertices:,} vertices; the limit is {MAX_VERTICES:,}. Simplify them.")
    if blank := len(layer) - len(np.unique(rows)):
        feedback.warn(f"Left out {blank:,} of {len(layer):,} path features, which have no geometry.")
    return lines, rows


def take_off_s(earlier: list[Flight], drone: Resource, planned_s: float) -> float:
    """Return when a sortie takes off: as planned, or later if the drone is not back and ready by then."""
    return max(planned_s, earlier[-1].end_s + drone.turnaround_s) if earlier else planned_s


def _is_as_scheduled(layer: gpd.GeoDataFrame) -> bool:
    """Return whether each feature records its start, and still has any length that it records."""
    length_m = shapely.length(layer.geometry.to_numpy())
    is_edited = np.abs(numbers_of(layer, "length_km") * 1000 - length_m) > _EDITED_SHARE * length_m + 1
    return bool(np.isfinite(numbers_of(layer, "start_min")).all() and not is_edited.any())


def _feature_starts_s(layer: gpd.GeoDataFrame) -> Floats:
    return np.clip(np.nan_to_num(numbers_of(layer, "start_min")), 0, _LATEST_S / 60) * 60


def _starts_s(layer: gpd.GeoDataFrame, rows: Ints, feedback: Feedback) -> Floats:
    """Return when each line starts: with its feature, or at its own time where the feature lists one for each part."""
    starts_s = _feature_starts_s(layer)[rows]
    for row, schedule in enumerate(cells_of(layer, SCHEDULE)):
        listed_s = listed_numbers(schedule) * 60
        if len(listed_s) > 1 and len(listed_s) == (rows == row).sum() and _are_times(listed_s):
            starts_s[rows == row] += listed_s - listed_s[0]
        elif len(listed_s) > 1 and (rows == row).sum() > 1:
            feedback.warn(
                f"The schedule of feature {row + 1} does not fit its parts, which were edited or cut short. Each part "
                "starts after the turnaround instead."
            )
    return starts_s


def _recorded_times_s(
    layer: gpd.GeoDataFrame, lines: Geometries, rows: Ints, feedback: Feedback
) -> list[Floats | None]:
    """Return for each line the times that the field `times_s` gives its vertices, or None."""
    if "times_s" not in layer:
        return [None] * len(lines)
    recorded: list[Floats | None] = []
    starts_s = _feature_starts_s(layer)
    unfit = 0
    for row in np.unique(rows):
        times_s = listed_numbers(layer["times_s"].iloc[row])
        counts = shapely.get_num_coordinates(lines[rows == row])
        if len(times_s) == counts.sum() and _are_times(times_s):
            recorded += np.split(starts_s[row] + times_s, counts.cumsum()[:-1])
        else:
            recorded += [None] * len(counts)
            unfit += len(times_s) > 0
    if unfit:
        feedback.warn(
            f"The recorded times of {unfit:,} paths do not fit their vertices, which were edited or cut short. The "
            "speed is used instead."
        )
    return recorded


def _are_times(values_s: Floats) -> bool:
    return bool((np.diff(values_s, prepend=0, append=_LATEST_S) >= 0).all())


def _launches(layer: gpd.GeoDataFrame, drones: list[Resource], crs: str) -> dict[str, Floats]:
    """Return the first launch point that each drone's features record, by the drone's name."""
    lon, lat = (numbers_of(layer, field) for field in LAUNCH)
    if np.isnan(lon).all():
        return {}
    points = np.column_stack(transformer(WGS84, crs).transform(lon.tolist(), lat.tolist()))
    return {drone.name: xy for drone, xy in zip(drones[::-1], points[::-1], strict=True) if np.isfinite(xy).all()}


def launches_of_team(mission: Mission, names: Iterable[str], crs: str) -> dict[str, Floats]:
    """Return the launch points that the team's rows give to the drones of these names."""
    launches = {}
    for name in names:
        index = mission.index_of(name)
        if index is not None and (launch := mission.row_of(index).get("launch")) is not None and not is_auto(launch):
            launches[name] = np.array(to_xy(launch_position(launch), crs))
    return launches


def warn_of_batteries(mission: Mission, by_drone: dict[str, list[Flight]], feedback: Feedback) -> None:
    """Warn of each drone that has more sorties still to fly than its row has batteries."""
    for name, flights in by_drone.items():
        index = mission.index_of(name)
        batteries = None if index is None else mission.row_of(index).get("sorties")
        sorties = sum(not (flight.is_log or flight.resource.is_on_foot) for flight in flights)
        if batteries is not None and sorties > batteries:
            feedback.warn(f"Drone {name} flies {sorties} sorties, but the team gives it batteries for {batteries}.")


def _zones(layer: gpd.GeoDataFrame, crs: str, feedback: Feedback) -> tuple[NoFlyZones, bool]:
    """Return the zones that any feature records, and whether one was planned around zones that it does not hold."""
    texts = cells_of(layer, ZONES)
    by_text = {text: zones_of_text(text, crs) for text in dict.fromkeys(texts)}
    has_margin = np.isfinite(numbers_of(layer, MARGIN))
    lacks_zones = any(margin and by_text[text] is None for margin, text in zip(has_margin, texts, strict=True))
    if lacks_zones:
        feedback.warn("The paths were planned around no-fly zones, but their file does not hold the zones.")
    return NoFlyZones(tuple(zone for zones in by_text.values() for zone in zones or ())), lacks_zones


def _check_walks(
    layer: gpd.GeoDataFrame,
    features: Sequence[FeatureLines],
    drones: Sequence[Resource],
    doubt: Callable[[InputError], None],
) -> None:
    """Refuse a track at a walking pace that is to count as a drone's, if nothing says that it was in the air.

    A height above the sea does not say so, since a receiver on the ground can be tens of metres off. An altitude that
    is given does, but not for a track that outlasts any battery. Where that height is all that a track has, at any
    pace, it may clear ground only if an aircraft or a camera is named, and `doubt` is told so.
    """
    cells = {name: cells_of(layer, name) for name in ("kind", "height_reference", "pitch_deg", "source")}
    for feature in features:
        row, drone = feature.row, drones[feature.row]
        is_aloft = cells["height_reference"][row] in ("take-off", "ground") or cells["pitch_deg"][row] is not None
        if cells["kind"][row] not in ("track", "line") or is_aloft or drone.is_on_foot:
            continue
        name = f"“{cells['source'][row]}”" if cells["source"][row] else f"feature {row + 1}"
        is_said_to_fly = "altitude_m" not in drone.assumed and all(
            np.ptp(each) < _LONGEST_FLIGHT_S for each in feature.times_s or ()
        )
        if feature.times_s and not is_said_to_fly and _is_at_walking_pace(feature.lines, feature.times_s):
            raise InputError(
                f"The track of {name} moves at a walking pace, and nothing in it shows a flight. For a team on foot, "
                "give it by itself, with the camera foot or foot-night. For a slow drone, give the altitude.",
                "camera",
            )
        is_unnamed = {"aircraft", "camera", "altitude_m"} <= drone.assumed
        if is_unnamed and cells["kind"][row] == "track" and cells["height_reference"][row] == "sea level":
            message = (
                f"Nothing in the track of {name} tells a flight from a walk or a drive. Give the aircraft or the "
                "camera, which for a team on the ground is foot or foot-night."
            )
            doubt(InputError(message, "camera"))


def _is_at_walking_pace(lines: Sequence[shapely.LineString], times_s: Sequence[Floats]) -> bool:
    """Return whether most of the time on the move is that slow, so that a ride to the site does not hide a walk."""
    speeds_mps = []
    for line, own_s in zip(lines, times_s, strict=True):
        if (duration_s := np.ptp(own_s)) > 0:
            moments_s = np.linspace(own_s[0], own_s[-1], int(duration_s / _STRETCH_S) + 2)
            x, y = (np.diff(np.interp(moments_s, own_s, values)) for values in shapely.get_coordinates(line).T)
            speeds_mps += (np.hypot(x, y) / np.diff(moments_s)).tolist()
    moving_mps = [speed for speed in speeds_mps if speed > FASTEST_WALK_MPS / 10]
    return bool(moving_mps) and bool(np.mean(np.less(moving_mps, FASTEST_WALK_MPS)) > _WALKED_SHARE)
