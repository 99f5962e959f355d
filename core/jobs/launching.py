"""These jobs rank the sites to launch from, and draw the ground that a launch point can reach."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Real
from os import PathLike
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..flight.airspace import launch_points, scene_of
from ..flight.layers.plan_fields import label_of
from ..flight.layers.plan_from_paths import plan_from_paths
from ..flight.mission import Mission
from ..flight.notes import to_plan_for
from ..flight.resource import Resource, check_plannable
from ..flight.zone_layers import GivenZones, as_zones
from ..flight.zones import NoFlyZones
from ..geo.arrays import Floats
from ..geo.shapes import Polygons
from ..landscape.features import field_named
from ..planning.ground_in_reach import ground_in_reach
from ..planning.launch_choice import team_to_estimate, with_chosen_launches
from ..planning.launch_estimates import kind_of
from ..planning.launch_ranking import ranked_sites, single_points
from ..planning.planning import in_last_wind
from ..probability.scenario import Scenario
from ..values.checks import check_count, check_number
from ..values.errors import InputError, blaming
from ..values.feedback import DEFAULT_FEEDBACK, Feedback
from ..values.parameters.launch import BEST
from .arguments import Files, Layer, Lines, Points, mission_or_default, paths_of, points_of, polygons_of, scenario_of
from .district_index import District, with_own_fields
from .hazards import GivenHazards, known_hazards, with_given_hazards

ESTIMATE = "The POS is an estimate of what the planner optimised would find."
_LISTED = 5


def rank_launch_sites(
    scenarios: Scenario | Sequence[Scenario],
    mission: Mission | None = None,
    candidates: Points | None = None,
    *,
    weights: Sequence[float] | str | None = None,
    no_fly: GivenZones | Files = None,
    within: Polygons | Files = None,
    hazards: GivenHazards | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> gpd.GeoDataFrame:
    """Rank launch sites by what the whole team would find from each.

    Sites under trees or wires, on steep ground, in water or in a zone are left out. A warning says which of your own.

    Args:
        scenarios: The map, or several for the bases of a district. `rank_bases` takes a district's index too.
        mission: The team, as for `plan_paths`. Its launch points do not count.
        candidates: Your own points, as a frame, a file, or x and y in the first scenario's CRS. Without them, the
            sites lie along the roads and tracks, at least 250 m apart.
        weights: How likely each scenario is, in proportion. They are equal by default.
        no_fly: Polygons that no line may enter.
        within: Polygons outside which nothing counts.
        hazards: Hazards beside the scenarios' own, as for `plan_paths`.
        feedback: Where messages and progress go.

    Returns:
        Points in the first scenario's CRS, the best first, with `rank`, `probability`, the position as text in
        `launch`, and your own fields. The probability is an estimate of the POS of the planner optimised, and over
        several scenarios its weighted mean.

    Example:
        >>> sites = rank_launch_sites(load_scenario("steg"), Mission(drones=2))
        >>> sites["rank"].head(3).tolist()
        [1, 2, 3]
    """
    listed: Any = scenarios if isinstance(scenarios, list | tuple) else [scenarios]
    sites, _ = rank_bases(
        listed, mission, candidates, weights=weights, no_fly=no_fly, within=within, hazards=hazards, feedback=feedback
    )
    return sites


def rank_bases(
    district: Scenario | Sequence[Scenario] | District | Layer,
    mission: Mission | None = None,
    candidates: Points | None = None,
    *,
    weight_field: str | None = None,
    weights: Sequence[float] | str | None = None,
    size: str | None = None,
    no_fly: GivenZones | Files = None,
    within: Polygons | Files = None,
    hazards: GivenHazards | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> tuple[gpd.GeoDataFrame, gpd.GeoDataFrame]:
    """Rank the bases of a district, and name the best one for each of its scenarios.

    Args:
        district: The index of `build_district` or some of its rows, its file or its folder; or a list of scenarios.
        mission: The team, as for `plan_paths`. Its launch points do not count.
        candidates: Your own points, as for `rank_launch_sites`. Without them, the sites lie along the roads.
        weight_field: The field of the index that says how likely each scenario is, in proportion.
        weights: In its place, a number for each scenario. Without either, all are equally likely.
        size: The ring to which the scenarios of an index are cut.
        no_fly: Polygons that no line may enter.
        within: Polygons outside which nothing counts.
        hazards: Hazards beside the scenarios' own, as for `plan_paths`.
        feedback: Where messages and progress go.

    Returns:
        The sites as `rank_launch_sites` gives them, and a point for each scenario at its best base. That has the
        base's position in `launch`, its `rank` and any name in `base`, the POS from it in `probability`, the POS from
        the district's best base in `from_rank_1`, and the fields of the index. A scenario that no base reaches has no
        point.

    Example:
        >>> sites, bases = rank_bases([load_scenario("steg"), load_scenario("steg", size="small")])
        >>> bool((bases["probability"] >= bases["from_rank_1"]).all())
        True
    """
    if isinstance(district, District | gpd.GeoDataFrame | str | PathLike):
        index = District.of(district)
        if weight_field and weights:
            raise InputError("Both weights and a weight field are given. Leave one out.", "weights")
        weights = index.weights(weight_field) if weight_field else weights
        listed: list[Any] = index.scenarios(size, feedback.part(0, 0.1))
        fields = index.fields.drop(columns="fid", errors="ignore")
        feedback = feedback.part(0.1, 1)
    elif weight_field:
        raise InputError("A weight field is given, but no district. Give its index, or weights.", "weight_field")
    else:
        listed = list(district) if isinstance(district, list | tuple) else [district]
        names = [scenario_of(each, "scenarios").name or str(number) for number, each in enumerate(listed, start=1)]
        fields = pd.DataFrame({"name": names})
    if not listed:
        raise InputError("There is no scenario. Give at least one, or a district.", "scenarios")
    shares = _shares(weights, len(listed))
    maps = [with_given_hazards(each, hazards, feedback) for each in listed]
    team = team_to_estimate(in_last_wind(to_plan_for(mission_or_default(mission), feedback), maps[0], feedback))
    check_plannable(team)
    for scenario in maps:
        for resource in team:
            resource.check_ceiling(scenario.landscape)
    if any(each.landscape.hazards is None for each in maps) and any(each.is_aircraft for each in team):
        feedback.warn("The map's hazards are not known, so a site may lie under a wire. Add them to the scenario.")
    own = points_of(candidates, maps[0].crs, "candidates")
    sites, found = ranked_sites(
        maps, shares, team, own, zones_of(no_fly, feedback), polygons_of(within, "within", feedback), feedback
    )
    return sites, _best_bases(sites, found, fields, feedback)


def scenarios_to_rank(maps: Sequence[Scenario], district: District | Layer | None) -> Sequence[Scenario] | District:
    """Return the maps or the district, of which a front end takes either, and refuse both at once."""
    if district is None:
        return maps
    if maps:
        raise InputError("Both a map and a district are given. Leave one out.", "district")
    return District.of(district)


def _best_bases(sites: gpd.GeoDataFrame, found: Floats, fields: pd.DataFrame, feedback: Feedback) -> gpd.GeoDataFrame:
    """Return the best of the ranked sites for each scenario, whose POS from each site is a row of `found`."""
    is_reached = found.any(axis=1)
    if not is_reached.all():
        names = "”, “".join(map(str, fields["name"][~is_reached]))
        feedback.warn(f"No base reaches “{names}”. Give a candidate nearer to it.")
    best = sites.reindex(np.where(is_reached, found.argmax(axis=1), -1)).reset_index(drop=True)
    name_field = field_named(sites, "name")
    figures = {
        "name": fields["name"],
        "base": best[name_field].map(label_of) if name_field else "",
        "launch": best["launch"],
        "rank": best["rank"].astype("Int64"),
        "probability": found.max(axis=1),
        "from_rank_1": found[:, 0],
    }
    table = with_own_fields(pd.DataFrame(figures), fields.drop(columns="name"))
    return gpd.GeoDataFrame(table, geometry=best.geometry.to_numpy(), crs=sites.crs)


def describe_sites(sites: gpd.GeoDataFrame, bases: gpd.GeoDataFrame) -> list[str]:
    """Return the best of some ranked sites, and of several scenarios each one's base, as lines of a fixed width."""
    best = sites.head(_LISTED)
    rows = zip(best["rank"], best["probability"], best["launch"], strict=True)
    lines = ["Rank  Chance of finding (POS)  Launch point"]
    lines += [f"{rank:>4}  {probability:>23.2%}  {launch}" for rank, probability, launch in rows]
    if len(bases) > 1:
        lines.append("The best for each scenario, with its POS there:")
        for row in bases[bases["probability"] > 0].to_dict("records"):
            lines.append(f"{row['rank']:>4}  {row['probability']:>23.2%}  {row['launch']}  {row['name']}")
    return [*lines, ESTIMATE]


def launch_reach(
    scenario: Scenario,
    mission: Mission | None = None,
    sites: Points | None = None,
    *,
    best: int = BEST.default,
    paths: Lines | None = None,
    no_fly: GivenZones | Files = None,
    hazards: GivenHazards | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> gpd.GeoDataFrame:
    """Return the ground around the map that planners may use from each launch point.

    It is joined to the launch point, in sight of it unless the link is ignored, within the battery's reach and the
    limits, clear of hazards and zones, and has a way home.

    Args:
        scenario: The map.
        mission: The team and its launch points, as for `plan_paths`.
        sites: Points in place of the mission's launch points, such as those of `rank_launch_sites`.
        best: How many of the sites are drawn, if they have a field `rank`.
        paths: A plan, whose drones, launch points, zones and hazards count in place of the mission's.
        no_fly: Polygons that no line may enter.
        hazards: Hazards beside the scenario's own, as for `plan_paths`.
        feedback: Where messages and progress go.

    Returns:
        A polygon for each launch point and each kind of drone there, in the scenario's CRS, with the names in `drones`,
        `area_km2`, the probability on it in `poa`, and the sites' own fields.

    Example:
        >>> reach = launch_reach(load_scenario("steg"), Mission(drones=2, max_range_m=500, link="ignore"))
        >>> reach["drones"].tolist(), reach["area_km2"].round(1).tolist()
        (['1, 2'], [0.8])
    """
    scenario = with_given_hazards(scenario_of(scenario), hazards, feedback)
    mission = mission_or_default(mission)
    mission = to_plan_for(mission, feedback) if paths is None else mission
    zones = zones_of(no_fly, feedback)
    own = None
    if paths is not None:
        if sites is not None or zones is not None:
            raise InputError("A plan has its own launch points and zones. Leave out those, or the plan.", "paths")
        given = paths_of(paths, scenario.crs, mission, feedback)
        scenario = scenario.with_hazards(known_hazards(given, scenario, scenario.crs)[0])
        plan = plan_from_paths(given, scenario.landscape, mission, feedback)
        starts = [(0, flights[0].resource, plan.launch_of(name)) for name, flights in plan.by_drone.items()]
        zones = plan.all_zones
    elif sites is not None:
        own = _sites_to_draw(sites, best, scenario.crs, feedback)
        team = team_to_estimate(mission)
        starts = [(row, each, xy) for row, xy in enumerate(shapely.get_coordinates(own.geometry)) for each in team]
    else:
        team = team_to_estimate(with_chosen_launches(scenario, mission, zones, None, feedback))
        starts = [(0, each, xy) for each, xy in zip(team, launch_points(scenario, team, feedback), strict=True)]
    if paths is None:
        check_plannable(team)
    with blaming("no_fly"):
        scene = scene_of(scenario, np.array([xy for _, _, xy in starts]))
        zones = as_zones(zones, scenario.crs, scene, feedback)

    names: dict[tuple[int, Resource, float, float], list[str]] = {}
    for row, resource, (x, y) in starts:
        names.setdefault((row, kind_of(resource), x, y), []).append(resource.name)
    shapes = []
    for done, (_, kind, x, y) in enumerate(names):
        feedback.progress(done / len(names))
        shapes.append(ground_in_reach(scenario, kind, np.array([x, y]), zones))
    shapely.prepare(shapes)
    columns = {
        "drones": [", ".join(each) for each in names.values()],
        "area_km2": shapely.area(shapes) / 1e6,
        "poa": [scenario.probability[shapely.contains_xy(each, *scenario.grid.centre_axes())].sum() for each in shapes],
    }
    layer = gpd.GeoDataFrame(columns, geometry=shapes, crs=scenario.crs)
    if own is None:
        return layer
    fields = [name for name in own if name != own.geometry.name and str(name).casefold() not in (*layer, "fid")]
    return layer.join(own[fields].iloc[[row for row, *_ in names]].reset_index(drop=True))


def zones_of(no_fly: GivenZones | Files, feedback: Feedback) -> GivenZones:
    """Return the zones that are given, with any files read."""
    return no_fly if isinstance(no_fly, NoFlyZones) else polygons_of(no_fly, "no_fly", feedback)


def _shares(weights: Sequence[float] | str | None, count: int) -> Floats:
    """Return weights, which may be typed with commas or semicolons between them, as shares that sum to 1."""
    if isinstance(weights, str):
        words = weights.replace(",", ".").split(";") if ";" in weights else weights.replace(",", " ").split()
        try:
            weights = [float(word) for word in words] or None
        except ValueError:
            raise InputError(f"“{weights}” is no list of numbers. Write it as 2, 1, 1.", "weights") from None
    values: list[Any] = [1.0] * count if weights is None else [weights] if isinstance(weights, Real) else list(weights)
    if len(values) != count:
        raise InputError(f"There are {len(values)} weights for {count} scenarios. Give one for each.", "weights")
    for value in values:
        check_number(value, "A weight", "weights", at_least=0)
    if not any(values):
        raise InputError("All weights are 0. Give at least one scenario more.", "weights")
    shares = np.array(values, dtype=float) / max(values)
    return np.asarray(shares / shares.sum())


def _sites_to_draw(sites: Points, best: int, crs: str, feedback: Feedback) -> gpd.GeoDataFrame:
    """Return all of some sites, or the best if they are ranked."""
    check_count(best, "The number of sites", "best", at_least=1)
    with blaming("sites"):
        points = single_points(points_of(sites, crs, "sites"), crs, feedback)
    return points.sort_values("rank", kind="stable").head(best) if "rank" in points else points


def describe_reach(ground: gpd.GeoDataFrame) -> list[str]:
    """Return lines for a log with the area and the probability in reach of the first few launch points."""
    lines = [
        f"In reach of drone {row.drones}: {row.area_km2:,.2f} km², with {row.poa:.1%} of the probability"
        for row in ground.head().itertuples()
    ]
    return lines if len(lines) == len(ground) else [*lines, f"and {len(ground) - len(lines):,} more"]
