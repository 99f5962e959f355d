"""The parameters about flying that several algorithms share. `inputs` reads them by the same keys."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from qgis.core import QgsProcessingParameterPoint

from ...core.flight.mission import DEFAULT_RESERVE_PERCENT, Mission
from ...core.values.planners import planner_names
from ...core.values.vocabulary import CONVENTIONS, OBJECTIVES
from ..resources import tr
from .definitions import (
    POINTS,
    POLYGONS,
    Parameter,
    advanced,
    choice,
    file,
    flag,
    helped,
    more_polygons,
    number,
    source,
    text,
)


def team() -> Iterator[Parameter]:
    yield number("DRONES", tr("Number of drones"), Mission.drones, tr("All start together, at time 0."), decimals=0)
    yield number(
        "BUDGET_KM",
        tr("Budget per drone (km)"),
        Mission.budget_m / 1000,
        tr("How far each drone may fly in a sortie, the way to its part of the pattern included."),
    )


def sensor() -> Iterator[Parameter]:
    yield number("ALTITUDE_M", tr("Altitude (m)"), Mission.altitude_m, tr("The height above the ground."), decimals=1)
    yield number(
        "FOV_DEG",
        tr("Field of view (degrees)"),
        Mission.fov_deg,
        tr("The camera's full angle. It sees a disc with a radius of altitude × tan(field of view / 2)."),
        decimals=1,
    )
    yield number("SPEED_MPS", tr("Speed (m/s)"), Mission.speed_mps, tr("The speed over the ground."), decimals=1)


def as_planned() -> Parameter:
    help = tr("Where the paths record an altitude, a field of view or a speed, that counts before the values here.")
    parameter = flag("AS_PLANNED", tr("Fly the paths as they were planned"), False, help)
    parameter.setGuiDefaultValueOverride(True)
    return parameter


def overlap() -> Parameter:
    help = tr("The share of a swath that the next track of a pattern covers again: from 0 up to, not including, 1.")
    return advanced(number("OVERLAP", tr("Overlap"), Mission.overlap, help))


def horizon() -> Parameter:
    help = tr("For the time-discounted score: a find at this time counts 5% as much as one at the start.")
    return advanced(number("HORIZON_MIN", tr("Time horizon (minutes)"), Mission.horizon_s / 60, help, decimals=1))


def seed() -> Parameter:
    return advanced(number("SEED", tr("Random seed"), 0, tr("The same seed gives the same result."), decimals=0))


def conventions() -> Parameter:
    help = tr("published: plan and score by the rules behind the SAREnv authors' tables, only to compare with those.")
    return advanced(choice("CONVENTIONS", tr("Conventions"), CONVENTIONS, CONVENTIONS[0], help))


def planners(default: Sequence[str]) -> Parameter:
    return choice("PLANNERS", tr("Planners"), planner_names(), list(default), tr("The planners to run."), several=True)


def planner_file(use: str) -> Parameter:
    help = tr(
        "A file with a function of scenario, mission and rng that returns a line per drone. Its code is run, so "
        "choose only a file that you trust."
    )
    return advanced(file("PLANNER_FILE", tr("Own planner"), tr("Python files (*.py)"), f"{help} {use}"))


def constraints() -> Iterator[Parameter]:
    """What every planner keeps to, beyond the team's size and budget."""
    yield helped(
        QgsProcessingParameterPoint("LAUNCH", tr("Launch point"), optional=True),
        tr("Where all drones take off. Empty: the IPP."),
    )
    yield advanced(text("LAUNCH_TEXT", tr("Launch point as text"), tr("In place of a click, written like the IPP.")))
    help = tr("In place of a click: one point for all drones, or one for each in the layer's order.")
    yield advanced(source("LAUNCH_LAYER", tr("Launch points as a layer"), POINTS, help, optional=True))
    help = tr("The last sortie ends at the launch point too, inside the budget.")
    yield flag("RETURN_TO_LAUNCH", tr("Return to launch"), False, help)
    yield from no_fly()
    help = tr("Drones leave these polygons only on their way to them, from them and between them.")
    yield source("WITHIN", tr("Search within"), POLYGONS, help, optional=True)
    yield advanced(more_polygons("WITHIN", tr("More layers to search within")))
    help = tr("In place of the budget in km: this time, less the reserve, at the speed given.")
    yield advanced(number("BATTERY_MIN", tr("Minutes per battery"), None, help, decimals=1))
    help = tr("The share of the minutes per battery that is not flown. A budget in km is flown in full.")
    yield advanced(number("RESERVE_PERCENT", tr("Reserve (%)"), DEFAULT_RESERVE_PERCENT, help, decimals=1))
    help = tr("Each has the whole budget. A drone returns to its launch point between them.")
    yield advanced(number("SORTIES", tr("Sorties per drone"), Mission.sorties, help, decimals=0))
    help = tr("The time on the ground between sorties, which the time-discounted score counts.")
    yield advanced(number("TURNAROUND_MIN", tr("Turnaround (minutes)"), Mission.turnaround_s / 60, help, decimals=1))
    help = tr(
        "Of lawnmower's tracks, or of square's first leg, clockwise from grid north. Empty: the heading with the "
        "fewest turns, and north for square."
    )
    yield advanced(number("HEADING_DEG", tr("Heading (degrees)"), None, help, decimals=1))


def no_fly() -> Iterator[Parameter]:
    help = tr("No leg enters these polygons, not even on the way out or home.")
    yield source("NO_FLY", tr("No-fly zones"), POLYGONS, help, optional=True)
    yield more_polygons("NO_FLY", tr("More no-fly zones"))
    help = tr("The distance to keep from the no-fly zones.")
    yield advanced(number("NO_FLY_MARGIN_M", tr("Margin (m)"), Mission.no_fly_margin_m, help, decimals=1))


def objective() -> Parameter:
    help = tr("The score that the planner optimised maximises. The discounted one favours early finds.")
    return advanced(choice("OBJECTIVE", tr("Optimise"), OBJECTIVES, OBJECTIVES[0], help))


def effort() -> Parameter:
    help = tr("Multiplies the work of the planner optimised. The same effort and seed give the same plan.")
    return advanced(number("EFFORT", tr("Effort"), 1, help))


def pod(default: float) -> Iterator[Parameter]:
    help = tr("The chance, above 0 and at most 1, that one pass detects a person in view. It is yours to judge.")
    yield number("POD", tr("POD per pass"), default, help)
    help = tr("In place of the POD, which is then 1 - exp(-sweep width / swath).")
    yield advanced(number("SWEEP_WIDTH_M", tr("Effective sweep width (m)"), None, help, decimals=1))
