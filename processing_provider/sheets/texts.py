"""Each of these functions words one block of lines on the sheets."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.core import QgsCoordinateReferenceSystem
from qgis.PyQt.QtCore import QDateTime

from ...core import Resource, Scenario
from ...core.jobs.live_tasking import SortieSheet, Tasking, describe_sensor
from ...core.values.clock_times import clock_text, describe_moment, zone_name
from ...core.values.labels import aircraft_label, format_label, subject_label
from ...core.values.product import NAME, PLANNING_AID, VERSION
from ..resources import tr
from ..wording import decimal, drone_title, percent, whole_percent

_MOST_HAZARDS = 8


def titles(title: str, tasking: Tasking) -> tuple[str, str, str]:
    """Return a sheet's title, the line that names the incident, the period and the plan, and the day's conditions."""
    parts = [tasking.incident, tr("Period {}").format(tasking.period), tr("Plan: {}").format(tasking.name)]
    return title, "  ·  ".join(filter(None, parts)), "\n".join([_wind(tasking), *_times(tasking)])


def _times(tasking: Tasking) -> list[str]:
    plan = tasking.plan
    return [] if plan.start is None else [tr("Start at {}").format(describe_moment(plan.start)), plan.describe_sun()]


def _wind(tasking: Tasking) -> str:
    if not tasking.conditions:
        return tr("For still air: no wind is counted")
    return tr("For {}").format(tr(" or ").join(each.describe_wind() for each in tasking.conditions))


def credit(tasking: Tasking) -> str:
    scenario = tasking.scenario
    own = "" if scenario.origin.attribution else tr("from your own layers")
    sources = "; ".join(filter(None, [own, scenario.credit]))
    crs = QgsCoordinateReferenceSystem(scenario.crs).description() or scenario.crs[:60]
    now = QDateTime.currentDateTime().toString("yyyy-MM-dd HH:mm t")
    data = tr("Grid: {}, in metres. Map data {}. Date of the data: {}.").format(
        crs, sources.rstrip("."), scenario.origin.data_date or tr("not recorded")
    )
    return f"{data}\n{PLANNING_AID} " + tr("Made with {} {} on {}.").format(NAME, VERSION, now)


def search(tasking: Tasking, in_short: bool = False) -> list[str]:
    """Return the lines on who is missing, what is known, and what was searched before."""
    scenario = tasking.scenario
    case = scenario.case
    ipp = tasking.ipp_text + tr(" (assumed)") if scenario.ipp_is_assumed else tasking.ipp_text
    lines = [_subject(tasking, in_short), tr("IPP: {}").format(ipp)]
    if (seen := case.last_seen) is not None:
        seen = seen.astimezone((tasking.plan.start or seen).tzinfo)
        lines.append(tr("Last seen at {} ({})").format(describe_moment(seen), zone_name(seen)))
    elif case.hours_missing is not None:
        lines.append(tr("Missing for {} h").format(decimal(case.hours_missing)))
    if case.direction_deg is not None:
        lines.append(tr("Direction of travel: {}° from true north").format(decimal(case.direction_deg, 0)))
    for each, share in zip(case.hypotheses, case.shares, strict=True):
        text = tr("Clue: {}, chance {}%") if each.is_clue else tr("Hypothesis: {}, chance {}%")
        place = " at ".join(filter(None, [each.name, str(each.position)]))
        if each.radius_m:
            place = tr("{}, within {} m").format(place, decimal(each.radius_m, 0))
        lines.append(text.format(place, decimal(100 * share, 0)))
    return [*lines, *_earlier_searches(scenario, in_short)]


def _subject(tasking: Tasking, in_short: bool) -> str:
    profile = tasking.scenario.profile
    if profile is None:
        return tr("Subject: not recorded with the map")
    subject, comma, rest = profile.name.partition(",")
    line = tr("Subject: {}").format(tr(subject_label(subject)) + comma + rest)
    return line if in_short else f"{line}. {tasking.profile_limits}"


def _earlier_searches(scenario: Scenario, in_short: bool) -> list[str]:
    searches = scenario.origin.searches
    if not searches:
        return [tr("Earlier searches: none")]
    length_km = sum(each.length_km for each in searches)
    lines = [tr("Searched before (grey): {} km, POS {}").format(decimal(length_km), percent(scenario.origin.success))]
    if not in_short:
        text = tr("Period {}: {} km at an assumed POD of {}% per pass")
        lines += [
            text.format(number, decimal(each.length_km), decimal(100 * each.pod, 0))
            for number, each in enumerate(searches, start=1)
        ]
    return lines


def plan(tasking: Tasking) -> list[str]:
    score = tasking.score
    lines = [tr("Chance of finding (POS): {}").format(percent(score.probability))]
    lines += dict.fromkeys(_sensor(flight.resource) for flight in score.plan.flights)
    lines += [f"{drone_title(each.name)}: {line}" for each in tasking.sorties for line in _in_the_dark(each)]
    if tasking.has_elevation:
        lines.append(_radio(tasking.hidden_share))
    if not all(each.is_on_foot for each in tasking.sorties):
        lines.append(tr("Set the return height and the limit on each aircraft, above take-off."))
    if tasking.plan.zones is not None and not any(each.crosses_zone for each in tasking.sorties):
        lines.append(tr("No straight way home crosses a no-fly zone."))
    if score.battery_left is not None:
        lines.append(tr("The table has the battery that is left at landing."))
    return [*lines, _clock(tasking)]


def cautions(tasking: Tasking, sorties: Sequence[SortieSheet]) -> list[str]:
    """Return what the pilots of these sorties must know before they take off."""
    concerned_by_caution = {
        tr("{}: on a low battery or when called home, its straight way can cross a no-fly zone or a landing place."): [
            each for each in sorties if each.crosses_zone and not each.broken_rules & {"way home", "zone"}
        ],
        tr("{}: at its return height it comes home far above the ground. Check that your rules allow that."): [
            each for each in sorties if each.returns_above_ceiling
        ],
    }
    lines = [
        text.format(", ".join(dict.fromkeys(drone_title(each.name) for each in concerned)))
        for text, concerned in concerned_by_caution.items()
        if concerned
    ]
    lines = [*_violations(tasking, sorties), *lines]
    if tasking.notes:
        lines.append(tr("The plan: {}").format("; ".join(tasking.notes)))
    if len(sorties) == len(tasking.sorties):
        lines += tasking.other_warnings
    elif tasking.other_warnings:
        lines.append(tr("See the overview's warnings too."))
    return [f"• {line}" for line in lines]


def _violations(tasking: Tasking, sorties: Sequence[SortieSheet]) -> list[str]:
    """Return the rules that these sorties break. A conflict concerns the other drone as well."""
    lines = tasking.broken_rules(sorties)
    if pairs := tasking.colliding_pairs(sorties):
        lines.append(tr("Drones {} could collide where the map is pink.").format(pairs))
    return [tr("NOT SAFE TO FLY. {}").format(line) for line in lines]


def file(tasking: Tasking, sortie: SortieSheet) -> list[str]:
    settings = tasking.settings
    names = sortie.briefing.files
    if settings is None or tasking.folder is None or not names:
        return [tr("None was made with this sheet.")]
    lines = [
        ", ".join(names),
        tr("For {}; in the folder {}").format(tr(format_label(settings.format)), tasking.folder.name),
    ]
    return [*lines, tr("Review it in the flight app: it has not been flown.")]


def hazards(tasking: Tasking, sorties: Sequence[SortieSheet]) -> list[str]:
    """Return the lines on the hazards that these sorties pass over, and on those that nobody knows."""
    if all(each.is_on_foot for each in sorties):
        return []
    passed, opened, are_known = tasking.hazards_of(sorties)
    lines = []
    if passed:
        listed = "; ".join(passed[:_MOST_HAZARDS])
        more = len(passed) - _MOST_HAZARDS
        lines.append(tr("On the route: {}.").format(tr("{}; and {} more").format(listed, more) if more > 0 else listed))
    if opened:
        lines.append(tr("Opened, and so not avoided: {}.").format("; ".join(opened)))
    if are_known:
        lines += [] if passed else [tr("No known hazard is on the route.")]
    elif tasking.no_other_hazards:
        lines.append(tr("The map does not tell all hazards here. The planner stated that there are no others."))
    else:
        return [*lines, tr("It is not known what wires, masts and landing places there are.")]
    return [*lines, tr("Wires that nobody mapped are not known: look for them.")]


def launch(sortie: SortieSheet) -> list[str]:
    names = {"Degrees": tr("Degrees"), "Degrees and minutes": tr("Minutes")}
    lines = [f"{names.get(name, name)}: {text}" for name, text in sortie.launch_notations.items()]
    if sortie.home.ground_m is None:
        return [*lines, tr("Datum: WGS 84")]
    return [*lines, tr("Datum: WGS 84; ground at {} m above sea level").format(decimal(sortie.home.ground_m, 0))]


def heights(tasking: Tasking, sortie: SortieSheet) -> list[str]:
    lines = [
        tr("Flies {} m above the ground").format(decimal(sortie.flight.resource.altitude_m, 0)),
        tr("Highest waypoint: {} m above take-off").format(decimal(sortie.home.top_m, 0)),
        tr("Set the return height to {} m above take-off").format(sortie.briefing.return_height_m),
        tr("Set the height limit to {} m").format(f"{sortie.briefing.height_limit_m:.0f}"),
    ]
    if not tasking.has_elevation:
        lines.append(tr("There is no elevation: these are for level ground."))
    return lines


def flight(tasking: Tasking, sortie: SortieSheet) -> list[str]:
    flown = sortie.flown
    drone = flown.resource
    figures = tr("{} km at {} m/s").format(decimal(flown.length_m / 1000), decimal(drone.speed_mps))
    lines = [
        f"{tr(aircraft_label(str(drone.aircraft)))}: {figures}" if drone.aircraft else figures,
        tr("Take-off at minute {}; minutes of flight: {}").format(
            decimal(flown.start_s / 60), decimal(flown.duration_s / 60)
        ),
        *_if_timed(tr("In the air: {}"), sortie),
    ]
    if (left := sortie.briefing.battery_left) is not None:
        text = tr("Battery left at landing: {}; the reserve is {}%")
        lines.append(text.format(whole_percent(left), decimal(drone.reserve_percent, 0)))
    lines.append(_sensor(sortie.flight.resource))
    if drone.needs_light:
        lines.append(tr("This camera finds nobody after dusk."))
    if tasking.has_elevation:
        lines.append(_radio(sortie.hidden_share))
    if drone.is_aircraft:
        lines.append(_lost_link(tasking, sortie))
    return [*lines, _clock(tasking)]


def walk(sortie: SortieSheet) -> list[str]:
    """Return the lines on a sortie of a team on foot."""
    walked = sortie.flight
    return [
        tr("{} km at {} m/s").format(decimal(walked.length_m / 1000), decimal(walked.resource.speed_mps)),
        tr("Sets out at minute {}; minutes of walking: {}").format(
            decimal(walked.start_s / 60), decimal(walked.duration_s / 60)
        ),
        *_if_timed(tr("On the way: {}"), sortie),
        _sensor(walked.resource),
        *_in_the_dark(sortie),
        tr("The time is length / speed, without slopes, undergrowth and rests."),
    ]


def _in_the_dark(sortie: SortieSheet) -> list[str]:
    """Return a line with the night's sweep width, if a team on foot is out after dusk."""
    dark_min, width_m = sortie.in_the_dark if sortie.is_on_foot else (0.0, 0.0)
    text = tr("For {} min it is dark, and the sweep width is {} m.")
    return [text.format(decimal(dark_min, 0), decimal(width_m, 0))] if round(dark_min) else []


def _if_timed(pattern: str, sortie: SortieSheet) -> list[str]:
    """Return a line with a sortie's times of day, unless its plan has no start."""
    return [pattern.format(times)] if (times := clock_times(sortie)) else []


def clock_times(sortie: SortieSheet) -> str:
    """Return the times of day at which a sortie begins and ends."""
    return "–".join(clock_text(each) for each in (sortie.briefing.take_off, sortie.briefing.landing) if each)


def _sensor(drone: Resource) -> str:
    figures, swath_m = describe_sensor(drone)
    if figures:
        return figures
    text = tr("No camera is named: a view of {}° at {} m, a swath of {} m, and everyone in view counts as found.")
    return text.format(*(decimal(value, 0) for value in (drone.fov_deg, drone.altitude_m, swath_m)))


def _radio(share: float) -> str:
    if not share:
        return tr("In sight of the launch point throughout, by the elevation alone.")
    return tr("Out of sight (violet): {}% of the length, by the elevation alone.").format(decimal(100 * share))


def _lost_link(tasking: Tasking, sortie: SortieSheet) -> str:
    """Return what the aircraft does on a lost link if its file says so, and else what the pilot must set."""
    if tasking.settings is not None and tasking.settings.limits.holds_lost_link:
        actions = {"return": tr("returns"), "hover": tr("hovers"), "land": tr("lands"), "continue": tr("flies on")}
        return tr("On a lost link, the aircraft {}.").format(actions[sortie.lost_link])
    actions = {"return": tr("return"), "hover": tr("hover"), "land": tr("land"), "continue": tr("fly on")}
    return tr("On a lost link: set the aircraft to {}.").format(actions[sortie.lost_link])


def _clock(tasking: Tasking) -> str:
    """Return what the times rest on."""
    if all(each.flown.resource.aircraft is None for each in tasking.sorties):
        return tr("Times are length / speed, without take-off, climbs and landing.")
    text = tr("Minutes run from take-off to landing")
    if not tasking.has_elevation:
        text += tr(", over level ground at sea level")
    return text + tr(
        ". Only the reserve stands for gusts and cold. The model was checked against a simulator and never flown."
    )
