"""Give the planners what the user's own plans have, so that a comparison is fair."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from statistics import fmean
from typing import Any

import geopandas as gpd

from ..flight.layers.plan_fields import cells_of
from ..flight.layers.recorded_drones import decided_settings
from ..flight.mission import Mission
from ..flight.notes import describe_count
from ..flight.plan import Plan
from ..flight.resolving import DEFAULTS, WIND
from ..flight.resource import Flight, Resource, check_plannable, team_of
from ..geo.projection import to_position
from ..probability.scenario import Scenario
from ..values.aircraft import Aircraft, is_ideal
from ..values.clock_times import describe_moment
from ..values.errors import InputError
from ..values.feedback import SILENT, Feedback
from ..values.parameters.mission import COLUMNS
from .planning import in_last_wind

_SAME_PLACE_M = 1.0


def with_recorded_settings(mission: Mission, plans: Sequence[Plan], feedback: Feedback) -> Mission:
    """Return the mission with the aircraft, camera, wind and start that all the plans record alike, unless given.

    A setting with which the mission's team could not be planned for is left out.
    """
    drones = [drone for plan in plans for drone in plan.drones if not drone.is_on_foot]
    taken = []
    for words, settings in _recorded_alike(drones, mission) if drones else ():
        with suppress(InputError):
            changed = replace(mission, **settings)
            check_plannable(team := team_of(changed))
            if team != team_of(mission):
                taken.append(words)
            mission = changed
    if taken:
        feedback.info(f"As your plans record it, the planners get the same {', '.join(taken)}.")
    return mission


def records_wind(paths: gpd.GeoDataFrame | Plan) -> bool:
    """Return whether all the lines say which wind they are for, or are for the paper's drone, which knows none."""
    if isinstance(paths, Plan):
        return all("wind_mps" not in each.assumed or not each.is_aircraft for each in paths.drones)
    cells = zip(cells_of(paths, "wind_mps"), cells_of(paths, "aircraft"), strict=True)
    return all(wind is not None or is_ideal(aircraft) for wind, aircraft in cells)


def in_wind_of(mission: Mission, plans: Sequence[Plan], scenario: Scenario, feedback: Feedback) -> Mission:
    """Return the mission in still air if all the plans are timed in that, and else in its own or the last wind."""
    is_calm = bool(plans) and not any(drone.wind_mps for plan in plans for drone in plan.drones)
    if is_calm and in_last_wind(mission, scenario, SILENT) is not mission:
        feedback.info("Your plans are for still air, so the planners get that too, and not the last search's wind.")
        return replace(mission, wind_mps=0)
    return in_last_wind(mission, scenario, feedback)


def _recorded_alike(drones: Sequence[Resource], mission: Mission) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield a word and the mission's fields for each setting that all drones record alike, and that is not given."""
    first = drones[0]

    def is_open(*names: str) -> bool:
        return all(
            getattr(mission, name) is None
            and all(name not in each.assumed and getattr(each, name) == getattr(first, name) for each in drones)
            for name in names
        )

    if is_open("aircraft"):
        aircraft = decided_settings(first, has_zones=False)["aircraft"]
        if isinstance(aircraft, Aircraft) and aircraft.battery_min is None and math.isfinite(first.battery_s):
            aircraft = replace(aircraft, battery_min=(first.battery_s + first.reserve_s) / 60)
        yield "aircraft", {"aircraft": aircraft}
    if is_open("camera", "fov_deg"):
        yield "camera", {"camera": first.camera} if first.camera else {"fov_deg": first.fov_deg}
    if first.wind_mps and is_open(*WIND):
        yield "wind", {name: getattr(first, name) for name in WIND}
    if first.start is not None and is_open("start"):
        yield "start", {"start": first.start}


def with_time_of(plan: Plan, scenario: Scenario, mission: Mission, feedback: Feedback) -> Mission:
    """Return a mission with a plan's drones, launch points, sorties, wind and start, and with the time that it flies.

    Each sortie gets the mean of its drone's, and no more than a battery holds.
    """
    flying = {name: flown for name, own in plan.by_drone.items() if (flown := [each for each in own if each.length_m])}
    if not flying:
        raise InputError("Your plan has no length, so there is no time to give to the planners.", "same_time")
    has_other_count = mission.drones not in (DEFAULTS["drones"], len(flying)) and mission.team is None
    if has_other_count or mission.budget_m is not None or mission.launches or mission.sorties != DEFAULTS["sorties"]:
        feedback.warn("With the same time as your plan, the given drones, sorties, budget and launch are not used.")
    rows = []
    for name, flights in flying.items():
        row = _row_like(flights, mission)
        x, y = plan.launch_of(name)
        if math.dist((x, y), scenario.ipp_xy) > _SAME_PLACE_M:
            row["launch"] = to_position(x, y, plan.crs)
        rows.append(row | {"name": None if mission.team is None else name})
    windy = next((drone for drone in plan.drones if drone.wind_mps), None)
    return Mission(
        team=rows,
        **({} if windy is None else {name: getattr(windy, name) for name in WIND}),
        start=plan.start,
        time_zone=mission.time_zone,
        auto_altitude=mission.auto_altitude,
        return_to_launch=mission.return_to_launch,
        overlap=mission.overlap,
        horizon_s=mission.horizon_s,
    )


def _row_like(flights: Sequence[Flight], mission: Mission) -> dict[str, Any]:
    """Return a team's row for a drone with the settings, the sorties and the time of these flights."""
    drone = flights[0].resource
    row = {name: value for name, value in decided_settings(drone, has_zones=True).items() if name in COLUMNS}
    left_out = ["aircraft"] if drone.is_on_foot else []
    if drone.camera is not None:
        left_out.append("fov_deg")
    if drone.is_on_foot or mission.auto_altitude:
        left_out.append("altitude_m")
    row = {name: value for name, value in row.items() if name not in left_out}
    row |= {"sorties": len(flights), "turnaround_s": drone.turnaround_s}
    if not drone.is_aircraft:
        return row | {"budget_m": fmean(flight.length_m for flight in flights)}
    drone.check_battery()  # or the planners' lines would record a battery that the aircraft may not have
    usable_s = min(fmean(flight.spent_s for flight in flights), drone.battery_s)
    if usable_s <= drone.clock.up_and_down_s:
        raise InputError(
            f"Drone {drone.name} of your plan flies for {usable_s / 60:,.1f} min, which leaves the planners no time "
            "between take-off and landing. Give a longer plan, or do not ask for the same time.",
            "same_time",
        )
    whole_min = usable_s / 60 / (1 - drone.reserve_percent / 100)
    return row | {"battery_min": whole_min, "reserve_percent": drone.reserve_percent}


def describe_time(name: str, plan: Plan, mission: Mission) -> str:
    """Return a line that says what the planners were given, as the mission that `with_time_of` made of a plan."""
    team = team_of(mission)
    sorties = sum(each.sorties for each in team)
    amounts = []
    if aircraft := [each for each in team if each.is_aircraft]:
        minutes = sum(each.battery_s * each.sorties for each in aircraft) / 60
        is_cut = any(each.spent_s > each.resource.battery_s for each in plan.flights)
        amounts.append(f"{minutes:,.1f} min of battery{' (no more than each holds)' if is_cut else ''}")
    if others := [each for each in team if not each.is_aircraft]:
        amounts.append(f"{sum(each.range_m for each in others) / 1000:,.2f} km")
    facts = [
        describe_count(team),
        "1 sortie" if sorties == 1 else f"{sorties} sorties",
        f"{' and '.join(amounts)} in all",
        "from the same launch point" if len({each.launch for each in team}) == 1 else "from the same launch points",
    ]
    if aircraft:
        facts.append(f"in {aircraft[0].conditions.describe_wind()}")
    if plan.start is not None:
        facts.append(f"at {describe_moment(plan.start)}")
    return f"The planners get the time of “{name}”: {', '.join(facts)}."
