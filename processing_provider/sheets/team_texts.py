"""Each of these functions words one block of lines on the sheet of a team on foot or a dog."""

from __future__ import annotations

import math

from ...core.jobs.assignment_sheets import STEEPEST_DEG, AssignmentSheet, Side
from ...core.jobs.tasking import Tasking
from ...core.values.clock_times import clock_text, later
from ...core.values.wind import compass_point
from ..resources import tr
from ..wording import decimal, drone_title, short_decimal, whole_percent
from . import texts
from .page import Block, Head

_MOSTLY = 0.75
_STRAIGHT_M = 15


def title(sheet: AssignmentSheet) -> str:
    return tr("{}, assignment {}").format(sheet.name, sheet.number)


def times(sheet: AssignmentSheet) -> str:
    """Return the times of day at which a team sets out and is due back, or else its hours."""
    task = sheet.assignment
    if task.start is None or task.end is None:
        return tr("{} h").format(short_decimal(task.hours))
    return f"{clock_text(task.start)}–{clock_text(task.end)}"


def size(sheet: AssignmentSheet) -> str:
    """Return the hectares that are to be searched, or a route's kilometres."""
    task = sheet.assignment
    return f"{decimal(task.ground.area / 1e4)} ha" if task.route is None else f"{decimal(task.route.length / 1000)} km"


def head(tasking: Tasking, sheet: AssignmentSheet) -> Head:
    task = sheet.assignment
    return Head(
        title=title(sheet),
        subtitle=texts.subtitle(tasking, task.segment and tr("Segment {}").format(task.segment)),
        times=texts.with_date(times(sheet), task.start),
        radio=texts.radio(task.resource),
        colour=sheet.colour,
    )


def blocks(tasking: Tasking, sheet: AssignmentSheet) -> list[Block]:
    outline = tr("Boundary, clockwise") if sheet.assignment.route is None else tr("Route")
    if sheet.square:
        outline += tr(", in MGRS {}").format(sheet.square)
    report = [
        tr("POD ______ %     Back at ______     Searchers ____"),
        tr("Of 10 such persons here, how many would you have found? Shade on the map what you did not search."),
        tr("Clues: ________________________________________"),
    ]
    return [
        Block("cautions", tr("Warnings"), [f"• {line}" for line in _cautions(tasking, sheet)], is_warning=True),
        Block("facts", tr("Looking for"), texts.person(tasking)),
        Block("launch", tr("Start"), _start(sheet)),
        Block("task", tr("Search"), _task(tasking, sheet)),
        Block("boundary", outline, _boundary(sheet)),
        Block("report", tr("To report"), report, has_blanks=True),
    ]


def _cautions(tasking: Tasking, sheet: AssignmentSheet) -> list[str]:
    task = sheet.assignment
    lines = []
    if not len(task.cells):
        lines.append(tr("None of this ground is both on the map and fit to walk on."))
    if math.isinf(task.walk_in_s):
        lines.append(tr("Water cuts this area off from every road. No way there is known."))
    elif not task.search_s:
        lines.append(tr("The walk there and back leaves no time to search."))
    if not sheet.barred.is_empty:
        lines.append(tr("Keep off the hatched ground: it is water, or steeper than {}°.").format(STEEPEST_DEG))
    if sheet.has_water:
        lines.append(tr("A river or a lake lies in or beside the ground."))
    if not tasking.has_elevation:
        lines.append(tr("The map has no elevation, so steep ground is not known."))
    if task.route is not None:
        lines.append(tr("A mapped trail may be a fence, a railway or a climb. Turn back where it is not safe."))
    if task.route is not None and 0 < task.search_s < task.route_s - 60:
        lines.append(
            tr("The time is enough for only {} of the route.").format(whole_percent(task.search_s / task.route_s))
        )
    if dark_min := round(task.dark_s / 60):
        lines.append(tr("For {} min of the search it is dark. Take lamps.").format(dark_min))
    return lines


def _start(sheet: AssignmentSheet) -> list[str]:
    task, written = sheet.assignment, sheet.start_notations
    if math.isinf(task.walk_in_s):
        return []
    place = tr("Leave the road at {}") if len(task.footing.roads) else tr("The map has no roads. Set out from {}")
    lines = [place.format(written.get("MGRS", "")).strip(), tr("{} (WGS 84)").format(written["Degrees"])]
    if (walk := sheet.walk_in) is not None:
        text = tr("Walk {} m, about {} min, to {}.")
        lines.append(text.format(decimal(round(walk.length, -1), 0), decimal(task.walk_in_s / 60, 0), sheet.entry))
    if sheet.file:
        lines.append(tr("For the GPS: {}").format(sheet.file))
    return lines


def _task(tasking: Tasking, sheet: AssignmentSheet) -> list[str]:
    task = sheet.assignment
    team = task.resource
    hours, minutes = divmod(round(task.search_s / 60), 60)
    lines = [tr("{} in {}.").format(size(sheet), f"{hours} h {minutes:02} min" if minutes else f"{hours} h")]
    if task.search_s:
        spacing, pace = decimal(task.spacing_m, 0), decimal(3.6 * task.search_speed_mps)
        if (team.searchers or 1) > 1:
            lines.append(tr("{} abreast, {} m apart, at about {} km/h.").format(team.searchers, spacing, pace))
        elif task.route is None:
            lines.append(tr("Passes {} m apart, at about {} km/h.").format(spacing, pace))
        text = tr("Planned POD {}, if the sweep width is {} m.")
        lines.append(text.format(whole_percent(min(task.planned_pod, 0.99)), decimal(team.searcher_width_m, 0)))
    if task.end is not None:
        lines.append(tr("Be back at a road by {}.").format(clock_text(task.end)))
    if back_min := math.ceil(task.walk_back_s / 60):
        lines.append(tr("The farthest part is {} min from a road.").format(back_min))
        if task.end is not None and 2 * back_min < 60 * task.hours:
            lines[-1] += " " + tr("Turn back there at {}.").format(clock_text(later(task.end, -60 * back_min)))
        elif 2 * back_min >= 60 * task.hours:
            lines[-1] += " " + tr("That is too far: turn back at half time.")
    lines.append(sheet.describe_sun())
    if winds := [each.describe_wind() for each in tasking.conditions_of_the_day if each.wind_mps]:
        lines.append(tr("Expect {}.").format(winds[0]))
    if overhead := tasking.drones_over(sheet):
        lines.append(tr("Overhead at times: {}.").format(", ".join(map(drone_title, overhead))))
    return list(filter(None, lines))


def _boundary(sheet: AssignmentSheet) -> list[str]:
    lines = [
        f"{side.corner}  {side.reference.removeprefix(sheet.square).strip()}: {_way(side)}" for side in sheet.sides
    ]
    if sheet.has_holes:
        lines.append(tr("Leave out the islands that the map outlines inside."))
    return lines


def _way(side: Side) -> str:
    """Return how to get from a corner to the next."""
    length = decimal(round(side.length_m, -1), 0)
    if not side.length_m:
        return tr("the end")
    if not side.guide and side.off_straight_m < _STRAIGHT_M:
        return tr("{} m straight, grid {}°").format(length, f"{round(side.bearing_deg) % 360:03}")
    if not side.guide:
        return tr("{} m {}, as drawn").format(length, compass_point(side.bearing_deg))
    guides = {"road": tr("the road"), "linear": tr("the trail"), "drainage": tr("the stream"), "water": tr("the river")}
    text = tr("{} m {}, along {}") if side.share >= _MOSTLY else tr("{} m {}, partly along {}")
    return text.format(length, compass_point(side.bearing_deg), side.name or guides[side.guide])
