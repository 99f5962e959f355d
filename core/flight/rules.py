"""These are the rules of safe flight. Scores, rankings, the dock, the sheets and export all judge a plan by `check`.

A rule is a function that yields the violations of one `CheckedSortie`. To add one, write it here or in `clear_air`,
and list it at the end.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import geopandas as gpd
import numpy as np
import shapely
from shapely.ops import nearest_points

from ..geo.arrays import Floats
from ..geo.projection import to_position
from ..landscape.landscape import Landscape
from ..values.clock_times import clock_text, later
from ..values.parameters.drone import LIMITS
from . import clear_air
from .checking import UNNOTICED_HEIGHT_M, UNNOTICED_S, CheckedPlan, CheckedSortie
from .clocks import HOME_M
from .daylight import advice_in_dark, dark_spans_of, seconds_in_dark
from .layers.recorded_sights import LOWEST_FLOWN_M
from .plan import Plan
from .resource import Flight
from .violations import Violation

COARSEST_CELL_M = 100.0
LAUNCH_RADIUS_M = 10.0
"""A sortie that starts this near its drone's launch point takes off there."""
_UNNOTICED_RANGE_M = 1.0
_UNNOTICED_MARGIN_M = 1e-3


def check(
    plan: Plan,
    landscape: Landscape,
    *,
    needs_elevation: bool = False,
    lost_link: str | None = None,
    conflicts: gpd.GeoDataFrame | None = None,
) -> list[Violation]:
    """Return the rules that the plan's sorties break, rule by rule.

    The paper's drone and teams on foot keep only the zones and a ceiling that they were given, and flights that are
    over keep no rule. A landscape without elevation is taken to be level, unless the caller `needs_elevation`.
    `lost_link` is the action that an export sets, in place of each drone's own. `conflicts` are the plan's,
    if they are at hand.
    """
    context = CheckedPlan(plan, landscape, needs_elevation, lost_link, conflicts)
    sorties = [
        CheckedSortie(context, flight, number, index)
        for index, (flight, number) in enumerate(zip(plan.flights, plan.sortie_numbers, strict=True))
        if not flight.is_over and flight.area is None
    ]
    aircraft = [each for each in sorties if each.resource.is_aircraft and each.flight.length_m > 0]
    violations = [found for rule in _RULES_FOR_AIRCRAFT for sortie in aircraft for found in rule(sortie)]
    return violations + [found for rule in _RULES_FOR_ALL for sortie in sorties for found in rule(sortie)]


def outlasts_battery(flight: Flight) -> bool:
    """Return whether a flight that is still to be flown spends more than its battery less the reserve."""
    return not flight.is_recorded and flight.spent_s > flight.resource.battery_s + UNNOTICED_S


def _has_elevation(sortie: CheckedSortie) -> Iterator[Violation]:
    """The heights follow an elevation that has no void, and is fine enough to show ridges."""
    terrain = sortie.context.landscape.terrain
    if terrain is None and sortie.context.needs_elevation:
        yield sortie.violation(
            "elevation",
            "has no elevation",
            "Give an elevation raster or a map that has one, or state that the ground is level.",
            cause="has no elevation to follow, and would fly into any ground that rises",
            parameter="elevation",
        )
    if sortie.void is not None:
        xy, length_m = sortie.void
        yield sortie.violation(
            "elevation",
            f"crosses {length_m:,.0f} m of ground without elevation",
            "Move it off that ground, or give an elevation that covers it.",
            cause=f"crosses {length_m:,.0f} m of a void in the elevation or of ground beyond its edge, and is timed "
            "there as over even ground",
            xy=xy,
            figure=length_m,
            parameter="elevation",
        )
    if terrain is not None and terrain.cell_m > COARSEST_CELL_M:
        yield sortie.violation(
            "elevation",
            f"has elevation in cells of {terrain.cell_m:,.0f} m",
            f"Give elevation in cells of at most {COARSEST_CELL_M:g} m.",
            cause=f"follows elevation in cells of {terrain.cell_m:,.0f} m, which hide ridges and peaks",
            figure=terrain.cell_m,
            parameter="elevation",
        )


def _knows_unit(sortie: CheckedSortie) -> Iterator[Violation]:
    """The elevation's heights are known to be metres. Feet that are taken for metres put a route under the ground."""
    terrain = sortie.context.landscape.terrain
    if terrain is not None and terrain.is_unit_assumed:
        yield sortie.violation(
            "elevation",
            "follows elevation of unknown unit",
            "Give the unit of the elevation, m or ft, as its maker states it.",
            cause="follows an elevation that names no unit, and no heights in a map confirm that it is metres",
            parameter="elevation_unit",
        )


def _keeps_off_sea_bed(sortie: CheckedSortie) -> Iterator[Violation]:
    """Ground far below sea level is followed only where the map shows it to be land."""
    terrain = sortie.context.landscape.terrain
    if terrain is not None and (deepest := terrain.possible_sea_bed(sortie.flight.xy)):
        xy, height_m = deepest
        yield sortie.violation(
            "elevation",
            "may follow the sea bed",
            "Give a scenario whose map data covers the place and has the whole coast, which tells sea from land, or "
            "elevation without depths.",
            cause=f"follows ground {-height_m:,.0f} m below sea level, which may be the sea bed",
            xy=xy,
            figure=height_m,
            parameter="elevation",
        )


def _suits_aircraft(sortie: CheckedSortie) -> Iterator[Violation]:
    """The aircraft has the camera, and reaches the speed."""
    for error in sortie.resource.impossibilities():
        summary = f"asks what the {sortie.resource.aircraft} cannot do"
        yield sortie.violation("aircraft", summary, str(error), parameter=error.parameter)


def _is_one_aircraft(sortie: CheckedSortie) -> Iterator[Violation]:
    """A drone's sorties still to fly have its aircraft and its limits. A line handed to it brings another's."""
    drone = sortie.resource
    first = next((each.resource for each in sortie.context.plan.by_drone[drone.name] if not each.has_begun), drone)
    unlike = [name for name in ("aircraft", *LIMITS) if getattr(drone, name) != getattr(first, name)]
    if unlike and first.is_aircraft and not sortie.flight.has_begun:
        yield sortie.violation(
            "aircraft",
            f"has another {unlike[0]} than its drone's first sortie",
            "Give the team table, or make that field the same in all the drone's lines.",
        )


def _starts_at_launch(sortie: CheckedSortie) -> Iterator[Violation]:
    """All heights count from the take-off, so a drone's sorties start where it is launched."""
    start = sortie.flight.xy[0]
    launch = sortie.context.plan.launch_of(sortie.resource.name)
    if (away_m := math.dist(start, launch)) > LAUNCH_RADIUS_M:
        place = to_position(launch[0], launch[1], sortie.context.plan.crs)
        yield sortie.violation(
            "launch",
            f"starts {away_m:,.0f} m from its launch point",
            f"Start the line at {place} or plan again. An export that is given the launch point adds the way from it.",
            cause=f"starts {away_m:,.0f} m from its drone's launch point, so its heights count from other ground",
            xy=start,
            figure=away_m,
        )


def _keeps_battery(sortie: CheckedSortie) -> Iterator[Violation]:
    """What the sortie spends from take-off to landing fits the battery less the reserve."""
    flight, battery_s = sortie.flight, sortie.resource.battery_s
    minutes = flight.duration_s / 60
    if math.isinf(battery_s):
        yield sortie.violation(
            "battery",
            "has a battery whose time is not known",
            "Give the minutes that a battery lasts.",
            cause=f"takes {minutes:,.1f} minutes, and it is not known how long the aircraft's battery lasts",
            figure=minutes,
            parameter="battery_min",
        )
    elif outlasts_battery(flight):
        lasts_s = flight.duration_s * battery_s / flight.spent_s
        yield sortie.violation(
            "battery",
            f"outlasts its battery by {minutes - lasts_s / 60:,.1f} min",
            f"Shorten it, or plan it again for the {sortie.resource.aircraft} with the settings that it will fly.",
            cause=f"outlasts its battery: it takes {minutes:,.1f} minutes from take-off to landing in "
            f"{sortie.resource.conditions.describe_wind()}, and on this route the battery less the reserve lasts "
            f"{lasts_s / 60:,.1f}",
            xy=np.array([np.interp(flight.start_s + lasts_s, flight.time_s, values) for values in flight.xy.T]),
            figure=minutes,
        )


def _has_light(sortie: CheckedSortie) -> Iterator[Violation]:
    """A colour camera is on its route only between dawn and dusk."""
    flight, drone = sortie.flight, sortie.resource
    if drone.start is None or (dark_s := seconds_in_dark(flight)) <= UNNOTICED_S:
        return
    from_s = max(dark_spans_of(flight)[0, 0], flight.start_s)
    since = later(drone.start, from_s)
    advice = advice_in_dark(drone, flight.place, since)
    yield sortie.violation(
        "light",
        f"flies a colour camera in the dark for {dark_s / 60:,.1f} min",
        f"Plan it again with this start, so that it lands by dusk. {advice}" if from_s > 0 else advice,
        cause=f"flies a colour camera in the dark for {dark_s / 60:,.1f} minutes from {clock_text(since)}, and finds "
        "nobody then",
        xy=np.array([np.interp(from_s, flight.time_s, values) for values in flight.xy.T]),
        figure=dark_s / 60,
        parameter="start",
    )


def _clears_ground(sortie: CheckedSortie) -> Iterator[Violation]:
    """A route with heights of its own stays above the ground. Any other follows it."""
    if not sortie.flight.has_own_heights:
        return
    *xy, lowest_m = sortie.clearances[sortie.clearances[:, 2].argmin()]
    if lowest_m < LOWEST_FLOWN_M:
        yield sortie.violation(
            "ground",
            f"runs {-lowest_m:,.0f} m under the ground" if lowest_m < 0 else f"comes {lowest_m:.0f} m above the ground",
            "Raise its waypoints, or give an altitude, at which it then follows the ground.",
            xy=xy,
            figure=lowest_m,
        )


def _keeps_height_limit(sortie: CheckedSortie) -> Iterator[Violation]:
    """The route, and the autopilot's straight way home from it, stay under the limit above take-off."""
    drone, limit_m = sortie.resource, sortie.resource.height_limit_m
    if limit_m is None or sortie.void is not None:
        return
    otherwise = (
        f"launch from higher ground: the {drone.aircraft} climbs no more" if drone.is_capped else "raise the limit"
    )
    xyz = sortie.flight.as_flown(sortie.context.landscape)
    *xy, top_m = xyz[xyz[:, 2].argmax()]
    if top_m > limit_m + UNNOTICED_HEIGHT_M:
        yield sortie.violation(
            "height limit",
            f"climbs to {top_m:,.0f} m, and the limit is {limit_m:g} m",
            f"Plan it with this limit, altitude and launch point, or {otherwise}.",
            cause=f"climbs to {top_m:,.0f} m above take-off, and the height limit is {limit_m:g} m",
            xy=xy,
            figure=top_m,
            parameter="max_height_m",
        )
    elif (needed_m := sortie.home.clear_m) > limit_m + UNNOTICED_HEIGHT_M:
        yield sortie.violation(
            "return height",
            f"needs a return height of {needed_m:,.0f} m, and the limit is {limit_m:g} m",
            f"Keep it on this side of the high ground, or {otherwise}.",
            cause=f"needs {needed_m:,.0f} m above take-off to clear all on a straight way home, and the height "
            f"limit is {limit_m:g} m",
            figure=needed_m,
            parameter="max_height_m",
        )


def _keeps_range(sortie: CheckedSortie) -> Iterator[Violation]:
    """The route stays within the range from the pilot."""
    range_m, xy = sortie.resource.max_range_m, sortie.flight.xy
    if range_m is None:
        return
    away_m = np.hypot(*(xy - xy[0]).T)
    if away_m.max() > range_m + _UNNOTICED_RANGE_M:
        yield sortie.violation(
            "range",
            f"goes {away_m.max():,.0f} m away, and the range is {range_m:g} m",
            "Plan it with this range and launch point, or raise the range.",
            cause=f"goes {away_m.max():,.0f} m from the launch point, and the range is {range_m:g} m",
            xy=xy[away_m.argmax()],
            figure=away_m.max(),
            parameter="max_range_m",
        )


def _keeps_apart(sortie: CheckedSortie) -> Iterator[Violation]:
    """No other drone comes within the separation. Each other drone counts once, where it is nearest."""
    drone, conflicts = sortie.resource, sortie.context.conflicts
    if conflicts.empty:
        return
    own = conflicts[(conflicts["drone"] == drone.name) & (conflicts["sortie"] == sortie.number)]
    for nearest in own.sort_values("across_m", kind="stable").drop_duplicates("other_drone").itertuples():
        other = sortie.context.plan.by_drone[str(nearest.other_drone)][0].resource
        yield sortie.violation(
            "separation",
            "drones come too near each other",
            "Move their routes and launch points apart, or plan them together for an aircraft, which keeps them apart.",
            cause=f"could collide with drone {nearest.other_drone}: they come within {nearest.across_m:,.0f} m across "
            f"at the same height, and the separation is {max(drone.separation_m, other.separation_m):g} m",
            xy=nearest.geometry.interpolate(0.5, normalized=True).coords[0],
            figure=nearest.across_m,
        )


def _has_way_home(sortie: CheckedSortie) -> Iterator[Violation]:
    """The straight way home keeps out of the zones: from the route's end, and from wherever the aircraft may turn."""
    way = sortie.flight.xy[[-1, 0]]
    if _in_zones(sortie, sortie.flight.line) is not None or clear_air.closed_ground_on(sortie, sortie.flight.xy):
        return
    ends_away = math.dist(*way) >= HOME_M
    if ends_away and (closed := clear_air.closed_ground_on(sortie, way)):
        name, place = closed
        yield sortie.violation(
            "way home",
            f"comes home too near {name}",
            "Draw the line on around it to the launch point, or plan it again.",
            xy=place,
        )
    elif ends_away and (xy := _in_zones(sortie, shapely.linestrings(way))) is not None:
        yield sortie.violation(
            "way home",
            "comes home through a no-fly zone",
            "Draw the line on around the zone to the launch point, or plan it again for an aircraft.",
            cause="ends away from its launch point, and the straight way home enters a no-fly zone or its margin",
            xy=xy,
        )
    elif sortie.lost_link == "return" and sortie.home.crosses_from is not None:
        yield sortie.violation(
            "way home",
            "could turn home through a no-fly zone",
            "Keep it on this side, launch elsewhere, or plan it again. With the radio link ignored, or another action "
            "on a lost link, it does not turn home.",
            cause="turns straight home if it loses its link, and from parts of its route that way crosses a no-fly "
            "zone or a landing place",
            xy=np.array(sortie.home.crosses_from),
        )


def _avoids_zones(sortie: CheckedSortie) -> Iterator[Violation]:
    """The route keeps its margin from the no-fly zones."""
    zones, margin_m = sortie.zones, sortie.resource.no_fly_margin_m
    if zones is not None and (xy := _in_zones(sortie, line := sortie.flight.line)) is not None:
        distance_m = zones.distance(line)
        too_near = f"comes within {distance_m:,.1f} m of a no-fly zone, and the margin is {margin_m:g} m"
        yield sortie.violation(
            "zone",
            "enters a no-fly zone or its margin" if margin_m else "enters a no-fly zone",
            "Move it out, or plan it again with the zones. Those in the paths' field “zones” count too.",
            cause=too_near if distance_m else "enters a no-fly zone",
            xy=xy,
            figure=distance_m,
            parameter="no_fly",
        )


def _in_zones(sortie: CheckedSortie, line: shapely.LineString) -> Floats | None:
    """Return a point of the line that lies in a zone or its margin, or None if there is none."""
    zones = sortie.zones
    if zones is None:
        return None
    shapely.prepare(zones)
    if not zones.dwithin(line, max(sortie.resource.no_fly_margin_m - _UNNOTICED_MARGIN_M, 0)):
        return None
    return np.array(nearest_points(line, zones)[0].coords[0])


def _keeps_ceiling(sortie: CheckedSortie) -> Iterator[Violation]:
    """No point between the waypoints is higher above the ground than the ceiling."""
    drone = sortie.resource
    if drone.ceiling_m is None or drone.is_on_foot:
        return
    *xy, highest_m = sortie.clearances[sortie.clearances[:, 2].argmax()]
    if (over_m := highest_m - drone.ceiling_m) > UNNOTICED_HEIGHT_M:
        lower = f"Give an altitude of at most {math.floor(drone.altitude_m - over_m):,} m"
        if sortie.flight.has_own_heights:
            lower = "Lower its waypoints, give an altitude at which it then follows the ground"
        yield sortie.violation(
            "ceiling",
            f"flies {highest_m:,.1f} m above the ground, and the ceiling is {drone.ceiling_m:g} m",
            f"{lower}, or raise the ceiling if your rules allow that.",
            xy=xy,
            figure=highest_m,
            parameter="altitude_m",
        )


_RULES_FOR_AIRCRAFT = (
    _knows_unit,
    _has_elevation,
    _keeps_off_sea_bed,
    _suits_aircraft,
    _is_one_aircraft,
    _starts_at_launch,
    _keeps_battery,
    _has_light,
    _clears_ground,
    clear_air.clears_cells,
    clear_air.takes_off_in_the_clear,
    clear_air.clears_hazards,
    clear_air.avoids_closed_ground,
    clear_air.keeps_link,
    _keeps_height_limit,
    clear_air.keeps_given_return_height,
    _keeps_range,
    _keeps_apart,
    clear_air.returns_apart,
    _has_way_home,
    clear_air.can_fly_home,
)
_RULES_FOR_ALL = (_avoids_zones, _keeps_ceiling)
