"""Fit all sorties of a plan to a format, and check the plan as its files will fly it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial

import geopandas as gpd
import numpy as np
import shapely

from ..flight.checking import violation_of
from ..flight.multicopter import WAYPOINT_RADIUS_M
from ..flight.plan import Plan
from ..flight.resource import Flight, Resource
from ..flight.returning import Briefing, ReturnHeights, briefings_of, returns_of
from ..flight.rules import check
from ..flight.schedule import staggered
from ..flight.violations import Violation
from ..flight.waypoints import ZoneMargin
from ..flight.zones import heights_of
from ..landscape.landscape import Landscape
from ..values.errors import InputError, blaming
from ..values.feedback import Feedback
from ..values.limits import MAX_MISSION_FILES
from .ground import GroundSource, with_launch_height, with_terrain
from .lines import Line
from .settings import ExportSettings
from .turns import corners_cutting
from .waypoints import LOADING_S, FittedSortie, fitted_to_format

_LOADING_SHARE = 0.5  # of the reserve


@dataclass(frozen=True, kw_only=True, eq=False)
class FittedPlan:
    """A fitted plan is the `plan` as its files will fly it over the `landscape`, with a sortie for each flight.

    The `settings` are those that it was fitted by. Teams on foot stay in it, also where they get no files.
    """

    plan: Plan
    landscape: Landscape
    sorties: list[FittedSortie]
    settings: ExportSettings

    @cached_property
    def in_the_air(self) -> Plan:
        """Return the plan without its teams on foot, and without the zones that bind only those."""
        flights = tuple(flight for flight in self.plan.flights if not flight.resource.is_on_foot)
        if len(flights) == len(self.plan.flights):
            return self.plan
        return replace(self.plan, flights=flights).with_zones_over(self.landscape)

    def returns(self, feedback: Feedback) -> list[ReturnHeights]:
        """Return the heights of each flight's way home. A walk has none, and needs no elevation under it."""
        flown = iter(returns_of(self.in_the_air, self.landscape, feedback))
        return [
            _return_on_foot(flight, self.landscape) if flight.resource.is_on_foot else next(flown)
            for flight in self.plan.flights
        ]

    def briefings(self, returns: Sequence[ReturnHeights]) -> list[Briefing]:
        """Return each flight's briefing, whose battery at landing counts the hovers while its files are loaded."""
        return [
            replace(briefing, battery_left=None if sortie.battery_left is None else round(sortie.battery_left, 3))
            for briefing, sortie in zip(briefings_of(self.plan, returns), self.sorties, strict=True)
        ]

    def violations(self, returns: Sequence[ReturnHeights], conflicts: gpd.GeoDataFrame) -> list[Violation]:
        """Return the rules that the exported sorties break, with the format's own if it is for aircraft."""
        settings = self.settings
        violations = check(
            self.in_the_air if settings.limits.is_for_aircraft else self.plan,
            self.landscape,
            needs_elevation=not settings.level_ground,
            lost_link=settings.lost_link,
            conflicts=conflicts,
        )
        if not settings.limits.is_for_aircraft:
            return violations
        for index, (sortie, home) in enumerate(zip(self.sorties, returns, strict=True)):
            if sortie.parts:
                violations += _format_violations(self, index, home)
        return [self._with_fix_for_corners(violation) for violation in violations]

    def _with_fix_for_corners(self, violation: Violation) -> Violation:
        """Return the violation with one more fix, if the format's own way at corners may have used up the battery."""
        changed = {each.flight.resource.name for each in self.sorties if each.has_other_corners}
        if violation.rule != "battery" or violation.drone not in changed:
            return violation
        fix = (
            f" The format {self.settings.format} does not fly the corners as they were planned, so plan with the "
            f"corners set to {self.settings.limits.corners}."
        )
        return replace(violation, fix=violation.fix + fix, message=violation.message + fix)


def fit_plan(
    plan: Plan,
    lines: Sequence[Line],
    names: Sequence[str],
    level: Landscape,
    source: GroundSource,
    settings: ExportSettings,
    feedback: Feedback,
) -> FittedPlan:
    """Return the plan as the format's files will fly its lines. A refusal begins with one of the sorties' `names`.

    Files for looking at do without ground that is not known.
    """
    settings = _settings_for(settings, plan, feedback)
    exported = [line for line in lines if not line.is_left_out]
    try:
        with blaming("elevation"):
            landscape = with_terrain(level, source, plan, exported, feedback)
            landscape = with_launch_height(landscape, settings, exported, feedback)
            sorties = _fitted_sorties(plan, lines, names, landscape, settings, feedback)
    except InputError as error:
        if settings.limits.is_for_aircraft or error.parameter != "elevation":
            raise
        feedback.warn(f"The files are written without elevation. {error}")
        landscape = level
        sorties = _fitted_sorties(plan, lines, names, level, settings, feedback)

    moved = {line.flight.resource.name for line in lines if line.is_launch_given}
    launches = {name: xy for name, xy in plan.launches.items() if name not in moved}
    flown = replace(plan, flights=staggered([each.flight for each in sorties]), launches=launches)
    return FittedPlan(plan=flown.with_zones_over(landscape), landscape=landscape, sorties=sorties, settings=settings)


def _settings_for(settings: ExportSettings, plan: Plan, feedback: Feedback) -> ExportSettings:
    """Return the settings without any tolerance if the plan has lost its zones, so that its lines stay as they are."""
    if (settings.max_waypoints or 0) > settings.limits.waypoints:
        feedback.warn(
            f"The format {settings.format} usually holds only {settings.limits.waypoints} waypoints per file."
        )
    if not plan.lacks_zones:
        return settings
    feedback.warn("Without the zones, no corner is cut. Give them to get fewer waypoints.")
    return replace(settings, tolerance_m=0)


def _fitted_sorties(
    plan: Plan,
    lines: Sequence[Line],
    names: Sequence[str],
    landscape: Landscape,
    settings: ExportSettings,
    feedback: Feedback,
) -> list[FittedSortie]:
    """Return each line as the format's files will fly it over this landscape."""
    plan = plan.with_zones_over(landscape)
    own_zones = {drone: _zones_of(drone, plan, landscape) for drone in dict.fromkeys(plan.drones)}
    sorties = []
    for done, (line, name) in enumerate(zip(lines, names, strict=True)):
        feedback.progress(done / len(lines))
        with _naming(name):
            zones = own_zones[line.flight.resource]
            # An aircraft of another app is timed as its own files fly it, so that all exports have one schedule.
            whole = replace(line, flight=line.flight.as_planned)
            told = (
                feedback if line.is_wanted and line.other_settings is None else replace(feedback, warn=feedback.detail)
            )
            sortie = fitted_to_format(whole, zones, plan.zones, landscape, line.other_settings or settings, told)
        flight = sortie.flight.with_state_of(line.flight)
        if line.is_wanted and line.other_settings is None:
            sorties.append(replace(sortie, flight=flight))
        else:
            sorties.append(FittedSortie(flight=flight, parts=[], dampings_m=[]))
        if sum(len(each.parts) for each in sorties) > MAX_MISSION_FILES:
            raise InputError(
                f"That makes more than {MAX_MISSION_FILES:,} files. Raise the tolerance, or export fewer paths.",
                "tolerance_m",
            )
    return sorties


def _zones_of(drone: Resource, plan: Plan, landscape: Landscape) -> shapely.Geometry | None:
    """Return the part of a plan's zones that binds one of its drones, which may fly above or below the others."""
    if plan.all_zones.always_bind or all(heights_of(other) == heights_of(drone) for other in plan.drones):
        return plan.zones
    return plan.all_zones.binding([drone], plan.starts, landscape.terrain)


@contextmanager
def _naming(sortie: str) -> Iterator[None]:
    """Put the sortie's name before the message of an InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{sortie}: {error}", error.parameter) from None


def _return_on_foot(flight: Flight, landscape: Landscape) -> ReturnHeights:
    """Return the heights of a walk, which are all 0 but for that of the ground at its start."""
    ground_m = landscape.take_off_m(flight.xy[0])
    is_known = landscape.terrain is not None and math.isfinite(ground_m)
    return ReturnHeights(ground_m=round(ground_m, 2) if is_known else None, top_m=0, clear_m=0, return_m=0)


def _format_violations(fitted: FittedPlan, index: int, home: ReturnHeights) -> Iterator[Violation]:
    """Yield what makes the flight at `index` unsafe in this format for aircraft, beside what `check` finds."""
    sortie, settings = fitted.sorties[index], fitted.settings
    flight, drone = sortie.flight, sortie.flight.resource
    breaks = partial(violation_of, fitted.plan, index)

    # The margin is there to be used for corners, so only the zones themselves count.
    zones = ZoneMargin(_zones_of(drone, fitted.in_the_air, fitted.landscape), margin_m=0)
    xyz = np.column_stack([flight.xy, flight.z])
    if settings.limits.is_mavlink and len(corners := corners_cutting(xyz, zones)):
        yield breaks(
            "zone",
            f"may cut {len(corners):,} of its corners into a no-fly zone, by the autopilot's waypoint radius",
            f"Plan it with a margin of at least {WAYPOINT_RADIUS_M:g} m.",
            xy=corners[0],
            parameter="no_fly",
        )

    loading_s = LOADING_S * (len(sortie.parts) - 1)
    if sortie.loading_spent_s > max(drone.battery_s - flight.spent_s, 0) + _LOADING_SHARE * drone.reserve_s:
        yield breaks(
            "battery",
            f"needs {len(sortie.parts):,} files, and hovers for {loading_s / 60:,.1f} minutes while they are loaded, "
            "which is more than its reserve can spare",
            "Raise the tolerances or the waypoints per file, use a format that holds more, or shorten it.",
            xy=sortie.parts[-1][0, :2],
            figure=(flight.duration_s + loading_s) / 60,
            parameter="format",
        )

    highest_m = settings.limits.height_m[1]
    if settings.limits.holds_lost_link and home.return_m > highest_m:
        yield breaks(
            "return height",
            f"needs a return height of {home.return_m:,.0f} m, and the format holds at most {highest_m:,.0f} m",
            "Launch from higher ground, or keep it on this side of the high ground.",
            figure=home.return_m,
        )
