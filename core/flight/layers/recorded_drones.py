"""Work out with what settings each feature of a path layer is flown.

The user is told which of the paths' own settings are used, and which a given value overrules.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import geopandas as gpd
import pandas as pd

from ...values.aircraft import FIGURES, IDEAL, RATINGS, Aircraft, find_preset, is_ideal
from ...values.cameras import Camera, find_camera
from ...values.checks import check_number
from ...values.clock_times import in_zone_of, stored_moment
from ...values.errors import InputError
from ...values.feedback import Feedback
from ..mission import Mission
from ..plan import Plan
from ..recorded import START_TIME
from ..resolving import (
    DEFAULTS,
    NEED_AN_AIRCRAFT,
    WIND,
    Settings,
    aircraft_name,
    is_on_foot,
    keeping_own_wind,
    not_given,
    resolved,
    shared_with_walkers,
    usable_s,
)
from ..resource import Resource
from .drone_names import drone_names, indices_in_mission, names_rows, with_rows_of_logs
from .plan_fields import (
    BUDGET,
    MARGIN,
    NUMBER_SETTINGS,
    RESERVE,
    SETTINGS,
    TURNAROUND,
    cells_of,
    label_of,
    numbers_of,
    states_of,
)
from .plan_to_layer import settings_of
from .recorded_sights import logged_rows

_SUSPECT_ALTITUDE_M = 400
_MOST_VALUES = 5
SENSOR_SETTINGS = ("camera", "fov_deg", "pod", "sweep_width_m")
_LABELS = ("call_sign", "radio_channel")
_NAMED_IN_RESULTS = ("aircraft", "camera", *FIGURES, *RATINGS, *WIND, "start", BUDGET, "searchers", *_LABELS)
_SHEETS_MIN = {"M3E": 38, "M3T": 38, "M3D": 38, "M3TD": 38, "M30": 36, "M30T": 36, "M4E": 42, "M4T": 42}
_SHEETS_MIN |= {"M300": 55, "M350": 55, "Mini4Pro": 34, "X10": 35}
"""Plans of format version 2 were made with these minutes of the makers' sheets, unless the user gave others."""


def drones_of(
    layer: gpd.GeoDataFrame, mission: Mission, usual: Mission | None, drone_field: str | None, feedback: Feedback
) -> list[Resource]:
    """Return each feature's drone. A setting is the mission's, or else the feature's, `usual`'s or the default."""
    if not drone_field and mission.team is not None:
        layer = with_rows_of_logs(layer, mission, feedback)
    if not drone_field and names_rows(layer, mission):
        drone_field = "drone"
    names = drone_names(layer, drone_field, feedback)
    indices = indices_in_mission(list(dict.fromkeys(names)), mission, feedback)
    recorded = _recorded_settings(layer)
    given = _given_settings(mission, [indices[name] for name in names], recorded)
    given = list(map(keeping_own_wind, given, recorded, (state for state, _ in states_of(layer))))
    if mission.team is not None and mission.altitude_m is None:
        _keep_logged_heights(layer, given)
    _check_names(layer, recorded, given, feedback)
    usual_settings = [{} if usual is None else usual.given_for(indices[name]) for name in names]
    _add_rates_of_missions(layer, recorded, given, usual_settings)
    return _resolved_drones(names, indices, given, recorded, mission, usual, feedback)


def _add_rates_of_missions(
    layer: gpd.GeoDataFrame, recorded: list[dict[str, Any]], given: Sequence[Settings], usual: Sequence[Settings]
) -> None:
    """Add the rates of each line that names no aircraft, as a mission file sets them, up to its aircraft's fastest.

    Those of the preset ardupilot are only the autopilot's defaults, which a mission may raise.
    """
    for key in ("climb_mps", "descent_mps"):
        for rate_mps, cells, own, fallback in zip(cells_of(layer, key), recorded, given, usual, strict=True):
            if "aircraft" in cells or not isinstance(rate_mps, int | float):
                continue
            if (aircraft := resolved(own, cells, fallback)["aircraft"]) is not None:
                cells[key] = rate_mps if aircraft.name == "ardupilot" else min(rate_mps, getattr(aircraft, key))


def drones_of_plan(plan: Plan, mission: Mission, feedback: Feedback) -> list[Resource]:
    """Return each flight's drone, with the name and the settings that the mission gives in place of its own."""
    names = [drone.name for drone in plan.drones]
    indices = indices_in_mission(list(plan.by_drone), mission, feedback)
    has_zones = bool(plan.all_zones.zones) or plan.lacks_zones
    recorded = [decided_settings(drone, has_zones) for drone in plan.drones]
    given = _given_settings(mission, [indices[name] for name in names], recorded)
    given = list(map(keeping_own_wind, given, recorded, (flight.state for flight in plan.flights)))
    return _resolved_drones(names, indices, given, recorded, mission, None, feedback)


def decided_settings(drone: Resource, has_zones: bool) -> dict[str, Any]:
    """Return a drone's settings as its feature would give them. A margin is decided only where there are zones."""
    settings = {key: value for key, value in settings_of(drone).items() if pd.notna(value)}
    if has_zones:
        settings["no_fly_margin_m"] = drone.no_fly_margin_m
    return _with_aircraft(settings, settings.pop("aircraft"))


def _resolved_drones(
    names: Sequence[str],
    indices: Mapping[str, int],
    given: Sequence[Settings],
    recorded: Sequence[Settings],
    mission: Mission,
    usual: Mission | None,
    feedback: Feedback,
) -> list[Resource]:
    """Return a drone for each of the names, and tell which of the recorded settings are used or overruled."""
    drones = []
    for row, name in enumerate(names):
        fallback = {} if usual is None else usual.given_for(indices[name])
        try:
            drone = _drone(name, given[row], recorded[row], fallback)
        except InputError as error:
            if error.parameter == "aircraft" and "aircraft" not in recorded[row]:
                raise
            raise InputError(f"Feature {row + 1}: {error}") from None
        if mission.team is not None:
            turnaround_s = mission.row_of(indices[name]).get("turnaround_s", drone.turnaround_s)
            drone = replace(drone, name=mission.name_of(indices[name]), turnaround_s=turnaround_s)
        drones.append(drone)
    _report_settings(recorded, given, drones, feedback)
    return drones


def _given_settings(mission: Mission, indices: list[int], recorded: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return what is given for each feature. Among walks and flights, what is given for all is for the flights."""
    given = [mission.given_for(index) for index in indices]
    is_for_all = mission.team is None and len(mission.distinct_indices) == 1
    if not is_for_all or all(map(is_on_foot, recorded)) or any(map(is_on_foot, given)):
        return given
    return [shared_with_walkers(own) if is_on_foot(cells) else own for own, cells in zip(given, recorded, strict=True)]


def _keep_logged_heights(layer: gpd.GeoDataFrame, given: list[dict[str, Any]]) -> None:
    """Take a row's altitude, which is meant for plans, out of what is given for each log that has its own heights."""
    for settings, is_log, reference in zip(given, logged_rows(layer), cells_of(layer, "height_reference"), strict=True):
        if is_log and reference in ("take-off", "ground", "sea level"):
            settings.pop("altitude_m", None)


def _drone(name: str, given: Settings, recorded: Settings, fallback: Settings) -> Resource:
    """Return a drone whose budget is a time, which stays the same at another speed, as a battery does."""
    settings = resolved(given, recorded, fallback)
    if "start" in given and "start" in recorded:
        settings["start"] = in_zone_of(recorded["start"], given["start"])
    turnaround_min = recorded.get(TURNAROUND, 0.0)
    check_number(turnaround_min, "The turnaround", "paths", at_least=0, at_most=1440, unit=" min")
    check_number(settings["no_fly_margin_m"], "The margin", "paths", at_least=0, at_most=50_000, unit=" m")
    check_number(settings[RESERVE], "The reserve", "paths", at_least=0, below=100, unit="%")
    budget_s = _budget_s(settings, given, recorded)
    if math.isfinite(budget_s):
        check_number(budget_s / 60, "The budget", "paths", above=0, unit=" min")
    return Resource.with_settings(
        settings,
        name=name,
        launch=None,
        sorties=1,
        return_to_launch=False,
        turnaround_s=60 * turnaround_min,
        budget_m=budget_s * settings["speed_mps"],
        battery_s=math.inf if settings["aircraft"] is None else budget_s,
        assumed=not_given(given, recorded),
    )


def _budget_s(settings: Settings, given: Settings, recorded: Settings) -> float:
    """Return the time that is recorded, unless the user gives a battery or another real aircraft.

    A recorded time has its reserve taken off, so another reserve takes the place of that one.
    """
    aircraft = settings["aircraft"]
    is_recorded_one = aircraft_name(recorded.get("aircraft", aircraft)) == aircraft_name(aircraft)
    if "battery_min" in given or BUDGET not in recorded or not (is_recorded_one or aircraft is None):
        return usable_s(settings)
    budget_s = 60 * float(recorded[BUDGET])
    if RESERVE in given and RESERVE in recorded and recorded[RESERVE] < 100:
        return float(budget_s * (100 - given[RESERVE]) / (100 - recorded[RESERVE]))
    if RESERVE in given and aircraft is not None:
        return min(budget_s, usable_s(settings))
    return budget_s


def _recorded_settings(layer: gpd.GeoDataFrame) -> list[dict[str, Any]]:
    """Return for each feature the settings that it has a value for."""
    names = [label_of(cell) for cell in cells_of(layer, "aircraft")]
    rates = zip(names, cells_of(layer, "climb_mps"), strict=True)
    has_aircraft = any(find_preset(name) or (name and rate is not None) for name, rate in rates)
    columns: dict[str, list[Any]] = {"no_fly_margin_m": numbers_of(layer, MARGIN).tolist()}
    for key in (*SETTINGS, BUDGET, RESERVE, TURNAROUND):
        if key != "aircraft" and (has_aircraft or key not in NEED_AN_AIRCRAFT):
            is_number = key in NUMBER_SETTINGS or key not in SETTINGS
            columns[key] = numbers_of(layer, key).tolist() if is_number else cells_of(layer, key)
    cameras = {text: find_camera(text) for text in set(map(label_of, columns["camera"]))}
    columns["camera"] = [cameras[label_of(cell)] for cell in columns["camera"]]
    columns["searchers"] = [int(count) if count.is_integer() else count for count in columns["searchers"]]
    columns |= {key: [label_of(cell) or None for cell in columns[key]] for key in _LABELS}
    columns["start"] = _recorded_starts(layer, names)

    rows = []
    for row, name in enumerate(names):
        cells = {key: column[row] for key, column in columns.items() if pd.notna(column[row])}
        try:
            rows.append(_with_aircraft(cells, name))
        except InputError as error:
            raise InputError(f"Feature {row + 1}: {error}") from None
    return _in_one_wind([_without_outdated_defaults(cells) for cells in rows])


def _recorded_starts(layer: gpd.GeoDataFrame, aircraft: Sequence[str]) -> list[datetime | None]:
    """Return each feature's start. A line that was added to a plan has that plan's, and a log's is only its own.

    Where a line names no aircraft, a field of that name may be any note of a user's.
    """
    cells = cells_of(layer, "start")
    starts = [None if cell is None else stored_moment(cell) for cell in cells]
    for row, (cell, start) in enumerate(zip(cells, starts, strict=True)):
        if cell is not None and start is None and aircraft[row]:
            raise InputError(
                f"Feature {row + 1} has “{str(cell)[:40]}” in its field “start”. Write a date, a time and an offset, "
                "as in 2027-06-21T20:30+02:00, or empty the field and give the start."
            )
    planned = [start for start, logged in zip(starts, cells_of(layer, START_TIME), strict=True) if start and not logged]
    return [start or planned[-1] for start in starts] if planned else starts


def _without_outdated_defaults(cells: dict[str, Any]) -> dict[str, Any]:
    """Return the settings of a line of format version 2 without the defaults that its aircraft no longer has.

    Such a line records no airspeed. No real battery lasts the minutes that it was given by default.
    """
    aircraft = cells.get("aircraft")
    if "airspeed_mps" in cells or not isinstance(aircraft, Aircraft) or aircraft.name not in _SHEETS_MIN:
        return cells
    by_default = {
        BUDGET: _SHEETS_MIN[aircraft.name] * (1 - cells.get(RESERVE, DEFAULTS[RESERVE]) / 100),
        "corners": "through" if "climb_mps" in cells else None,
    }
    return {key: cell for key, cell in cells.items() if not _is_same(cell, by_default.get(key))}


def _in_one_wind(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the features' settings, in which a line that was added to a plan has the wind of that plan."""
    latest = next((cells for cells in reversed(rows) if "wind_mps" in cells), {})
    wind = {key: latest[key] for key in WIND if key in latest}
    return [cells if "wind_mps" in cells or is_ideal(cells.get("aircraft")) else wind | cells for cells in rows]


def _with_aircraft(cells: dict[str, Any], name: str) -> dict[str, Any]:
    """Return a feature's settings with the aircraft that it names.

    A name that is no preset's and comes without rates may be any note of a user's. A line that names no aircraft but
    has a field of view, as all plans do, was made for the paper's drone.
    """
    if preset := find_preset(name):
        return cells | {"aircraft": preset}
    if name and not is_ideal(name) and "climb_mps" in cells and "descent_mps" in cells:
        return cells | {"aircraft": Aircraft(name=name, **{key: cells[key] for key in FIGURES if key in cells})}

    cells = {key: cell for key, cell in cells.items() if key not in NEED_AN_AIRCRAFT}
    if cells.get("corners") != "stop":
        cells.pop("corners", None)
    return cells | {"aircraft": IDEAL} if is_ideal(name) or "fov_deg" in cells else cells


def _check_names(
    layer: gpd.GeoDataFrame, recorded: list[dict[str, Any]], given: list[dict[str, Any]], feedback: Feedback
) -> None:
    """Refuse an aircraft or a camera that a feature names and that is not known, where the default would stand in."""
    for key, overruling in (("aircraft", {"aircraft"}), ("camera", {"camera", "fov_deg"})):
        for row, (cell, cells) in enumerate(zip(cells_of(layer, key), recorded, strict=True)):
            name = label_of(cell)
            if not name or is_ideal(name) or isinstance(cells.get(key), Aircraft | Camera):
                continue
            text = f"The field {key} says “{name}”, which is none of the presets"
            if not overruling & given[row].keys() and "fov_deg" not in cells:
                raise InputError(f"Feature {row + 1}: {text}. Give the {key}, or correct or empty the field.", key)
            feedback.warn(f"{text}, and is not used.")
            break


def _report_settings(
    recorded: Sequence[Settings], given: Sequence[Settings], drones: Sequence[Resource], feedback: Feedback
) -> None:
    """Warn of each recorded setting that is overruled, and name those that are used and are not the default."""
    overruled: dict[str, list[tuple[object, object]]] = {}
    kept: dict[str, list[object]] = {}
    for cells, own, drone in zip(recorded, given, drones, strict=True):
        for key, value, used in _pairs(cells, drone, own):
            if not _is_same(value, used):
                overruled.setdefault(key, []).append((value, used))
            elif key not in _NAMED_IN_RESULTS and value != DEFAULTS[key] and key not in own:
                kept.setdefault(key, []).append(value)

    for key, pairs in overruled.items():
        if key in (*WIND, "start", *_LABELS):
            continue  # to be judged for another wind or time is no mistake, and the results name it
        listed = _listed([value for value, _ in pairs])
        why = "is given and used" if any(key in own for own in given) else "follows from what is given"
        feedback.warn(f"The paths were planned with {key} = {listed}, but {_shown(pairs[0][1])} {why}.")
    for key, values in kept.items():
        feedback.info(f"As the paths record it: {key} = {_listed(values)}.")
    if "altitude_m" in kept and (highest_m := max(each.altitude_m for each in drones)) > _SUSPECT_ALTITUDE_M:
        feedback.warn(
            f"The field altitude_m says {highest_m:,.0f} m, which is taken as the height above the ground. If it is "
            "above sea level, give the altitude."
        )


def _pairs(cells: Settings, drone: Resource, given: Settings) -> Iterator[tuple[str, object, object]]:
    """Yield each setting that a feature records, with its value there and the value that is used."""
    keeps_aircraft = aircraft_name(cells["aircraft"]) == drone.aircraft_name if "aircraft" in cells else True
    if not keeps_aircraft:
        yield "aircraft", aircraft_name(cells["aircraft"]), drone.aircraft_name
    yield from _sensor_pairs(cells, drone)
    if BUDGET in cells and keeps_aircraft and ("battery_min" in given or RESERVE in given):
        yield BUDGET, cells[BUDGET], drone.budget_s / 60
    for key in (*SETTINGS, "no_fly_margin_m", RESERVE):
        is_told_apart = key in ("aircraft", *SENSOR_SETTINGS) or (key in (*FIGURES, *RATINGS) and not keeps_aircraft)
        if key in cells and not is_told_apart and (used := getattr(drone, key)) is not None:
            yield key, cells[key], used


def _sensor_pairs(cells: Settings, drone: Resource) -> Iterator[tuple[str, object, object]]:
    """Yield the sensor's and the POD's settings with the recorded and the used value. One may stand for another."""
    if "camera" in cells or ("fov_deg" in cells and drone.camera is not None):
        yield "camera", cells.get("camera", "a plain disc"), drone.camera or "a plain disc"
    elif "fov_deg" in cells:
        yield "fov_deg", cells["fov_deg"], drone.fov_deg

    by_sweep = None if drone.sweep_width_m is None else f"a sweep width of {drone.sweep_width_m:g} m"
    if "sweep_width_m" in cells:
        yield "sweep_width_m", cells["sweep_width_m"], drone.sweep_width_m or f"a POD of {drone.pod:g}"
    elif ("pod" in cells or "camera" in cells) and (used := by_sweep or drone.pod) is not None:
        yield "pod", cells.get("pod", "the camera's"), used


def _is_same(one: object, other: object) -> bool:
    if isinstance(one, float) and isinstance(other, int | float):
        return math.isclose(one, other, rel_tol=1e-6)
    return one == other


def _listed(values: Sequence[object]) -> str:
    return ", ".join(list(dict.fromkeys(map(_shown, values)))[:_MOST_VALUES])


def _shown(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)
