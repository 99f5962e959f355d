"""These jobs tell how many drones and batteries a search needs, or each search of a district."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import shapely

from ..files.tables.writing import write_csv
from ..flight.layers.plan_fields import label_of
from ..flight.mission import Mission
from ..flight.notes import to_plan_for
from ..flight.resource import team_of
from ..flight.zone_layers import GivenZones
from ..geo.positions import parse_position
from ..geo.projection import WGS84, to_position, to_xy
from ..geo.shapes import Polygons
from ..planning.district_fleets import DistrictFleets
from ..planning.fleet import Fleet, sized_fleet
from ..planning.fleet_teams import check_one_kind
from ..planning.planning import in_last_wind
from ..probability.scenario import Scenario
from ..values.checks import check_text
from ..values.errors import InputError, OutputError
from ..values.feedback import DEFAULT_FEEDBACK, SILENT, Feedback
from ..values.parameters.fleet import DRONES, SORTIES, TARGET
from ..values.position import Position
from .arguments import File, Files, Layer, mission_or_default, named_path, polygons_of, scenario_of
from .district_index import District
from .hazards import GivenHazards, with_given_hazards
from .launching import zones_of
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
    mission, drones, sorties = _question(mission, drones, sorties, target, feedback)
    mission = in_last_wind(mission, scenario_of(scenario), feedback)
    check_text(name, "name")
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
            no_fly=zones_of(no_fly, feedback),
            within=polygons_of(within, "within", feedback),
            feedback=feedback,
        )
        if table_path is not None:
            write_csv(fleet.teams, table_path)
        if report_path is not None:
            _write_report(fleet, report_path)
    return fleet


def size_district_fleets(
    district: Sequence[Scenario] | District | Layer,
    mission: Mission | None = None,
    *,
    drones: int | None = None,
    sorties: int | None = None,
    target: float | None = None,
    size: str | None = None,
    no_fly: GivenZones | Files = None,
    within: Polygons | Files = None,
    hazards: GivenHazards | None = None,
    table: File | None = None,
    report: File | None = None,
    staging: Staging | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> DistrictFleets:
    """Size the fleet for each scenario of a district. One that cannot be flown is left out, with a warning.

    Args:
        district: The best bases of `rank_bases`, of which each point is its scenario's launch point. Or the index of
            `build_district`, its file or its folder, or a list of scenarios, which all take the mission's launch.
        mission: The drone, the day and the launch, as for `size_fleet`.
        drones: The most drones to try, as for `size_fleet`.
        sorties: The most sorties per drone to try, likewise.
        target: The POS to reach, such as 0.5 for 50%.
        size: The ring to which the scenarios of a layer are cut.
        no_fly: Polygons that no line may enter.
        within: Polygons outside which nothing is searched.
        hazards: Hazards beside the scenarios' own, as for `plan_paths`.
        table: A .csv file to write the teams of all scenarios to.
        report: An .html file for the answer with its charts, or a .png, .pdf or .svg for the first chart alone.
        staging: A front end's own staging, in which the files wait for its other outputs.
        feedback: Where warnings and progress go.

    Returns:
        The fleet of each scenario, their teams as one table, and the one team that serves them all.

    Example:
        >>> mission = Mission(aircraft="ideal", budget_m=3000, drones=2)
        >>> len(size_district_fleets([load_scenario("steg"), load_scenario("steg", size="small")], mission).teams)
        4
    """
    mission, drones, sorties = _question(mission, drones, sorties, target, feedback)
    check_one_kind(mission)
    table_file = _file_of(table, (".csv",), "table")
    report_file = _file_of(report, (*_PAGES, *_PICTURES), "report")
    searches = _searches(district, mission, size, feedback.part(0, 0.02))
    zones, polygons = zones_of(no_fly, feedback), polygons_of(within, "within", feedback)

    with staged_outputs(staging=staging) as staging:
        table_path = None if table_file is None else staging.path_for(table_file)
        report_path = None if report_file is None else staging.path_for(report_file)
        fleets: list[Fleet] = []
        failures: list[tuple[str, InputError]] = []
        warned: dict[str, list[str]] = {}
        for done, (name, scenario, own_mission) in enumerate(searches):
            warnings: list[str] = []
            step = feedback.part(0.02, 1).part(done / len(searches), (done + 1) / len(searches))
            step = replace(step.as_details(), warn=warnings.append)
            try:
                if own_mission is None:
                    raise InputError("It has no base. Rank the sites with a candidate nearer to it.", "district")
                fleet = sized_fleet(
                    with_given_hazards(scenario, hazards, step),
                    own_mission,
                    drones=drones,
                    sorties=sorties,
                    target=target,
                    name=name,
                    no_fly=zones,
                    within=polygons,
                    feedback=step,
                )
                fleets.append(fleet)
            except InputError as error:
                failures.append((name, error))
                warnings = [f"Left out. {error}"]
            for text in dict.fromkeys(warnings):
                warned.setdefault(text, []).append(name)
        if not fleets:
            name, first = failures[0]
            raise InputError(f"No scenario could be sized. “{name}”: {first}", first.parameter)
        for text, names in warned.items():
            feedback.warn(text if len(names) == len(searches) else f"“{'”, “'.join(names)}”: {text}")

        crs = searches[0][1].crs
        launches = gpd.GeoSeries([shapely.Point(to_xy(_first_launch(each), crs)) for each in fleets], crs=crs)
        sized = DistrictFleets(fleets=fleets, launches=launches, left_out=[name for name, _ in failures], target=target)
        if table_path is not None:
            write_csv(sized.teams, table_path)
        if report_path is not None:
            _write_report(sized, report_path)
    return sized


def check_map_or_district(has_map: bool, has_district: bool, name: str | None) -> None:
    """Refuse a front end's input unless it has either a map or a district, whose scenarios have their own names."""
    if has_map and has_district:
        raise InputError("Both a map and a district are given. Leave one out.", "district")
    if not has_map and not has_district:
        raise InputError("There is no map. Give a probability map, or a district.", "map")
    if has_district and name:
        raise InputError("The scenarios of a district have their own names. Leave out the name.", "name")


def _question(
    mission: Mission | None, drones: int | None, sorties: int | None, target: float | None, feedback: Feedback
) -> tuple[Mission, int, int]:
    """Return the mission with the most drones and sorties to try, and refuse numbers that make no sense."""
    is_given = mission is not None
    mission = to_plan_for(mission_or_default(mission), feedback)
    if drones is None:
        drones = mission.drones if is_given else DRONES.default
    if sorties is None:
        sorties = mission.value_for("sorties", 0) if is_given else SORTIES.default
    DRONES.check(drones)
    SORTIES.check(sorties)
    TARGET.check(target)
    return mission, drones, sorties


def _searches(
    district: Sequence[Scenario] | District | Layer, mission: Mission, size: str | None, feedback: Feedback
) -> list[tuple[str, Scenario, Mission | None]]:
    """Return each scenario with its name and its mission. One whose base has no point gets no mission."""
    if isinstance(district, list | tuple):
        if not district:
            raise InputError("There is no scenario. Give at least one, or a district.", "district")
        scenarios = [scenario_of(each, "district") for each in district]
        return [(each.name or str(number), each, mission) for number, each in enumerate(scenarios, start=1)]
    index = District.of(district)
    names, places = map(label_of, index.layer["name"]), index.layer.geometry
    missions: list[Mission | None] = [mission] * len(places)
    if places.geom_type.isin(["Point", "MultiPoint"]).any():
        if any(each.launch is not None for each in team_of(mission)):
            raise InputError("Each scenario is flown from its base. Leave out the launch point.", "launch")
        if places.crs is None or shapely.get_num_coordinates(places.to_numpy()).max() > 1:
            raise InputError("A base must be one point, in a layer with a coordinate system.", "district")
        missions = [
            replace(mission, launch=to_position(xy[0, 0], xy[0, 1], WGS84)) if len(xy) else None
            for xy in map(shapely.get_coordinates, places.to_crs(WGS84))
        ]
    return list(zip(names, index.scenarios(size, feedback), missions, strict=True))


def _first_launch(fleet: Fleet) -> Position:
    """Return where the first drone of a fleet's chosen team takes off."""
    return parse_position((fleet.fewest_batteries or fleet.best)["launch"].partition(";")[0], SILENT)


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


def _write_report(sized: Fleet | DistrictFleets, path: Path) -> None:
    """Write the report, or its charts alone if the path is a picture's."""
    from ..reports import fleet_report as reports  # it brings matplotlib, which is slow to load

    if path.suffix.lower() in _PAGES:
        page = reports.fleet_report(sized) if isinstance(sized, Fleet) else reports.district_report(sized)
        path.write_text(page, encoding="utf-8")
    else:
        figure = reports.fleet_figure(sized) if isinstance(sized, Fleet) else reports.district_figure(sized)
        figure.savefig(path, dpi=200)
