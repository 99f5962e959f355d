"""This module words what a log says of the sensors, and of what their figures rest on."""

from __future__ import annotations

from ..flight.daylight import at_night, seconds_in_dark
from ..flight.plan import Plan
from ..flight.resource import Resource
from ..geo.projection import to_position
from ..landscape.canopy import BUILDING_GAP, SCRUB_GAP, WOODLAND_GAP
from ..landscape.landscape import Landscape
from ..values.cameras import BEST_POD, CYCLES_FOR_HALF, PERSON_M
from ..values.feedback import Feedback
from .pinhole import Frame
from .sweeps import sensor_of

ASSUMPTIONS = (
    f"These PODs rest on assumptions, not on field trials: a person of {PERSON_M:g} m is noticed at best "
    f"{BEST_POD:.0%} of the time, and half as often at {CYCLES_FOR_HALF['thermal']:g} cycles in a thermal picture or "
    f"{CYCLES_FOR_HALF['colour']:g} in a colour one; woodland leaves {WOODLAND_GAP:.0%} of persons in view, scrub "
    f"{SCRUB_GAP:.0%} and buildings {BUILDING_GAP:.0%}."
)
NO_COVER = (
    "Nothing is known of trees on this map, so all ground counts as open, which overrates a search over forest. Use "
    "the scenario's folder, or add a canopy to it."
)
DAYLIGHT = "Daylight is assumed. In the dark a colour camera finds nobody, and teams on foot see less: give the start."
ON_THE_GROUND = (
    "An assignment's planned POD is for a team that spreads its time evenly and takes no rest, with one sweep width on "
    "all ground, at a speed that falls with the slope by Tobler's rule."
)
_POD = "PODs without field trials"
_MOST_LINES = 10


def sensor_lines(drone: Resource) -> list[str]:
    """Return lines with the figures of a drone's camera or of a team on foot. A plain disc has none."""
    sensor = sensor_of(drone)
    if drone.is_on_foot:
        each = f" for each of {drone.searchers} searchers" if (drone.searchers or 1) > 1 else ""
        return [
            f"On foot: a sweep width of {drone.searcher_width_m:g} m{each}, assumed for all ground, taken as a POD of "
            f"{sensor.pod:.0%} per pass over {sensor.swath_m:g} m."
        ]
    if not isinstance(sensor, Frame):
        return []
    pixel_cm = 100 * sensor.altitude_m / sensor.camera.focal_px
    return [
        f"{sensor.camera.name} at {sensor.altitude_m:,.0f} m: a swath of {sensor.swath_m:,.0f} m, at {pixel_cm:.2g} cm "
        "a pixel.",
        f"POD per pass: {sensor.pod:.0%} in the open ({'as given' if sensor.given_pod else 'assumed'}), and "
        f"{sensor.pod * WOODLAND_GAP:.0%} under trees (assumed).",
    ]


def report_sensors(plan: Plan, landscape: Landscape, feedback: Feedback) -> None:
    """Log the figures of a plan's sensors, and what they assume.

    Nothing is said of plain discs, but for the height of one that follows a log.
    """
    drones = dict.fromkeys(flight.resource for flight in plan.flights if flight.area is None)
    followed = dict.fromkeys(each.resource for each in plan.flights if each.sight and each.sight.height_m is not None)
    for drone in list(followed)[:_MOST_LINES]:
        feedback.info(
            f"Drone {drone.name} is scored at its file's heights, mostly {drone.altitude_m:,.0f} m above the ground."
        )
    lines = dict.fromkeys(" ".join(sensor_lines(drone)) for drone in drones if drone.camera is not None)
    for line in list(lines)[:_MOST_LINES]:
        feedback.assume(_POD, line)
    _report_light(plan, feedback)
    _warn_of_unknown_ground(plan, landscape, feedback)
    if not any(drone.frame for drone in drones):
        return
    feedback.assume(_POD, ASSUMPTIONS)
    if landscape.gaps is None:
        feedback.warn(NO_COVER)
    else:
        feedback.assume(_POD, f"The cover comes from {landscape.cover_source}.")


def report_assignments(feedback: Feedback) -> None:
    """Log what the planned POD of an assignment rests on."""
    feedback.assume(_POD, ON_THE_GROUND)


def _report_light(plan: Plan, feedback: Feedback) -> None:
    """Tell where daylight is assumed, and for how long colour cameras and teams on foot are out in the dark."""
    flights = [each for each in plan.flights if each.area is None or (each.area.pod and not each.area.is_reported)]
    minding = [each for each in flights if each.resource.needs_light or _sees_less_at_night(each.resource)]
    if any(each.resource.start is None for each in minding):
        feedback.assume("daylight, since no start is given", DAYLIGHT)
    dark_s = {each: seconds_in_dark(each) for each in minding}
    if flown := {each: seconds for each, seconds in dark_s.items() if each.resource.needs_light and seconds}:
        text = f"A colour camera gets no credit for its {sum(flown.values()) / 60:,.1f} min in the dark."
        if any(each.is_log for each in flown):
            feedback.warn(f"{text} If it was a thermal camera, name that. If it was day, check the log's clock.")
        else:
            feedback.info(text)
    if walked := {each: seconds for each, seconds in dark_s.items() if each.resource.is_on_foot and seconds}:
        width_m = at_night(next(iter(walked)).resource).searcher_width_m
        minutes = sum(walked.values()) / 60
        feedback.info(f"For {minutes:,.0f} min in the dark, teams on foot have a sweep width of {width_m:g} m.")


def _sees_less_at_night(resource: Resource) -> bool:
    return resource.is_on_foot and at_night(resource) is not resource


def _warn_of_unknown_ground(plan: Plan, landscape: Landscape, feedback: Feedback) -> None:
    """Warn of cameras over a gap in the elevation. A log with heights has had its own warning."""
    if (terrain := landscape.terrain) is None:
        return
    flights = [
        each for each in plan.flights if each.resource.frame and not (each.sight and each.sight.height_m is not None)
    ]
    if gaps := [gap for flight in flights if (gap := terrain.void_under(flight.xy))]:
        x, y = gaps[0][0]
        feedback.warn(
            f"The elevation has no height under {sum(length_m for _, length_m in gaps) / 1000:,.2f} km of the paths, "
            f"first at {to_position(x, y, plan.crs)}. The camera counts for nothing there. Give an elevation that "
            "covers the paths."
        )
