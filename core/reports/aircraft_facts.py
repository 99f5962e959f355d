"""Describe a team with its aircraft and batteries, in words for reports."""

from __future__ import annotations

import math
from collections.abc import Iterable

from ..flight.mission import Mission
from ..flight.notes import ASSUMPTIONS, describe_aircraft
from ..flight.resource import team_of
from ..values.aircraft import IDEAL
from ..values.labels import aircraft_label


def has_battery(mission: Mission) -> bool:
    """Return whether the time of any drone's battery is known."""
    return any(math.isfinite(mission.usable_s(index)) for index in mission.distinct_indices)


def aircraft_names(mission: Mission) -> str:
    """Return one aircraft's name if all drones share it, and else each drone's."""
    return once_or_each(drone.aircraft_name for drone in team_of(mission))


def usable_minutes(mission: Mission) -> str:
    """Return the battery's time less the reserve, once or for each drone that has a battery."""
    times_s = map(mission.usable_s, range(mission.drones))
    return once_or_each(f"{time_s / 60:.4g}" for time_s in times_s if math.isfinite(time_s))


def describe_team(mission: Mission) -> str:
    """Return a few words on the drones, and on what ends a sortie."""
    team = team_of(mission)
    budgets_m = [mission.value_for("budget_m", index) or each.budget_m for index, each in enumerate(team)]
    budget_km = f"{once_or_each(f'{budget_m / 1000:g}' for budget_m in budgets_m)} km"
    if not has_battery(mission):
        mover = "on foot" if all(each.is_on_foot for each in team) else f"with the paper's drone ({IDEAL})"
        return f"{len(team)} × {budget_km}, {mover}"
    names = once_or_each(
        "on foot" if each.is_on_foot else aircraft_label(each.aircraft) if each.aircraft else IDEAL for each in team
    )
    text = f"{names if ';' in names else f'{len(team)} × {names}'}, for {usable_minutes(mission)} min of battery"
    by_battery_m = [mission.usable_s(index) * each.speed_mps for index, each in enumerate(team)]
    is_cut_short = any(
        budget_m < battery_m < math.inf and not math.isclose(budget_m, battery_m)
        for budget_m, battery_m in zip(budgets_m, by_battery_m, strict=True)
    )
    return f"{text} or {budget_km}, whichever ends first" if is_cut_short else text


def aircraft_facts(mission: Mission) -> dict[str, object]:
    """Return the figures and the assumptions that the times rest on. There are none without an aircraft."""
    aircraft = [each for each in team_of(mission) if each.is_aircraft]
    if not aircraft:
        return {}

    def figure(name: str) -> str:
        texts = [f"{value:g}" if (value := getattr(each, name)) is not None else "none" for each in aircraft]
        if mission.team is not None and len(set(texts)) > 1:
            texts = [f"{each.name}: {text}" for each, text in zip(aircraft, texts, strict=True)]
        return once_or_each(texts)

    values: dict[str, object] = {
        "Aircraft": " ".join(dict.fromkeys(map(describe_aircraft, aircraft))),
        "Reserve": f"{figure('reserve_percent')}%",
        "Separation": f"{figure('separation_m')} m across, or {figure('vertical_separation_m')} m in height",
        "Ceiling": f"{figure('ceiling_m')} m above the ground",
    }
    if any(each.max_height_m for each in aircraft):
        values["Height limit"] = f"{figure('max_height_m')} m above the launch point"
    if any(each.max_range_m for each in aircraft):
        values["Range from the pilot"] = f"{figure('max_range_m')} m"
    return values | {"Assumptions": ASSUMPTIONS.format(wind=aircraft[0].conditions.describe_wind())}


def once_or_each(texts: Iterable[str]) -> str:
    """Return one text if all are alike, and else all of them."""
    listed = list(texts)
    return listed[0] if len(set(listed)) == 1 else "; ".join(listed)
