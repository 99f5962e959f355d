"""Which drone flies each feature of a path layer, and with what settings."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from ...values.aircraft import FIGURES, find_preset
from ...values.cameras import Camera, find_camera
from ...values.checks import check_number
from ...values.errors import InputError
from ...values.feedback import Feedback
from ...values.parameters.kinds import is_given
from ..drone import NEED_AN_AIRCRAFT, Drone
from ..mission import Mission
from .plan_fields import BUDGET, MARGIN, SETTINGS, TURNAROUND, cells_of, label_of, numbers_of, records_aircraft

_SUSPECT_ALTITUDE_M = 400


def drones_of(layer: gpd.GeoDataFrame, mission: Mission, drone_field: str | None, feedback: Feedback) -> list[Drone]:
    """For each feature. A setting is the mission's if the user gave it, or else the feature's, or else the default."""
    names = drone_names(layer, drone_field, feedback)
    recorded = _recorded_settings(layer, feedback)
    places = {name: place for place, name in enumerate(dict.fromkeys(names))}
    mission.check_team(len(places))
    budgets_s = numbers_of(layer, BUDGET) * 60
    turnarounds_s = np.nan_to_num(numbers_of(layer, TURNAROUND) * 60, posinf=math.inf, neginf=-math.inf)

    drones = []
    for row, name in enumerate(names):
        settings, keeps_aircraft = _settings(mission, places[name], recorded[row])
        try:
            drone = Drone(name=name, turnaround_s=float(turnarounds_s[row]), **settings)
            budget_s = _budget_s(drone, float(budgets_s[row]), keeps_aircraft, mission, places[name])
            drones.append(_with_budget(drone, budget_s))
        except InputError as error:
            if error.parameter == "aircraft" and "aircraft" not in recorded[row]:
                raise
            raise InputError(f"Feature {row + 1}: {error}") from None
    if is_given(mission.reserve_percent) and mission.battery_min is None and np.isfinite(budgets_s).any():
        feedback.warn("A budget that the paths record has its reserve taken off already. Give the battery too.")
    _report(recorded, drones, mission, feedback)
    return drones


def _settings(mission: Mission, place: int, recorded: dict[str, Any]) -> tuple[dict[str, Any], bool]:
    """A drone's settings, and whether its aircraft is as recorded. Another one brings its own figures."""
    usual = {key: mission.value_for(key, place) for key in (*SETTINGS, "no_fly_margin_m")}
    given = {key: value for key, value in usual.items() if is_given(value)}
    if "pod" in given:
        given.setdefault("sweep_width_m", None)
    aircraft = (usual | recorded | given)["aircraft"]
    keeps_aircraft = label_of(recorded.get("aircraft")).casefold() == str(aircraft or "").casefold()
    if not keeps_aircraft:
        recorded = {key: value for key, value in recorded.items() if key not in FIGURES}
    elif "aircraft" in recorded:
        given["aircraft"] = label_of(recorded["aircraft"])
    return usual | recorded | given, keeps_aircraft


def _budget_s(drone: Drone, recorded_s: float, keeps_aircraft: bool, mission: Mission, place: int) -> float:
    """A battery that the user gives counts first, then that of another aircraft, and then what is recorded."""
    if mission.battery_min is not None or not (keeps_aircraft or math.isinf(mission.usable_s(place))):
        return mission.usable_s(place)
    preset = find_preset(str(drone.aircraft))
    if math.isnan(recorded_s) and preset is not None:
        return replace(mission.alone(place), aircraft=preset).usable_s(0)
    return recorded_s


def _recorded_settings(layer: gpd.GeoDataFrame, feedback: Feedback) -> list[dict[str, Any]]:
    """For each feature, the settings that it has a value for. Those of an aircraft count only as a whole."""
    has_aircraft = records_aircraft(layer)
    of_aircraft = ("aircraft", *NEED_AN_AIRCRAFT)
    columns: dict[str, list[Any]] = {"no_fly_margin_m": numbers_of(layer, MARGIN).tolist()}
    for key in SETTINGS:
        if any(has_aircraft) or key not in of_aircraft:
            columns[key] = numbers_of(layer, key).tolist() if Drone.is_number(key) else cells_of(layer, key)
    columns["camera"] = _recorded_cameras(columns["camera"], feedback)

    rows = []
    for row, is_aircraft in enumerate(has_aircraft):
        cells = {key: column[row] for key, column in columns.items() if pd.notna(column[row])}
        if not is_aircraft:
            cells = {key: cell for key, cell in cells.items() if key not in of_aircraft}
            if cells.get("corners") != "stop":
                cells.pop("corners", None)
        rows.append(cells)
    return rows


def _recorded_cameras(cells: list[Any], feedback: Feedback) -> list[Camera | None]:
    """A field `camera` may also be any note of a user's."""
    by_text = {text: find_camera(text) for text in map(label_of, cells) if text}
    if unknown := [text for text, camera in by_text.items() if camera is None]:
        feedback.warn(f"The field camera says “{unknown[0]}”, which is none of the presets, and is not used.")
    return [by_text.get(label_of(cell)) for cell in cells]


def _with_budget(drone: Drone, budget_s: float) -> Drone:
    """A layer records the budget as a time, which stays the same at another speed, as a battery does."""
    check_number(drone.turnaround_s / 60, "The turnaround", "paths", at_least=0, at_most=1440, unit=" min")
    check_number(drone.no_fly_margin_m, "The margin", "paths", at_least=0, at_most=50_000, unit=" m")
    if not math.isfinite(budget_s):
        return drone
    check_number(budget_s / 60, "The budget", "paths", above=0, unit=" min")
    return replace(
        drone, budget_m=drone.metres_in(budget_s), battery_s=math.inf if drone.aircraft is None else budget_s
    )


def _report(recorded: list[dict[str, Any]], drones: list[Drone], mission: Mission, feedback: Feedback) -> None:
    """Say which recorded settings are overruled, which is usually an oversight, and which are used."""
    for key in SETTINGS:
        pairs = [(row[key], getattr(drone, key)) for row, drone in zip(recorded, drones, strict=True) if key in row]
        is_overruled = is_given(getattr(mission, key))
        if is_overruled:
            others = [value for value, used in pairs if not _is_same(value, used)]
        else:
            others = [value for value, used in pairs if _is_same(value, used) and value != getattr(mission, key)]
        if not others or (key in FIGURES and not is_overruled):
            continue
        listed = ", ".join(list(dict.fromkeys(map(_shown, others)))[:5])
        if is_overruled:
            used = next(used for value, used in pairs if not _is_same(value, used))
            feedback.warn(f"The paths were planned with {key} = {listed}, but {_shown(used)} is given and used.")
        else:
            feedback.info(f"As the paths record it: {key} = {listed}.")
        if key == "altitude_m" and not is_overruled and max(others) > _SUSPECT_ALTITUDE_M:
            feedback.warn(
                f"The field altitude_m says {max(others):,.0f} m, which is taken as the height above the ground. If "
                "it is above sea level, give the altitude."
            )


def _is_same(one: object, other: object) -> bool:
    if isinstance(one, float) and isinstance(other, int | float):
        return math.isclose(one, other, rel_tol=1e-6)
    return one == other


def _shown(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def drone_names(layer: gpd.GeoDataFrame, field: str | None, feedback: Feedback) -> list[str]:
    """The name of each feature's drone. The field `drone` groups them unasked only if they are numbered sorties."""
    if not field and "drone" in layer and any(label_of(cell) not in ("", "0", "1") for cell in _sorties(layer)):
        field = "drone"
    if not field:
        return _one_name_each(layer, feedback)
    if field not in layer or field == layer.geometry.name:
        fields = ", ".join(str(name) for name in layer.columns if name != layer.geometry.name) or "none"
        raise InputError(f"The paths have no field “{field}”. Their fields are: {fields}.", "drone_field")
    names = [label_of(value) for value in layer[field]]
    if blank := names.count(""):
        raise InputError(
            f"The field “{field}” is empty in {blank:,} of {len(names):,} features, so their drone is unknown. "
            "Fill it in, or choose no field to make each feature a drone.",
            "drone_field",
        )
    return names


def _sorties(layer: gpd.GeoDataFrame) -> list[Any]:
    return [cell for cell in cells_of(layer, "sortie") if label_of(cell).isdecimal()]


def _one_name_each(layer: gpd.GeoDataFrame, feedback: Feedback) -> list[str]:
    """Those of the field `drone` if it tells all features apart, and else their numbers."""
    names = [label_of(value) for value in cells_of(layer, "drone")]
    filled = list(filter(None, names))
    if len(set(filled)) < len(filled):
        feedback.warn(
            "Several features share a value in the field “drone”, but each is scored as a drone of its own. "
            "To fly them one after another, choose that field as the drone field."
        )
    return names if len(set(filled)) == len(names) else [str(number) for number in range(1, len(names) + 1)]
