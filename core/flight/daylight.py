"""Tell which flights meet the dark, and what a team can do in the light that is left.

A flight's times count from its resource's `start`. Without one, it is taken to be day.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timezone, tzinfo

import numpy as np

from ..geo.arrays import Floats
from ..geo.projection import to_position
from ..landscape.landscape import Landscape
from ..values.aircraft import find_preset
from ..values.cameras import NIGHT_ON_FOOT, as_camera
from ..values.clock_times import YEARS, check_zone, describe_moment, describe_zone
from ..values.errors import InputError
from ..values.position import Position
from .battery import thin_air_factor
from .recorded import Dating
from .resource import Flight, Resource
from .schedule import SAME_LAUNCH_M, SLOT_S
from .sun import DAY_S, next_dawn, spans_below

_LEAST_SEARCH_S = 60.0  # between a take-off and a landing that are worth making
_TURNS_S = 5 * SLOT_S  # for another aircraft's take-off and its landing at the same point
_FARTHEST_AHEAD_S = 30 * DAY_S


def dark_spans_s(start: datetime, place: Position, first_s: float, last_s: float) -> Floats:
    """Return when it is dark between two times, as rows of a first and a last second. All count from `start`.

    A span that is under way at the one time or the other has an infinite end there.
    """
    zero_s = start.timestamp()
    return spans_below(place, zero_s + first_s, zero_s + min(last_s, first_s + _FARTHEST_AHEAD_S)) - zero_s


def dark_spans_of(flight: Flight, until_s: float = 0.0) -> Floats:
    """Return the `dark_spans_s` of a flight, up to its end or a later time. One that minds no light has none."""
    start = flight.resource.start
    if start is None or not flight.resource.minds_light:
        return np.zeros((0, 2))
    return dark_spans_s(start, flight.place, flight.start_s, max(flight.end_s, until_s))


def seconds_in_dark(flight: Flight) -> float:
    """Return how long a flight that minds the light is on its route in the dark."""
    return float(np.diff(dark_spans_of(flight).clip(flight.time_s[0], flight.time_s[-1])).sum())


def light_left_s(resource: Resource, place: Position) -> float:
    """Return the seconds from the start until a resource can search no more: 0 in the dark, and infinite if it can."""
    if resource.start is None or not resource.needs_light:
        return math.inf
    spans_s = dark_spans_s(resource.start, place, 0, resource.sorties * DAY_S)
    return max(float(spans_s[0, 0]), 0.0) if len(spans_s) else math.inf


def at_night(walkers: Resource) -> Resource:
    """Return a team on foot with the night's sweep width, unless its own is no wider. A dog keeps its own."""
    night = as_camera(NIGHT_ON_FOOT)
    if not walkers.minds_light or walkers.searcher_width_m <= night.sweep_width_m:
        return walkers
    return replace(walkers, camera=night, sweep_width_m=None)


def in_the_light(team: Sequence[Resource], launches: Floats, landscape: Landscape) -> list[Resource | None]:
    """Return each drone with the sorties that begin before dusk, or None if it has none. A team of such is refused.

    If dusk cuts a drone's first sortie, its battery holds only what it can fly until then.
    """
    if all(each.start is None for each in team):
        return list(team)
    lit: list[Resource | None] = []
    taking_off: list[Floats] = []
    for resource, launch in zip(team, launches, strict=True):
        place = to_position(launch[0], launch[1], landscape.grid.crs)
        if resource.start is not None:
            check_zone(resource.start, place)
        ahead = sum(math.dist(launch, other) <= SAME_LAUNCH_M for other in taking_off)
        lit.append(flying_for(resource, light_left_s(resource, place) - ahead * _TURNS_S, launch, landscape))
        if lit[-1] is not None and resource.is_aircraft:
            taking_off.append(launch)
    if not any(lit):
        place = to_position(launches[0, 0], launches[0, 1], landscape.grid.crs)
        raise InputError(f"{describe_lack_of_light(team[0], place)} {advice_in_dark(team[0], place)}", "start")
    return lit


def flying_for(drone: Resource, light_s: float, launch: Floats, landscape: Landscape) -> Resource | None:
    """Return a drone with the sorties that it can begin in so many seconds, or None if there is time for none."""
    if math.isinf(light_s):
        return drone
    least_s = drone.clock.up_and_down_s + _LEAST_SEARCH_S
    if light_s < least_s:
        return None
    cost = float(thin_air_factor(np.nan_to_num(landscape.take_off_m(launch)) + drone.altitude_m))
    sortie_s = min(drone.battery_s / cost, drone.clock.seconds_for(drone.budget_m) + drone.clock.up_and_down_s)
    sorties = min(drone.sorties, int((light_s - least_s) // (sortie_s + drone.turnaround_s)) + 1)
    return replace(with_battery(drone, light_s * cost), sorties=sorties)


def with_battery(drone: Resource, battery_s: float) -> Resource:
    """Return a drone that may spend no more than these seconds of its battery, and keeps its whole reserve."""
    if battery_s >= drone.battery_s:
        return drone
    return replace(
        drone,
        battery_s=battery_s,
        budget_m=min(drone.budget_m, drone.clock.metres_in(battery_s)),
        reserve_percent=100 * drone.reserve_s / (drone.reserve_s + battery_s),
    )


def describe_lack_of_light(drone: Resource, place: Position) -> str:
    """Return a sentence that says why a drone with a colour camera cannot begin a sortie at the start."""
    light_s = light_left_s(drone, place)
    state = f"the light lasts only {math.ceil(light_s / 60)} min more" if light_s else "it is dark"
    when = "" if drone.start is None else f" at {describe_moment(drone.start)} ({describe_zone(drone.start)})"
    return f"The colour camera {drone.camera and drone.camera.name} needs daylight, and{when} {state}."


def advice_in_dark(drone: Resource, place: Position, moment: datetime | None = None) -> str:
    """Return a sentence with the aircraft's thermal camera and the first dawn after a moment, or else the start."""
    preset = find_preset(drone.aircraft or "")
    thermal = [name for name in (preset.carries if preset else ()) if as_camera(name).kind == "thermal"]
    advice = f"Choose the camera {thermal[0]}" if thermal else "Fly a thermal camera"
    moment = moment or drone.start
    dawn = None if moment is None else next_dawn(moment, place)
    return f"{advice}, or start at dawn: {describe_moment(dawn)}." if dawn else f"{advice}."


def with_start_of_log(resource: Resource, dating: Dating | None, zone: tzinfo | None) -> Resource:
    """Return a log's resource with the moment at which its times are 0, where the log tells that and it matters.

    A local clock is taken to be that of the stated `zone`, or else of the start. Where its times are then more than a
    day from the start, it was not set, and the start counts.
    """
    start = resource.start
    if dating is None or (start is None and not resource.minds_light):
        return resource
    zone = zone or (None if start is None else start.tzinfo)
    if not YEARS[0] < 1970 + dating.zero_s / (365.25 * DAY_S) < YEARS[-1]:
        return resource
    zero = datetime.fromtimestamp(round(dating.zero_s), timezone.utc)
    if dating.zone == "utc":
        return replace(resource, start=zero.astimezone(zone or timezone.utc))
    if dating.zone == "local" and zone is not None:
        zero = zero.replace(tzinfo=zone)
        if start is None or abs(zero.timestamp() - start.timestamp()) < DAY_S:
            return replace(resource, start=zero)
    return resource


def check_zones(flights: Iterable[Flight]) -> None:
    """Refuse a start that was taken in the computer's zone, if that cannot be the zone of the flights."""
    for flight in flights:
        if flight.resource.start is not None:
            check_zone(flight.resource.start, flight.place)
