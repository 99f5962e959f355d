"""This job tells how many drones and batteries a search needs."""

from __future__ import annotations

from pathlib import Path

from ..files.tables.writing import write_csv
from ..flight.mission import Mission
from ..flight.zone_layers import GivenZones
from ..flight.zones import NoFlyZones
from ..geo.shapes import Polygons
from ..planning.fleet import Fleet, sized_fleet
from ..probability.scenario import Scenario
from ..values.checks import check_kind
from ..values.errors import OutputError
from ..values.feedback import DEFAULT_FEEDBACK, Feedback
from ..values.parameters.fleet import DRONES, SORTIES, TARGET
from .arguments import File, Files, mission_or_default, named_path, polygons_of, scenario_of
from .hazards import GivenHazards, with_given_hazards
from .outputs import Staging, staged_outputs

_PAGES = (".html", ".htm")
_PICTURES = (".png", ".pdf", ".svg")


def size_fleet(
    scenario: Scenario,
    mission: Mission | None = None,
    *,
    drones: int | None = None,
    sorties: int | None = None,
    target: float | None = None,
    name: str = "",
    no_fly: GivenZones | Files = None,
    within: Polygons | Files = None,
    hazards: GivenHazards | None = None,
    table: File | None = None,
    report: File | None = None,
    staging: Staging | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> Fleet:
    """Estimate the POS and the time of the planner optimised for each number of drones and sorties.

    Args:
        scenario: The map.
        mission: The drone, the day and the launch, as for `plan_paths`. All its drones must be of one kind. The drones
            of a team take its launch points in turn.
        drones: The most drones to try. By default it is the mission's number, or 6 without a mission.
        sorties: The most sorties per drone to try, likewise. A sortie takes one battery.
        target: The POS to reach, such as 0.5 for 50%.
        name: What to call the rows, so that the tables of several scenarios can be merged.
        no_fly: Polygons that no line may enter.
        within: Polygons outside which nothing is searched.
        hazards: Hazards beside the scenario's own, as for `plan_paths`.
        table: A .csv file to write the teams to.
        report: An .html file for the answer with its charts, or a .png, .pdf or .svg for the charts alone.
        staging: A front end's own staging, in which the files wait for its other outputs.
        feedback: Where warnings and progress go.

    Returns:
        The table of all teams, and the smallest that reach the target.

    Example:
        >>> fleet = size_fleet(load_scenario("steg"), Mission(aircraft="ideal", budget_m=3000), drones=2, sorties=2)
        >>> fleet.teams["batteries"].tolist()
        [1, 2, 2, 4]
    """
    is_given = mission is not None
    mission = mission_or_default(mission)
    if drones is None:
        drones = mission.drones if is_given else DRONES.default
    if sorties is None:
        sorties = mission.value_for("sorties", 0) if is_given else SORTIES.default
    DRONES.check(drones)
    SORTIES.check(sorties)
    TARGET.check(target)
    check_kind(name, str, "name", "Give text.")
    table_file = _file_of(table, (".csv",), "table")
    report_file = _file_of(report, (*_PAGES, *_PICTURES), "report")

    with staged_outputs(staging=staging) as staging:
        table_path = None if table_file is None else staging.path_for(table_file)
        report_path = None if report_file is None else staging.path_for(report_file)
        fleet = sized_fleet(
            with_given_hazards(scenario_of(scenario), hazards, feedback),
            mission,
            drones=drones,
            sorties=sorties,
            target=target,
            name=name,
            no_fly=no_fly if isinstance(no_fly, NoFlyZones) else polygons_of(no_fly, "no_fly", feedback),
            within=polygons_of(within, "within", feedback),
            feedback=feedback,
        )
        if table_path is not None:
            write_csv(fleet.teams, table_path)
        if report_path is not None:
            _write_report(fleet, report_path)
    return fleet


def _file_of(file: File | None, suffixes: tuple[str, ...], parameter: str) -> Path | None:
    """Return the path of an output that is wanted, and refuse one of another format before the work starts."""
    if file is None:
        return None
    path = named_path(file)
    if path.suffix.lower() not in suffixes:
        raise OutputError(
            f"The format of “{path.name}” is not known. End the name in {', '.join(suffixes)}.", parameter
        )
    return path


def _write_report(fleet: Fleet, path: Path) -> None:
    """Write the report, or its charts alone if the path is a picture's."""
    from ..reports.fleet_report import fleet_figure, fleet_report  # it brings matplotlib, which is slow to load

    if path.suffix.lower() in _PAGES:
        path.write_text(fleet_report(fleet), encoding="utf-8")
    else:
        fleet_figure(fleet).savefig(path, dpi=200)
