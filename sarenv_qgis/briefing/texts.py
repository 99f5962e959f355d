"""What the sheets say, a block of lines for each function."""

from __future__ import annotations

import math
from collections.abc import Sequence

from qgis.core import QgsCoordinateReferenceSystem
from qgis.PyQt.QtCore import QDateTime

from ...core.flight.radio import hidden_share
from ...core.flight.resource import Flight, Resource
from ...core.flight.violations import messages_of
from ...core.geo.positions import notations
from ...core.probability.profile import limits_of
from ...core.probability.scenario import Scenario
from ...core.sensing.notes import sensor_lines
from ...core.sensing.sweeps import sensor_of
from ...core.values.labels import aircraft_label, format_label, subject_label
from ...core.values.product import NAME, OSM_CREDIT, PLANNING_AID, VERSION
from ...processing_provider.resources import tr
from ..entries import pairs_in
from ..steps.widgets import decimal, percent
from .tasking import Sortie, Tasking


def subtitle(tasking: Tasking) -> str:
    state = tasking.state
    return "  ·  ".join(
        filter(None, [state.name, tr("Period {}").format(state.period), tr("Plan: {}").format(tasking.entry.name)])
    )


def credit(tasking: Tasking) -> str:
    scenario = tasking.setup.scenario
    sources = scenario.credit if scenario.origin.attribution else "; ".join(filter(None, [OSM_CREDIT, scenario.credit]))
    crs = QgsCoordinateReferenceSystem(scenario.crs).description() or scenario.crs[:60]
    now = QDateTime.currentDateTime().toString("yyyy-MM-dd HH:mm t")
    data = tr("Grid: {}, in metres. Map data {}. Date of the data: {}.").format(
        crs, sources.rstrip("."), scenario.origin.data_date or tr("not recorded")
    )
    return f"{data}\n{PLANNING_AID} " + tr("Made with {} {} on {}.").format(NAME, VERSION, now)


def search(tasking: Tasking, in_short: bool = False) -> list[str]:
    """Who is missing, what is known, and what was searched before."""
    scenario = tasking.setup.scenario
    case = scenario.case
    written = notations(scenario.ipp)
    ipp = "; ".join(written[name] for name in ("Degrees", "MGRS") if name in written)
    lines = [_subject(scenario, in_short), tr("IPP: {}").format(ipp) + tr(" (assumed)") * scenario.ipp_is_assumed]
    if case.hours_missing is not None:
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


def _subject(scenario: Scenario, in_short: bool) -> str:
    if scenario.profile is None:
        return tr("Subject: not recorded with the map")
    subject, comma, rest = scenario.profile.name.partition(",")
    line = tr("Subject: {}").format(tr(subject_label(subject)) + comma + rest)
    return line if in_short else f"{line}. {limits_of(scenario.profile)}"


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
    if (share := score.radio_hidden_share) is not None:
        lines.append(_radio(share))
    lines.append(tr("Set the return height and the limit on each aircraft, above take-off."))
    if tasking.plan.zones is not None and not any(each.home.crosses_zone for each in tasking.sorties):
        lines.append(tr("No straight way home crosses a no-fly zone."))
    return [*lines, _clock(tasking)]


def cautions(tasking: Tasking, sorties: Sequence[Sortie]) -> list[str]:
    """What the pilots of these sorties must know before they take off."""
    concerned_by_caution = {
        tr("Drone {}: terrain hides the radio link where the route is violet. Settle what to do on a lost link."): [
            each for each in sorties if _hidden_share(tasking, each)
        ],
        tr("Drone {}: on a lost link or a low battery, the straight way home can cross a no-fly zone."): [
            each for each in sorties if each.home.crosses_zone
        ],
        tr("Drone {}: at its return height it comes home far above the ground. Check that your rules allow that."): [
            each for each in sorties if each.briefing.return_height_m > (each.flown.resource.ceiling_m or math.inf)
        ],
    }
    lines = [
        text.format(", ".join(dict.fromkeys(each.flight.resource.name for each in concerned)))
        for text, concerned in concerned_by_caution.items()
        if concerned
    ]
    lines = [*_violations(tasking, sorties), *lines]
    if tasking.entry.notes:
        lines.append(tr("The plan: {}").format("; ".join(tasking.entry.notes)))
    if len(sorties) == len(tasking.sorties):
        lines += tasking.all_warnings
    elif tasking.all_warnings:
        lines.append(tr("See the overview's warnings too."))
    return [f"• {line}" for line in lines]


def _violations(tasking: Tasking, sorties: Sequence[Sortie]) -> list[str]:
    """Return the rules that these sorties break. A conflict concerns the other drone as well."""
    keys = {(each.briefing.drone, each.number) for each in sorties}
    lines = messages_of([each for each in tasking.violations if (each.drone, each.sortie) in keys])
    if (conflicts := tasking.entry.conflicts) is not None:
        names = {name for name, _ in keys}
        conflicts = conflicts[conflicts["drone"].isin(names) | conflicts["other_drone"].isin(names)]
        if not conflicts.empty:
            lines.append(tr("Drones {} could collide where the map is pink.").format(pairs_in(conflicts)))
    return [tr("NOT SAFE TO FLY. {}").format(line) for line in lines]


def file(tasking: Tasking, sortie: Sortie) -> list[str]:
    settings = tasking.settings
    names = sortie.briefing.files
    if settings is None or tasking.folder is None or not names:
        return [tr("None was made with this sheet.")]
    lines = [
        ", ".join(names),
        tr("For {}; in the folder {}").format(tr(format_label(settings.format)), tasking.folder.name),
    ]
    if settings.limits.holds_lost_link:
        actions = {None: tr("returns"), "hover": tr("hovers"), "land": tr("lands"), "continue": tr("flies on")}
        lines.append(tr("On a lost link, the aircraft {}.").format(actions[settings.lost_link]))
    return [*lines, tr("Review it in the flight app: it has not been flown.")]


def launch(tasking: Tasking, sortie: Sortie) -> list[str]:
    names = {"Degrees": tr("Degrees"), "Degrees and minutes": tr("Minutes")}
    written = notations(sortie.briefing.launch)
    lines = [f"{names.get(name, name)}: {text}" for name, text in written.items()]
    if sortie.home.ground_m is None:
        return [*lines, tr("Datum: WGS 84")]
    return [*lines, tr("Datum: WGS 84; ground at {} m above sea level").format(decimal(sortie.home.ground_m, 0))]


def heights(tasking: Tasking, sortie: Sortie) -> list[str]:
    lines = [
        tr("Flies {} m above the ground").format(decimal(sortie.flight.resource.altitude_m, 0)),
        tr("Highest waypoint: {} m above take-off").format(decimal(sortie.home.top_m, 0)),
        tr("Set the return height to {} m above take-off").format(sortie.briefing.return_height_m),
        tr("Set the height limit to {} m").format(f"{sortie.briefing.height_limit_m:.0f}"),
    ]
    if tasking.score.landscape.terrain is None:
        lines.append(tr("There is no elevation: these are for level ground."))
    return lines


def flight(tasking: Tasking, sortie: Sortie) -> list[str]:
    flown = sortie.flown
    drone = flown.resource
    figures = tr("{} km at {} m/s").format(decimal(flown.length_m / 1000), decimal(drone.speed_mps))
    lines = [
        f"{tr(aircraft_label(str(drone.aircraft)))}: {figures}" if drone.aircraft else figures,
        tr("Take-off at minute {}; minutes of flight: {}").format(decimal(flown.start_s / 60), minutes_of(flown)),
        _sensor(sortie.flight.resource),
    ]
    if tasking.score.landscape.terrain is not None:
        lines.append(_radio(_hidden_share(tasking, sortie)))
    return [*lines, _clock(tasking)]


def _hidden_share(tasking: Tasking, sortie: Sortie) -> float:
    if tasking.score.landscape.terrain is None:
        return 0
    shadow = tasking.score.radio_shadow
    return hidden_share(shadow[shadow["sortie"] == sortie.number], [sortie.flight])


def minutes_of(flown: Flight) -> str:
    """Out of those that its battery gives."""
    minutes = decimal(flown.duration_s / 60)
    if math.isinf(flown.resource.battery_s):
        return minutes
    return tr("{} of {}").format(minutes, decimal(flown.resource.battery_s / 60))


def _sensor(drone: Resource) -> str:
    if drone.camera is not None:
        return " ".join(sensor_lines(drone))
    text = tr("No camera is named: a view of {}° at {} m, a swath of {} m, and everyone in view counts as found.")
    return text.format(*(decimal(value, 0) for value in (drone.fov_deg, drone.altitude_m, sensor_of(drone).swath_m)))


def _radio(share: float) -> str:
    return tr("Radio link hidden by terrain: {}% of the length, by line of sight alone.").format(decimal(100 * share))


def _clock(tasking: Tasking) -> str:
    """What the times rest on."""
    if all(each.flown.resource.aircraft is None for each in tasking.sorties):
        return tr("Times are length / speed, without take-off, climbs and landing.")
    text = tr("Minutes run from take-off to landing, out of the battery less its reserve, in still air")
    if tasking.score.landscape.terrain is None:
        text += tr(" over level ground")
    return text + tr(". The model was checked against a simulator and never flown.")
