"""These jobs say what the searches so far have cleared: by cell, as gaps, and for each search segment."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import geopandas as gpd
import pandas as pd

from ..files.rasters.probability_raster import POD_TAG
from ..files.rasters.raster import write_geotiff
from ..flight.crediting import NothingOverError, with_tracks_for_reports
from ..flight.layers.assignment_layer import Reports
from ..flight.layers.plan_fields import label_of, states_of
from ..flight.layers.repeats import NothingNewError
from ..flight.mission import Mission
from ..flight.notes import describe_basis
from ..geo.arrays import Floats
from ..operation.coverage import Coverage, gaps_of
from ..operation.operation import Operation
from ..operation.segments import ranked_segments
from ..probability.scenario import Scenario
from ..reports import styles
from ..values.errors import InputError, OutputError, blaming
from ..values.feedback import DEFAULT_FEEDBACK, Feedback
from ..values.parameters.flights import ENOUGH_POD, RANK_BY
from ..values.product import NAME, VERSION
from ..values.sortie_states import STATE, as_over
from .arguments import File, Layer, Lines, mission_or_default, named_path, paths_of, segments_of
from .assignments import searched_on_foot
from .outputs import Staging, staged_outputs

_GAPS_IN_LOG = 10
_TO_ASSIGN = (
    "To search on foot: Assign teams (qsarenv assign), with the same paths. It also takes the gaps as segments."
)


@dataclass(frozen=True, kw_only=True, eq=False)
class CoverageMap:
    """A coverage map shows what the searches so far have cleared. `coverage_map` makes one.

    A camera's POD rests on assumed constants.

    Attributes:
        pod: By row and column of the scenario, the chance that a person in that cell would have been found.
        gaps: The patches that are not cleared, each with its `cause`, `poa` and `advice`, the most likely first.
        cumulative_pos: The chance that all the searches would have found the person.

    Example:
        >>> scenario = load_scenario("steg")
        >>> mission = Mission(drones=1, budget_m=2000, pod=0.5)
        >>> coverage_map(scenario, plan_paths(scenario, "square", mission), mission).gaps["cause"].iloc[0]
        'not flown'
    """

    pod: Floats
    gaps: gpd.GeoDataFrame
    cumulative_pos: float
    _coverage: Coverage = field(repr=False)

    @classmethod
    def _of(cls, coverage: Coverage, scenario: Scenario, enough_pod: float) -> CoverageMap:
        """Return the coverage map on the cells of a scenario, which may have been cut from the first map."""
        window = coverage.first.grid.window_of(scenario.grid)
        return cls(
            pod=coverage.pod[window],
            gaps=gaps_of(coverage, enough_pod),
            cumulative_pos=coverage.success,
            _coverage=coverage,
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class Debrief:
    """A debrief says where a search stands, with the flights of the period that is still open.

    `operation` includes that period if it has flights. With no flights at all, there is no `coverage`.
    """

    operation: Operation
    coverage: CoverageMap | None
    segments: gpd.GeoDataFrame | None

    @property
    def gaps(self) -> gpd.GeoDataFrame | None:
        """Return the gaps, or None if nothing was flown."""
        return None if self.coverage is None else self.coverage.gaps


def coverage_map(
    scenario: Scenario,
    paths: Lines | None = None,
    mission: Mission | None = None,
    *,
    assignments: Layer | None = None,
    reported: Reports | None = None,
    enough_pod: float = 0.5,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> CoverageMap:
    """Give the POD so far in each cell, and the gaps.

    Args:
        scenario: The map. The searches of an updated one count.
        paths: What was flown since, as for `score_paths`.
        mission: How that was flown and seen, as for `update_scenario`.
        assignments: Those of the teams on the ground since, as for `update_scenario`.
        reported: The PODs that those teams report, likewise.
        enough_pod: Ground with a lower POD so far is a gap.
        feedback: Where messages and progress go.

    Returns:
        The POD by cell, and the gaps.

    Example:
        >>> scenario = load_scenario("steg")
        >>> x, y = scenario.ipp_xy
        >>> round(float(coverage_map(scenario, [(x, y), (x + 500, y)], Mission(pod=0.6)).pod.max()), 2)
        0.6
    """
    operation = Operation.of(scenario, feedback)
    plans = operation.plans
    mission = mission_or_default(mission)
    flown = None if paths is None else paths_of(paths, scenario.crs, mission, feedback)
    flown, areas = searched_on_foot(scenario, flown, mission, assignments, reported, feedback)
    if flown is not None or areas:
        try:
            since = operation.as_flown(flown, mission, feedback, areas=areas)
            plans = (*with_tracks_for_reports(plans, since, feedback), since)
        except NothingOverError:
            if not plans:
                raise
            feedback.info("Nothing of this period is over yet.")
        except NothingNewError:
            feedback.info("These flights are part of an earlier search of this map, and count once.")
    if not plans:
        raise InputError("Nothing was flown on this map. Give the flown paths, or an updated scenario folder.", "paths")
    if operation.first.origin.searches:
        feedback.warn("The POD so far leaves out the searches whose flights are not beside the map.")
    feedback.info(describe_basis((drone for plan in plans for drone in plan.drones), operation.first.origin.model))
    with blaming("paths"):
        coverage = Coverage.of(operation.first, plans, feedback)
    return CoverageMap._of(coverage, scenario, enough_pod)


def rank_segments(
    scenario: Scenario,
    segments: Layer,
    *,
    paths: Lines | None = None,
    mission: Mission | None = None,
    assignments: Layer | None = None,
    reported: Reports | None = None,
    name_field: str = "",
    rank_by: str = "density",
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> gpd.GeoDataFrame:
    """Give each of your search segments its probability of area (POA) and its POD so far.

    Args:
        scenario: The map. The searches of an updated one count.
        segments: Polygons in a frame or a file, such as CalTopo's export.
        paths: What was flown since, as for `score_paths`.
        mission: How that was flown and seen, as for `update_scenario`.
        assignments: Those of the teams on the ground since, as for `update_scenario`.
        reported: The PODs that those teams report, likewise.
        name_field: The field that names them, if it is not a usual one.
        rank_by: "density", which is the POA per km², or "poa".
        feedback: Where messages and progress go.

    Returns:
        A row per segment, the best first, and one without geometry for the rest of the world.

    Example:
        >>> scenario = load_scenario("steg")
        >>> small = scenario.rings().iloc[:1]
        >>> rank_segments(scenario, small.set_geometry(small.convex_hull))["poa"].round(1).tolist()
        [0.2, 0.8]
    """
    operation = Operation.of(scenario, feedback)
    mission = mission_or_default(mission)
    flown = None if paths is None else paths_of(paths, scenario.crs, mission, feedback)
    flown, areas = searched_on_foot(scenario, flown, mission, assignments, reported, feedback)
    if flown is not None or areas:
        operation = operation.after(flown, mission, "", feedback.part(0, 0.5), areas)
        feedback = feedback.part(0.5, 1)
    with blaming("segments"):
        segments = segments_of(segments, feedback)
        return ranked_segments(operation, segments, name_field, rank_by, feedback)


def debrief(
    scenario: Scenario,
    imports: Sequence[tuple[str, gpd.GeoDataFrame]],
    segments: gpd.GeoDataFrame | None,
    feedback: Feedback,
    assignments: gpd.GeoDataFrame | None = None,
) -> Debrief:
    """Return the update, the coverage and the ranked segments after the imports of the period that is still open.

    Each of `imports` is a name, and a layer that records how it was flown. All of them count, and of the
    `assignments` those that are over or have a track among them.
    """
    operation = Operation.of(scenario, feedback)
    flown = together([_as_over(layer).to_crs(scenario.crs) for _, layer in imports]) if imports else None
    lines, areas = searched_on_foot(scenario, flown, Mission(), assignments, None, feedback)
    if imports or any(each.is_over for each in areas):
        source = ", ".join(name for name, _ in imports) or "assignments"
        try:
            operation = operation.after(lines, Mission(), source, feedback.part(0, 0.4), areas)
        except NothingNewError:
            if imports:
                raise
    covered = None
    if operation.periods:
        coverage = Coverage.of(operation.first, operation.plans, feedback.part(0.4, 0.7))
        covered = CoverageMap._of(coverage, operation.first, ENOUGH_POD.default)
    ranked = None
    if segments is not None:
        ranked = ranked_segments(operation, segments, "", RANK_BY.default, feedback.part(0.7, 1))
    return Debrief(operation=operation, coverage=covered, segments=ranked)


def _as_over(layer: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Return an import in which all that is not marked as aborted is marked as flown."""
    return layer.assign(**{STATE: [as_over(state) for state, _ in states_of(layer)]})


def save_pod(covered: CoverageMap, file: File, staging: Staging | None = None) -> None:
    """Write the POD in each cell of the first map as a GeoTIFF, and beside it the style that QGIS applies."""
    path = named_path(file)
    if path.suffix.lower() not in (".tif", ".tiff"):
        raise OutputError(f"The POD by cell is a GeoTIFF, so “{path.name}” must end in .tif.")
    coverage = covered._coverage
    tags = {POD_TAG: "POD so far, from 0 to 1", "TIFFTAG_SOFTWARE": f"{NAME} {VERSION}"}
    if coverage.first.credit:
        tags["TIFFTAG_COPYRIGHT"] = coverage.first.credit
    with staged_outputs(staging=staging) as staging:
        write_geotiff(staging.path_for(path), coverage.pod, coverage.first.grid, tags)
        staging.path_for(path.with_suffix(".qml")).write_text(styles.pod(), encoding="utf-8")


def describe_coverage(covered: CoverageMap) -> list[str]:
    """Return lines for a log that say how much of the map was cleared, and why the rest was not."""
    coverage = covered._coverage
    first = coverage.first
    lines = [f"Chance of finding (POS) so far: {coverage.found:.2%}, of the {first.total:.2%} on the map"]
    for cause, shares in coverage.shares_left.items():
        if (left := float((first.probability * shares).sum())) >= 0.00005:
            lines.append(f"Left, {cause}: {left:.2%}")
    return lines


def describe_gaps(gaps: pd.DataFrame) -> list[str]:
    """Return the first gaps as lines of a fixed-width table."""
    if gaps.empty:
        return ["There are no gaps that matter."]
    shown = pd.DataFrame(gaps[["rank", "cause", "poa", "area_km2", "pod", "advice"]][:_GAPS_IN_LOG])
    shown.columns = ["Gap", "Cause", "POA", "km²", "POD so far", "Advice"]
    formats = {"POA": "{:.2%}".format, "km²": "{:.2f}".format, "POD so far": "{:.0%}".format}
    lines = str(shown.to_string(index=False, formatters=formats)).splitlines()
    notes = [f"and {len(gaps) - len(shown):,} smaller ones"] if len(gaps) > len(shown) else []
    notes += [_TO_ASSIGN] if shown["Advice"].str.contains("on foot").any() else []
    return [*lines, ". ".join(notes)] if notes else lines


def describe_segments(table: pd.DataFrame) -> list[str]:
    """Return a ranking of segments as lines of a fixed-width table."""
    shown = pd.DataFrame(table[["rank", "name", "poa", "poa_per_km2", "pod"]])
    shown = shown.astype({"rank": object}).fillna({"rank": ""})
    shown.columns = ["Rank", "Segment", "POA", "Per km²", "POD so far"]
    return str(shown.to_string(index=False, float_format="{:.2%}".format, na_rep="")).splitlines()


def together(layers: Sequence[gpd.GeoDataFrame]) -> gpd.GeoDataFrame:
    """Return several imports as one layer. Each one's times count from its own start, so its drones are renamed."""
    if len(layers) == 1:
        return layers[0]
    renamed = [
        layer.assign(drone=[f"{label_of(name)} ({number})" for name in layer["drone"]])
        for number, layer in enumerate(layers, start=1)
    ]
    return pd.concat(renamed, ignore_index=True)
