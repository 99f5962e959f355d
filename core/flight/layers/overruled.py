"""Telling the user which of the paths' own settings are used, and which a given value overrules."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from ...values.aircraft import FIGURES
from ...values.feedback import Feedback
from ..resolving import DEFAULTS, Settings, aircraft_name
from ..resource import Resource
from .plan_fields import BUDGET, RESERVE, SETTINGS

_SUSPECT_ALTITUDE_M = 400
_MOST_VALUES = 5
_OF_A_SENSOR = ("camera", "fov_deg", "pod", "sweep_width_m")
_NAMED_IN_RESULTS = ("aircraft", "camera", *FIGURES, BUDGET)


def report_settings(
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
        is_told_apart = key in ("aircraft", *_OF_A_SENSOR) or (key in FIGURES and not keeps_aircraft)
        if key in cells and not is_told_apart and (used := getattr(drone, key)) is not None:
            yield key, cells[key], used


def _sensor_pairs(cells: Settings, drone: Resource) -> Iterator[tuple[str, object, object]]:
    """Yield the same for what looks and how well, where one setting may take the place of another."""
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
