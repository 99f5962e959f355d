"""The groups of parameters about flying that several algorithms share, with those that only dialogs have."""

from __future__ import annotations

from collections.abc import Iterator

from ...core.values.parameters import planning
from ...core.values.parameters.mission import mission_parameters
from ..resources import tr
from .definitions import LINES, POINTS, Parameter, advanced, file, flag, sink, source, text
from .table import from_table


def mission(step: str) -> Iterator[Parameter]:
    """`Inputs.mission` reads them."""
    return from_table(*mission_parameters(step))


def mission_and_constraints() -> Iterator[Parameter]:
    """All that planners keep to."""
    yield from mission("plan")
    yield advanced(text("LAUNCH_TEXT", tr("Launch point as text"), tr("In place of a click, written like the IPP.")))
    help = tr("In place of a click: one point for all drones, or one for each in the layer's order.")
    yield advanced(source("LAUNCH_LAYER", tr("Launch points as a layer"), POINTS, help, optional=True))
    yield from from_table(planning.NO_FLY, planning.WITHIN, planning.HEADING_DEG)


def as_planned() -> Parameter:
    help = tr("Where the paths record an altitude, a field of view or a speed, that counts before the values here.")
    parameter = flag("AS_PLANNED", tr("Fly the paths as they were planned"), False, help)
    parameter.setGuiDefaultValueOverride(True)
    return parameter


def conflicts() -> Parameter:
    help = tr("Where drones could come too near each other, whenever each is launched.")
    return sink("CONFLICTS", tr("Conflicts"), LINES, help, optional=True, by_default=False)


def planner_file(use: str) -> Parameter:
    help = tr(
        "A file with a function of scenario, mission and rng that returns a line per drone. Its code is run, so "
        "choose only a file that you trust."
    )
    return advanced(file("PLANNER_FILE", tr("Own planner"), tr("Python files (*.py)"), f"{help} {use}"))
