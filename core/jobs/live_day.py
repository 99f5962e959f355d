"""These jobs keep the day's wind and times while a window edits them, and add them to its team's mission."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, fields, replace
from datetime import datetime, timezone

import geopandas as gpd
import numpy as np

from ..flight.daylight import in_the_light
from ..flight.layers.plan_fields import cells_of
from ..flight.mission import Mission
from ..flight.resolving import WIND
from ..flight.resource import team_of
from ..flight.sun import describe_sun
from ..geo.positions import parse_position
from ..probability.last_seen import time_missing
from ..probability.scenario import Scenario
from ..values.aircraft import is_ideal
from ..values.clock_times import (
    check_zone,
    is_zone_assumed,
    moment_text,
    parse_moment,
    parse_zone,
    stored_moment,
    suits_place,
    zone_name,
)
from ..values.errors import InputError, SearchError
from ..values.feedback import SILENT, Feedback
from ..values.position import Position
from .live_team import TeamForm

TIME_KEYS = ("start", "last_seen")
_ANYWHERE = Position(lat=0, lon=0)  # for moments with a stated zone, which no place can make wrong


def present_moment() -> datetime:
    """Return the next full minute, which is what now means to a window."""
    return datetime.fromtimestamp(-(-datetime.now(timezone.utc).timestamp() // 60) * 60, timezone.utc)


@dataclass(frozen=True, kw_only=True)
class DayForm:
    """A day form holds plain values that can be saved as JSON. Its wind may still lack a direction.

    The `start` and the time `last_seen` are moments as files hold them, or else what was typed and is not understood.
    An empty start is now, and an empty `time_zone` the computer's.
    """

    wind_mps: float = 0.0
    wind_from_deg: float | None = None
    start: str = ""
    last_seen: str = ""
    time_zone: str = ""

    def mission(self, team: TeamForm, now: datetime, feedback: Feedback) -> Mission:
        """Return the team's mission on this day, and refuse a start that is not understood."""
        start = self.start_moment(now)
        return replace(self._in_the_wind(team.mission(feedback), team), start=start, time_zone=zone_name(start))

    def _in_the_wind(self, mission: Mission, team: TeamForm) -> Mission:
        if not team.feels_wind:
            return mission
        return replace(mission, wind_mps=self.wind_mps, wind_from_deg=self.wind_from_deg if self.wind_mps else None)

    def wind_text(self, team: TeamForm) -> str | None:
        """Return the wind as it is typed into a dialog, or None if the team feels none."""
        if not team.feels_wind:
            return None
        if not self.wind_mps:
            return "calm"
        speed = f"{self.wind_mps:g} m/s"
        return speed if self.wind_from_deg is None else f"{speed} from {self.wind_from_deg:g}°"

    def refusal(self, team: TeamForm) -> str:
        """Return why the team cannot fly in the wind, or else empty text. Faults of the team are not told here."""
        if not self.wind_mps:
            return ""
        try:
            return wind_refusal(self._in_the_wind(team.mission(SILENT), team))
        except SearchError:
            return ""

    def start_moment(self, now: datetime, place: Position | None = None) -> datetime:
        """Return the start in the form's zone, and refuse one that is not understood."""
        return self._moment("start", place) or now.astimezone(parse_zone(self.time_zone))

    def hours_missing(self, now: datetime, place: Position | None = None) -> float | None:
        """Return the hours from the time last seen to the start, or None without one. Refuse one that cannot be."""
        if (seen := self._moment("last_seen", place)) is None:
            return None
        return time_missing(None, seen, self.start_moment(now), None, _ANYWHERE).hours

    def _moment(self, key: str, place: Position | None) -> datetime | None:
        """Return one of the times in the form's zone. For one that was not understood, raise the reason."""
        if not (text := getattr(self, key)):
            return None
        if (stored := stored_moment(text)) is not None:
            return stored.astimezone(parse_zone(self.time_zone))
        typed = parse_moment(text, self.time_zone, key)
        if typed is not None and place is not None:
            check_zone(typed, place)
        raise InputError(f"The time “{text[:40]}” lacks its zone. Give the time zone, such as Europe/Andorra.", key)

    def text_of(self, key: str) -> str:
        """Return one of the times as the clocks of the form's zone show it, with its offset if they show it twice."""
        text: str = getattr(self, key)
        if (moment := stored_moment(text)) is None:
            return text
        with suppress(InputError):
            moment = moment.astimezone(parse_zone(self.time_zone))
        wall = moment.replace(tzinfo=None).isoformat(" ", "minutes")
        is_clear = moment.replace(fold=0).utcoffset() == moment.replace(fold=1).utcoffset()
        return wall if is_clear else moment.isoformat(" ", "minutes")

    def with_time(self, key: str, text: str, now: datetime, place: Position | None, computers_zone: str) -> DayForm:
        """Return the form with a typed time fixed to its day and zone, or as it was typed if that cannot be done.

        A form without a zone gets that of the time, which is the `computers_zone` unless the text has an offset.
        """
        if not text or (key == "start" and text.lower() == "now"):
            return self._with(key, "")
        try:
            moment = parse_moment(text, self.time_zone, key, self.start_moment(now) if key == "last_seen" else None)
            if moment is not None and place is not None:
                check_zone(moment, place)
        except InputError:
            moment = None
        if moment is None:
            return self._with(key, text)
        if is_zone_assumed(moment):
            with suppress(InputError):
                named = moment.astimezone(parse_zone(computers_zone))
                moment = named if named.utcoffset() == moment.utcoffset() else moment
        return replace(self._with(key, moment_text(moment)), time_zone=self.time_zone or zone_name(moment))

    def _with(self, key: str, text: str) -> DayForm:
        return replace(self, start=text) if key == "start" else replace(self, last_seen=text)

    def with_zone(self, zone: str, now: datetime, place: Position | None, computers_zone: str) -> DayForm:
        """Return the form with another zone, in which its times read the same on the clock."""
        form = replace(self, time_zone=zone)
        for key in TIME_KEYS:
            form = form.with_time(key, self.text_of(key), now, place, computers_zone)
        return form

    def is_zone_doubtful(self, now: datetime, place: Position | None) -> bool:
        """Return whether the zone is only the computer's, and that is UTC or cannot be the place's."""
        local = now.astimezone()
        return not self.time_zone and (local.tzname() == "UTC" or (place is not None and not suits_place(local, place)))

    def describe_sun(self, now: datetime, place: Position | None) -> str:
        """Return sunset and dusk with their zone, or empty text without a place. Refuse a start that is unclear."""
        start = self.start_moment(now, place)
        return "" if place is None else describe_sun(start, place)


DAY_KEYS = tuple(each.name for each in fields(DayForm))


def place_of_search(scenario: Scenario | None, ipp: str) -> Position | None:
    """Return the map's IPP, or else the typed one, or None if there is neither."""
    if scenario is not None:
        return scenario.ipp
    try:
        return parse_position(ipp, SILENT)
    except InputError:
        return None


def wind_refusal(mission: Mission) -> str:
    """Return why one of a mission's aircraft cannot fly in its wind, or else empty text."""
    team = team_of(mission)
    try:
        for resource in team:
            resource.check_wind()
    except InputError as error:
        return str(error)
    return ""


def darkness_refusal(mission: Mission, scenario: Scenario) -> str:
    """Return why none of a mission's drones has the light to search, or else empty text."""
    team = team_of(mission)
    try:
        in_the_light(team, np.tile(scenario.ipp_xy, (len(team), 1)), scenario.landscape)
    except InputError as error:
        return str(error)
    return ""


def on_the_day(layer: gpd.GeoDataFrame, mission: Mission) -> gpd.GeoDataFrame:
    """Return a layer with the mission's wind and start in place of those that it records, if the mission has them.

    Only an aircraft's line can record a wind. One that does not tell its aircraft is left to take the team's.
    """
    if mission.start_moment is not None:
        layer = layer.assign(start=moment_text(mission.start_moment))
    if mission.wind_mps is None:
        return layer
    lines = zip(cells_of(layer, "aircraft"), cells_of(layer, "climb_mps"), strict=True)
    has_aircraft = [climb_mps is not None and not is_ideal(aircraft) for aircraft, climb_mps in lines]
    return layer.assign(**{name: [getattr(mission, name) if each else None for each in has_aircraft] for name in WIND})
