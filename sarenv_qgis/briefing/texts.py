"""The briefing's facts, warnings and assumptions."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

from qgis.core import (
    QgsCoordinateReferenceSystem,
)

from ...core.flight.drone import Drone
from ...core.flight.flight_notes import overrun
from ...core.flight.returning import Return
from ...core.geo.positions import to_mgrs
from ...core.geo.projection import to_position
from ...core.probability.scenario import Scenario
from ...core.probability.subjects import limits_of
from ...core.scoring.score import Score
from ...core.sensing.notes import sensor_lines
from ...core.sensing.sweeps import sensor_of
from ...processing_provider.resources import tr
from ..entries import Entry, Stage, pairs_in
from ..steps.widgets import decimal, percent


def facts(score: Score, stage: Stage) -> str:
    scenario = stage.scenario
    crs = QgsCoordinateReferenceSystem(scenario.crs)
    drones = [flight.drone for flight in score.plan.flights]
    starts = {tuple(flights[0].xy[0].round()) for flights in score.plan.by_drone.values()}
    x, y = score.plan.flights[0].xy[0]
    launch = to_position(x, y, scenario.crs)
    at_ipp = len(starts) == 1 and math.dist(next(iter(starts)), scenario.ipp_xy) < 2
    lines = [
        tr("IPP: {}").format(scenario.ipp) + tr(" (assumed)") * scenario.ipp_is_assumed,
        tr("MGRS: {}").format(to_mgrs(scenario.ipp)),
        tr("Launch: {}").format(
            tr("at the IPP") if at_ipp else launch if len(starts) == 1 else tr("at the dots on the map")
        ),
        tr("Datum and grid: {}, in metres").format(crs.description() or scenario.crs[:60]),
        tr("Altitude {} m above ground, speed {} m/s").format(
            _each((drone.altitude_m for drone in drones), 0), _each((drone.speed_mps for drone in drones), 1)
        ),
        *_sensors(drones),
        tr("Chance of finding (POS): {}").format(percent(score.probability)),
        *_person(scenario),
        tr("Date of the map data: {}").format(scenario.origin.data_date or tr("not recorded")),
    ]
    if (share := score.radio_hidden_share) is not None:
        lines.append(tr("Radio link hidden by terrain: {}% of the length").format(decimal(100 * share)))
    return "\n".join(lines)


def _person(scenario: Scenario) -> list[str]:
    """The profile with its limits, and in short what else shaped the map."""
    if scenario.profile is None:
        return [tr("Profile: {}").format(tr("none"))]
    lines = [tr("Profile: {}").format(f"{scenario.profile.name}. {limits_of(scenario.profile)}")]
    known = list(scenario.hypotheses()["label"])
    if scenario.case.direction_deg is not None:
        known.insert(0, tr("heading {}°").format(decimal(scenario.case.direction_deg, 0)))
    if scenario.case.hours_missing is not None:
        known.append(tr("missing for {} h").format(decimal(scenario.case.hours_missing)))
    return [*lines, tr("Also known: {}").format("; ".join(known))] if known else lines


def _sensors(drones: Sequence[Drone]) -> list[str]:
    """The lines of each different camera, and one for all plain discs."""
    lines = list(dict.fromkeys(" ".join(sensor_lines(drone)) for drone in drones if drone.camera is not None))
    if discs := [drone for drone in drones if drone.camera is None]:
        angles = _each((drone.fov_deg for drone in discs), 0)
        swaths = _each((sensor_of(drone).swath_m for drone in discs), 0)
        lines.append(tr("Field of view {}°, swath {} m").format(angles, swaths))
    return lines


def cautions(entry: Entry, score: Score, stage: Stage, returns: Sequence[Return], warnings: Sequence[str]) -> str:
    """What the pilots must know before they take off, a line each."""
    flights = list(zip(score.plan.flights, returns, strict=True))
    drones_by_caution = {
        tr("Drone {}: a sortie outlasts the battery less its reserve."): [
            flight for flight, _ in flights if flight.drone.aircraft and overrun(flight)
        ],
        tr("Drone {}: from parts of the route, the straight way home crosses a no-fly zone."): [
            flight for flight, home in flights if home.crosses_zone
        ],
        tr("Drone {}: the way home from the route's end is not clear. Bring it home by hand."): [
            flight for flight, home in flights if not home.may_return
        ],
        tr("Drone {}: the return height is above the mission's height limit."): [
            flight for flight, home in flights if home.return_m > (flight.drone.max_height_m or math.inf)
        ],
    }
    lines = [
        text.format(", ".join(dict.fromkeys(flight.drone.name for flight in concerned)))
        for text, concerned in drones_by_caution.items()
        if concerned
    ]
    if not score.conflicts.empty:
        text = tr("Drones {} could collide: see the conflicts on the map. Fly them one at a time.")
        lines.insert(0, text.format(pairs_in(score.conflicts)))
    lines += filter(None, [entry.notes, *dict.fromkeys(warnings), *stage.scenario.origin.warnings])
    return "\n".join(tr("Warning: {}").format(line) for line in lines)


def assumptions(score: Score, has_clear_ways_home: bool) -> str:
    """How to read the table, and what its figures rest on."""
    sentences = [tr("Set the return height and the height limit on each aircraft. Both count from take-off.")]
    if has_clear_ways_home:
        sentences.append(tr("No straight way home crosses a no-fly zone."))
    if score.plan.has_aircraft:
        sentences.append(tr("Minutes run from take-off to landing, out of the battery less its reserve."))
        sentences.append(tr("They are for still air, by a model checked against a simulator and never flown."))
    else:
        sentences.append(tr("Times are length / speed, without take-off, climbs and landing."))
    if score.landscape.terrain is None:
        sentences.append(tr("There is no elevation: times and heights are for level ground."))
    else:
        sentences.append(tr("The radio figure is line of sight over the elevation alone."))
    return " ".join(sentences)


def _each(values: Iterable[float], decimals: int) -> str:
    """The different values, in the order of the drones."""
    return " / ".join(dict.fromkeys(decimal(value, decimals) for value in values))
