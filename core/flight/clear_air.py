"""These rules of safe flight keep a sortie clear of hazards, in radio contact, and able to come home."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import shapely
from shapely.ops import nearest_points

from ..geo.arrays import Floats, distances_along, runs_of
from ..geo.lines import points_at
from ..landscape.obstacles import ABOVE_M, ACROSS_M, obstacles_in
from ..values.limits import USUAL_HEIGHT_TOLERANCE_M
from .checking import UNNOTICED_HEIGHT_M, UNNOTICED_S, CheckedSortie
from .layers.recorded_sights import LOWEST_FLOWN_M
from .violations import Violation


def clears_cells(sortie: CheckedSortie) -> Iterator[Violation]:
    """The route clears the own value of the cell that it is over, which at a cliff is far above the ground between."""
    ground_m, cells_m = sortie.ground_and_cells_m
    heights_m = sortie.samples[:, 2] + sortie.take_off_m
    needed_m = np.full(len(heights_m), sortie.resource.clearance.over_cells_m)
    if sortie.flight.has_own_heights:
        if np.nanmin(heights_m - ground_m, initial=np.inf) < LOWEST_FLOWN_M:
            return
        needed_m = np.minimum(needed_m, np.maximum(heights_m - ground_m - USUAL_HEIGHT_TOLERANCE_M, 0))
    lack_m = np.nan_to_num(cells_m + needed_m - heights_m)
    worst = int(lack_m.argmax())
    if lack_m[worst] > UNNOTICED_HEIGHT_M:
        least_m = cells_m[worst] + needed_m[worst] - ground_m[worst]
        yield sortie.violation(
            "ground",
            "comes too near a steep slope",
            _how_to_clear(sortie, "the slope"),
            cause=f"passes a slope so steep that it needs {least_m:,.0f} m above the ground to clear the elevation's "
            f"own cell by {needed_m[worst]:.0f} m",
            xy=sortie.samples[worst, :2],
            figure=least_m,
        )


def takes_off_in_the_clear(sortie: CheckedSortie) -> Iterator[Violation]:
    """The take-off and the landing are away from hazards. A peak is none for a pilot who stands on it."""
    obstacles = obstacles_in(sortie.context.landscape)
    if obstacles is not None and (row := obstacles.highest_at(sortie.flight.xy[0], with_peaks=False)) is not None:
        yield sortie.violation(
            "hazard",
            f"takes off within {ACROSS_M:g} m of {obstacles.in_words(row)}",
            "Launch elsewhere.",
            xy=sortie.flight.xy[0],
            parameter="launch",
        )


def clears_hazards(sortie: CheckedSortie) -> Iterator[Violation]:
    """The route stays above the hazards beside it. Each stretch on which it does not counts once, where it is worst."""
    obstacles = obstacles_in(sortie.context.landscape)
    if obstacles is None:
        return
    xy = sortie.samples[:, :2]
    floors_m = obstacles.floors_at(xy)
    lack_m = floors_m - sortie.samples[:, 2] - sortie.take_off_m
    for first, beyond in runs_of(lack_m > UNNOTICED_HEIGHT_M):
        worst = first + int(lack_m[first:beyond].argmax())
        row = obstacles.highest_at(xy[worst])
        name = "a hazard" if row is None else obstacles.in_words(row)
        least_m = floors_m[worst] - sortie.ground_and_cells_m[0][worst]
        yield sortie.violation(
            "hazard",
            f"comes too near {name}",
            _how_to_clear(sortie, "it"),
            cause=f"comes within {ACROSS_M:g} m of {name}, where it needs {least_m:,.0f} m above the ground to stay "
            f"{ABOVE_M:g} m over it",
            xy=xy[worst],
            figure=least_m,
        )


def _how_to_clear(sortie: CheckedSortie, what: str) -> str:
    """Return the fix for a place that the sortie does not climb over, with the reason why it does not."""
    drone = sortie.resource
    if sortie.flight.has_own_heights:
        return f"Raise its waypoints, give an altitude from which it then climbs where it may, or go around {what}."
    limits = f"the ceiling of {drone.ceiling_m:g} m"
    if drone.height_limit_m is not None:
        limits += f" and the height limit of {drone.height_limit_m:g} m"
    return f"There is no room for that under {limits}. Go around {what}, or plan it again."


def avoids_closed_ground(sortie: CheckedSortie) -> Iterator[Violation]:
    """The route keeps away from landing places, and from hazards whose tops are not known."""
    if closed := closed_ground_on(sortie, sortie.flight.xy):
        name, xy = closed
        yield sortie.violation(
            "hazard",
            f"comes too near {name}",
            "Go around it, or open it in the hazards if you may fly there.",
            cause=f"comes too near {name}, which is closed at all heights",
            xy=xy,
        )


def closed_ground_on(sortie: CheckedSortie, xy: Floats) -> tuple[str, Floats] | None:
    """Return the name of a hazard that closes ground on a line, and a point of the line there, or else None."""
    obstacles = obstacles_in(sortie.context.landscape)
    if obstacles is None:
        return None
    line = shapely.linestrings(xy)
    touching = np.flatnonzero(shapely.intersects(obstacles.closed, line))
    if not len(touching):
        return None
    point, _ = nearest_points(line, obstacles.closed[touching[0]])
    return obstacles.in_words(obstacles.closed_owners[touching[0]]), np.array(point.coords[0])


def keeps_link(sortie: CheckedSortie) -> Iterator[Violation]:
    """The route stays in sight of the launch point, unless the aircraft carries on without its link."""
    if sortie.lost_link == "continue" or sortie.void is not None:
        return
    if (lost := sortie.context.lost_links.get(sortie.index)) is not None:
        xy = sortie.flight.xy
        yield sortie.violation(
            "link",
            f"loses its link after {lost.along_m / 1000:,.2f} km",
            "Keep it in sight, launch from a place with a better view, or plan it again. With a relay or a mobile "
            "network, set the radio link to ignore.",
            cause=f"loses its link after {lost.along_m / 1000:,.2f} km, which ends it: the terrain hides it from the "
            f"launch point for {lost.length_m:,.0f} m",
            xy=points_at(xy, distances_along(xy), np.array([lost.along_m]))[0],
            figure=lost.length_m,
            parameter="link",
        )


def keeps_given_return_height(sortie: CheckedSortie) -> Iterator[Violation]:
    """The return height that a pilot was given still clears the ground and the hazards."""
    given_m = sortie.flight.return_height_m
    if given_m is None or sortie.void is not None:
        return
    if (needed_m := sortie.home.clear_m) > given_m + USUAL_HEIGHT_TOLERANCE_M:
        yield sortie.violation(
            "return height",
            f"needs a return height of {needed_m:,.0f} m, and was given {given_m:,.0f} m",
            "Tell the pilot, and correct its field return_height_m. Or mark it as planned, and export it again.",
            figure=needed_m,
        )


def returns_apart(sortie: CheckedSortie) -> Iterator[Violation]:
    """A new sortie comes home at another height than those that were handed out before it, and fly at its time.

    One that is under way may be late, so it counts for each other drone's next sortie too.
    """
    flight, plan = sortie.flight, sortie.context.plan
    if flight.return_height_m is not None:
        return
    is_next = all(each.has_begun for each in plan.by_drone[sortie.resource.name][: sortie.number - 1])
    for other in plan.of_aircraft().flights:
        if other.return_height_m is None or other.is_over or other.resource.name == sortie.resource.name:
            continue
        is_beside = flight.start_s < other.end_s and other.start_s < flight.end_s
        home, other_home = sortie.home, sortie.context.returns[other]
        apart_m = abs((home.ground_m or 0) + home.return_m - (other_home.ground_m or 0) - other_home.return_m)
        needed_m = max(sortie.resource.vertical_separation_m, other.resource.vertical_separation_m)
        if (is_beside or (is_next and other.has_begun)) and apart_m < needed_m - UNNOTICED_HEIGHT_M:
            yield sortie.violation(
                "separation",
                "comes home at the height of another drone",
                "Raise the height limit, or plan again once that drone is marked as landed.",
                cause=f"would come home within {apart_m:,.0f} m of the return height that drone "
                f"{other.resource.name} was given, and the vertical separation is {needed_m:g} m",
                figure=apart_m,
                parameter="max_height_m",
            )
            return


def can_fly_home(sortie: CheckedSortie) -> Iterator[Violation]:
    """From every point of a route that fits its battery, the autopilot's way home fits what is left of that."""
    if sortie.flight.spent_s > sortie.resource.battery_s + UNNOTICED_S or sortie.void is not None:
        return
    home = sortie.home
    if home.overrun_s > UNNOTICED_S:
        yield sortie.violation(
            "battery",
            "has too little battery left for a way home",
            "Shorten it, raise the reserve, or plan it again.",
            cause=f"could not come home at its return height of {home.return_m:,.0f} m: that takes "
            f"{home.overrun_s / 60:,.1f} minutes more than its battery can spare by then",
            xy=np.array(home.latest_from),
            figure=home.overrun_s / 60,
        )
