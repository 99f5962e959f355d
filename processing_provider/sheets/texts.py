"""Each of these functions words a head or a block of lines on the overview or on a sortie's sheet."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from datetime import datetime

from qgis.core import QgsCoordinateReferenceSystem
from qgis.PyQt.QtCore import QDateTime

from ...core import Resource, Scenario
from ...core.jobs.tasking import SortieSheet, Tasking, describe_sensor
from ...core.values.clock_times import clock_text, describe_moment, later, zone_name
from ...core.values.labels import aircraft_label, format_label, subject_label
from ...core.values.product import NAME, PLANNING_AID, VERSION
from ...core.values.sortie_states import TASKED, UNDER_WAY, sortie_title
from ..resources import tr
from ..wording import decimal, drone_title, percent, short_decimal, whole_percent
from .page import Block, Head

_MOST_HAZARDS = 8
_MOST_CLUES = 3
_SHORT_DESCRIPTION = 420
_BLANK = "________"


def overview_head(tasking: Tasking) -> Head:
    starts = [each for each in (tasking.plan.start, *(each.assignment.start for each in tasking.teams)) if each]
    return Head(
        title=tr("Tasking: overview"),
        subtitle=subtitle(tasking),
        times=tr("Start at {}").format(describe_moment(min(starts))) if starts else "",
    )


def overview_blocks(tasking: Tasking) -> list[Block]:
    return [
        Block("cautions", tr("Warnings"), _cautions_of_all(tasking), is_warning=True),
        Block("facts", tr("The search"), [*_description(tasking), *_search(tasking)]),
        Block("day", tr("The day"), _day(tasking)),
        Block("hazards", tr("Hazards"), _hazards(tasking, tasking.sorties)),
        Block("plan", tr("The plan"), _plan(tasking)),
        Block("basis", tr("What the figures rest on"), _basis(tasking), is_small_print=True),
    ]


def sortie_head(tasking: Tasking, sortie: SortieSheet) -> Head:
    return Head(
        title=tr("{}, sortie {}").format(drone_title(sortie.name), sortie.number),
        subtitle=subtitle(tasking),
        times=with_date(times(sortie), sortie.briefing.take_off),
        radio=radio(sortie.flight.resource),
        colour=sortie.colour,
    )


def sortie_blocks(tasking: Tasking, sortie: SortieSheet) -> list[Block]:
    if sortie.is_on_foot:
        own = [
            Block("launch", tr("Starting point"), [*_launch(sortie), *_files(sortie)]),
            Block("flight", tr("On foot"), _walk(sortie)),
            Block("day", tr("The day"), list(filter(None, [tasking.plan.describe_sun()]))),
        ]
        report = tr("POD ______ %     Back at ______     Searchers ____")
    else:
        own = [
            Block("settings", tr("Set before take-off"), _settings(tasking, sortie)),
            Block("launch", tr("Launch point"), _launch(sortie)),
            Block("flight", tr("Flight"), _flight(tasking, sortie)),
            Block("day", tr("Wind and light"), _day(tasking)),
            Block("hazards", tr("Hazards"), _hazards(tasking, [sortie])),
        ]
        report = tr("Off ______  Down ______  Battery ____ %  Flown ____ %")
    return [
        Block("cautions", tr("Warnings"), _cautions_of(tasking, sortie), is_warning=True),
        Block("facts", tr("Looking for"), person(tasking)),
        *own,
        Block("report", tr("To report"), [report], has_blanks=True),
    ]


def subtitle(tasking: Tasking, last: str | None = None) -> str:
    """Return the line that names the incident, the period, and the plan or what stands `last` in its place."""
    last = last or (tasking.name and tr("Plan: {}").format(tasking.name))
    return "  ·  ".join(filter(None, [tasking.incident, tr("Period {}").format(tasking.period), last]))


def with_date(times: str, start: datetime | None) -> str:
    return times if start is None else tr("{} on {}").format(times, f"{later(start, 29):%Y-%m-%d}")


def radio(resource: Resource) -> str:
    """Return the call sign and the channel, with a blank to write on for one that is not known."""
    return tr("Call sign {}  ·  Channel {}").format(resource.call_sign or _BLANK, resource.radio_channel or _BLANK)


def _day(tasking: Tasking) -> list[str]:
    winds = tr(" or ").join(each.describe_wind() for each in tasking.conditions)
    sun = tasking.plan.describe_sun() or next((each.describe_sun() for each in tasking.teams), "")
    return list(filter(None, [winds and tr("For {}").format(winds), sun]))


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


def person(tasking: Tasking) -> list[str]:
    """Return what a searcher must know of the person: the description, when and where last seen, and the last clues."""
    scenario = tasking.scenario
    lines = [*(_description(tasking) or [_subject(scenario)]), *_time_missing(tasking)]
    if clues := [each.name or str(each.position) for each in scenario.case.hypotheses if each.is_clue]:
        lines.append(tr("Clues: {}").format("; ".join(clues[-_MOST_CLUES:]) + ("; …" if clues[_MOST_CLUES:] else "")))
    return lines


def _description(tasking: Tasking) -> list[str]:
    """Return the description as one paragraph, or the beginning of a long one."""
    text = "; ".join(line.strip() for line in tasking.description.splitlines() if line.strip()).replace(".; ", ". ")
    if len(text) > _SHORT_DESCRIPTION:
        text = textwrap.wrap(text, _SHORT_DESCRIPTION - 40)[0] + tr(" … (in full at the end)")
    return [text] if text else []


def whole_description(tasking: Tasking) -> Block:
    """Return the block for a description that is too long for the head of the column, and else an empty one."""
    is_cut = any(line.endswith(tr(" … (in full at the end)")) for line in _description(tasking))
    return Block("description", tr("The description in full"), [tasking.description] if is_cut else [])


def _time_missing(tasking: Tasking) -> list[str]:
    case = tasking.scenario.case
    if (seen := case.last_seen) is not None:
        seen = seen.astimezone((tasking.plan.start or seen).tzinfo)
        return [tr("Last seen at {} ({})").format(describe_moment(seen), zone_name(seen))]
    return [] if case.hours_missing is None else [tr("Missing for {} h").format(short_decimal(case.hours_missing))]


def _search(tasking: Tasking) -> list[str]:
    """Return the lines on who is missing, what is known, and what was searched before."""
    scenario = tasking.scenario
    case = scenario.case
    ipp = tasking.ipp_text + tr(" (assumed)") if scenario.ipp_is_assumed else tasking.ipp_text
    lines = [
        ". ".join(filter(None, [_subject(scenario), tasking.profile_limits])),
        tr("IPP: {}").format(ipp),
        *_time_missing(tasking),
    ]
    if case.direction_deg is not None:
        lines.append(tr("Direction of travel: {}° from true north").format(decimal(case.direction_deg, 0)))
    for each, share in zip(case.hypotheses, case.shares, strict=True):
        text = tr("Clue: {}, chance {}%") if each.is_clue else tr("Hypothesis: {}, chance {}%")
        place = " at ".join(filter(None, [each.name, str(each.position)]))
        if each.radius_m:
            place = tr("{}, within {} m").format(place, decimal(each.radius_m, 0))
        lines.append(text.format(place, decimal(100 * share, 0)))
    return [*lines, *_earlier_searches(scenario)]


def _subject(scenario: Scenario) -> str:
    if scenario.profile is None:
        return tr("Subject: not recorded with the map")
    subject, comma, rest = scenario.profile.name.partition(",")
    return tr("Subject: {}").format(tr(subject_label(subject)) + comma + rest)


def _earlier_searches(scenario: Scenario) -> list[str]:
    searches = scenario.origin.searches
    if not searches:
        return [tr("Earlier searches: none")]
    length_km = sum(each.length_km for each in searches)
    return [tr("Searched before (grey): {} km, POS {}").format(decimal(length_km), percent(scenario.origin.success))]


def _plan(tasking: Tasking) -> list[str]:
    lines = [tr("Chance of finding (POS): {}").format(percent(tasking.probability))]
    if tasking.begun:
        lines.append(tr("Under way or over, and so without a sheet: {}").format(tasking.begun))
    for state, text in {UNDER_WAY: tr("Still in the air or in the field: {}"), TASKED: tr("Still tasked: {}")}.items():
        if titles := [sortie_title(*task) for task, own in tasking.still_out.items() if own == state]:
            lines.append(text.format("; ".join(titles)))
    lines += [f"{drone_title(each.name)}: {line}" for each in tasking.sorties for line in _in_the_dark(each)]
    if tasking.plan.zones is not None and tasking.sorties and not any(each.crosses_zone for each in tasking.sorties):
        lines.append(tr("No straight way home crosses a no-fly zone."))
    return lines


def _basis(tasking: Tasking) -> list[str]:
    """Return the assumptions, which the overview alone tells."""
    lines = list(dict.fromkeys(map(_sensor, tasking.plan.drones)))
    if tasking.sorties:
        lines += [_radio_link(tasking.hidden_share) if tasking.has_elevation else "", _clock(tasking)]
    if tasking.teams:
        lines.append(tr("A team's POD rests on an assumed sweep width, and on its pace over the slopes without rests."))
    if any(each.written and each.written.settings.limits.is_for_aircraft for each in tasking.sorties):
        lines.append(tr("The mission files have not been flown."))
    return list(filter(None, lines))


def _cautions_of_all(tasking: Tasking) -> list[str]:
    lines = [*_unsafe(tasking, tasking.broken_rules, tasking.sorties), *_ways_home(tasking, tasking.sorties)]
    text = tr("WITHDRAWN from {}: {}. Take those files and sheets back from the pilots.")
    lines += [text.format(folder, "; ".join(titles)) for folder, titles in tasking.withdrawn.items()]
    if tasking.failed:
        lines.append(tr("Failed, and out of service: {}.").format(", ".join(map(drone_title, tasking.failed))))
    if tasking.notes:
        lines.append(tr("The plan: {}").format("; ".join(tasking.notes)))
    return [f"• {line}" for line in (*lines, *tasking.other_warnings)]


def _cautions_of(tasking: Tasking, sortie: SortieSheet) -> list[str]:
    """Return all that a sortie's pilot must know before take-off, and nothing of the others."""
    unsafe = _unsafe(tasking, [each.message for each in tasking.violations_of(sortie)], [sortie])
    others = [text if text[0].isupper() else tr("The plan: {}").format(text) for text in tasking.warnings_of(sortie)]
    return [f"• {line}" for line in (*unsafe, *_ways_home(tasking, [sortie]), *others)]


def _unsafe(tasking: Tasking, messages: list[str], sorties: Sequence[SortieSheet]) -> list[str]:
    """Return the rules that these sorties break. A conflict concerns the other drone as well."""
    if pairs := tasking.colliding_pairs(sorties):
        messages = [*messages, tr("Drones {} could collide where the map is pink.").format(pairs)]
    return [tr("NOT SAFE TO FLY. {}").format(line) for line in messages]


def _ways_home(tasking: Tasking, sorties: Sequence[SortieSheet]) -> list[str]:
    def is_told(sortie: SortieSheet) -> bool:
        return any(each.rule in ("way home", "zone") for each in tasking.violations_of(sortie))

    concerned_by_caution = {
        tr("{}: on a low battery or when called home, its straight way can cross a no-fly zone or a landing place."): [
            each for each in sorties if each.crosses_zone and not is_told(each)
        ],
        tr("{}: at its return height it comes home far above the ground. Check that your rules allow that."): [
            each for each in sorties if each.returns_above_ceiling
        ],
    }
    return [
        text.format(", ".join(dict.fromkeys(drone_title(each.name) for each in concerned)))
        for text, concerned in concerned_by_caution.items()
        if concerned
    ]


def _files(sortie: SortieSheet) -> list[str]:
    if sortie.written is None:
        return []
    text = tr("Load and review {}, for {}") if len(sortie.briefing.files) == 1 else tr("Load in turn {}, for {}")
    return [text.format(", ".join(sortie.briefing.files), tr(format_label(sortie.written.settings.format)))]


def _settings(tasking: Tasking, sortie: SortieSheet) -> list[str]:
    """Return a list to tick off: the files, and what they do not hold."""
    drone, briefing = sortie.flown.resource, sortie.briefing
    is_below_route = round(sortie.home.top_m) > briefing.return_height_m
    from_higher_up = tr(". From higher up, the aircraft returns at its own height.") if is_below_route else ""
    lines = [
        *_files(sortie),
        tr("Set the return height to {} m above take-off").format(briefing.return_height_m) + from_higher_up,
        tr("Set the height limit to {} m above take-off").format(f"{briefing.height_limit_m:.0f}"),
        _lost_link(sortie) if drone.is_aircraft else "",
    ]
    settings = None if sortie.written is None else sortie.written.settings
    if settings is None or not settings.limits.is_for_aircraft:
        lines.append(tr("Point the camera straight down, and record"))
    elif settings.limits.is_mavlink:
        lines.append(tr("Set the climb to {} m/s and the descent to {} m/s").format(*map(decimal, sortie.rates_mps)))
    elif settings.format == "litchi":
        mode = "Curved Turns" if any(each.dampings_m.any() for each in sortie.files) else "Straight Lines"
        lines.append(tr("Choose the path mode {}, and Return to Home at the end of the last file").format(mode))
    elif settings.recording != "none" and any(
        each.dji_model.records_thermal for each in sortie.files if each.dji_model
    ):
        lines.append(tr("Check that the thermal and the colour lens both record"))
    return [f"□ {line}" for line in lines if line]


def _hazards(tasking: Tasking, sorties: Sequence[SortieSheet]) -> list[str]:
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


def _launch(sortie: SortieSheet) -> list[str]:
    written = sortie.launch_notations
    lines = [
        f"{written['Degrees']}  ·  {written['Degrees and minutes']}",
        *(f"{name}: {written[name]}" for name in ("MGRS", "UTM") if name in written),
    ]
    if sortie.home.ground_m is None:
        return [*lines, tr("Datum: WGS 84")]
    return [*lines, tr("Datum: WGS 84; ground at {} m above sea level").format(decimal(sortie.home.ground_m, 0))]


def _flight(tasking: Tasking, sortie: SortieSheet) -> list[str]:
    flown = sortie.flown
    drone = flown.resource
    figures = tr("{} km at {} m/s, in {} min").format(
        decimal(flown.length_m / 1000), decimal(drone.speed_mps), decimal(flown.duration_s / 60, 0)
    )
    lines = [
        f"{tr(aircraft_label(str(drone.aircraft)))}: {figures}" if drone.aircraft else figures,
        tr("Flies {} m above the ground").format(decimal(sortie.flight.resource.altitude_m, 0)),
        tr("Highest waypoint: {} m above take-off").format(decimal(sortie.home.top_m, 0)),
    ]
    if (left := sortie.briefing.battery_left) is not None:
        text = tr("Battery left at landing: {}; the reserve is {}%")
        lines.append(text.format(whole_percent(left), decimal(drone.reserve_percent, 0)))
    if drone.needs_light:
        lines.append(tr("This camera finds nobody after dusk."))
    if not tasking.has_elevation:
        lines.append(tr("There is no elevation: the heights are for level ground."))
    else:
        lines.append(_radio_link(sortie.hidden_share))
    if others := tasking.in_the_air_with(sortie):
        lines.append(tr("Keep to the take-off time. Also in the air: {}").format(_called(others)))
    if teams := tasking.teams_under(sortie):
        lines.append(tr("On the ground below: {}").format(_called(teams)))
    return lines


def _called(resources: Sequence[Resource]) -> str:
    """Return the names, each with any call sign that differs from it."""
    return ", ".join(
        drone_title(each.name) + ("" if each.call_sign in (None, each.name) else f" ({each.call_sign})")
        for each in resources
    )


def _walk(sortie: SortieSheet) -> list[str]:
    """Return the lines on a sortie of a team on foot."""
    walked = sortie.flight
    figures = (decimal(walked.length_m / 1000), decimal(walked.resource.speed_mps), decimal(walked.duration_s / 60, 0))
    return [
        tr("{} km at {} m/s, in {} min without slopes and rests").format(*figures),
        _sensor(walked.resource),
        *_in_the_dark(sortie),
    ]


def _in_the_dark(sortie: SortieSheet) -> list[str]:
    """Return a line with the night's sweep width, if a team on foot is out after dusk."""
    dark_min, width_m = sortie.in_the_dark if sortie.is_on_foot else (0.0, 0.0)
    text = tr("For {} min it is dark, and the sweep width is {} m.")
    return [text.format(decimal(dark_min, 0), decimal(width_m, 0))] if round(dark_min) else []


def times(sortie: SortieSheet) -> str:
    """Return the times of day at which a sortie begins and ends, or else its minutes from the start of the search."""
    briefing = sortie.briefing
    if briefing.take_off is None or briefing.landing is None:
        minutes = (briefing.start_min, briefing.start_min + briefing.flight_min)
        return tr("Minute {} to {}").format(*map(decimal, minutes))
    return f"{clock_text(briefing.take_off)}–{clock_text(briefing.landing)}"


def _sensor(drone: Resource) -> str:
    figures, swath_m = describe_sensor(drone)
    if figures:
        return figures
    text = tr("No camera is named: a view of {}° at {} m, a swath of {} m, and everyone in view counts as found.")
    return text.format(*(decimal(value, 0) for value in (drone.fov_deg, drone.altitude_m, swath_m)))


def _radio_link(share: float) -> str:
    if not share:
        return tr("In sight of the launch point throughout, by the elevation alone.")
    return tr("Out of sight (violet): {}% of the length, by the elevation alone.").format(decimal(100 * share))


def _lost_link(sortie: SortieSheet) -> str:
    """Return what the aircraft does on a lost link if its file says so, and else what the pilot must set."""
    if sortie.written is not None and sortie.written.settings.limits.holds_lost_link:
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
