"""The whole chain on the shipped sample, without QGIS."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ..files.rasters.elevation_sources import Elevation
from ..files.staging import staged
from ..files.vectors.vector import save_layer
from ..flight.mission import Mission
from ..planning.comparison import Comparison
from ..probability.persons import sample_persons
from ..reports import styles
from ..values import sample
from ..values.feedback import Feedback
from ..values.vocabulary import USUAL_PLANNERS
from .building import Sources, build_scenario
from .comparing import compare_and_report
from .map_request import MapRequest
from .saving import save_scenario

REPORT_FILE = "report.html"
AIRCRAFT = "M3T"


def run_demo(folder: Path, feedback: Feedback) -> Comparison:
    """Make `folder` a scenario folder that also holds persons, the planners' paths, their ranking and the report."""
    sources = Sources(osm_file=sample.OSM_FILE, elevation=Elevation.given(sample.ELEVATION_FILE))
    settings = MapRequest(ipp=sample.IPP, climate=sample.CLIMATE).settings(sources, feedback)
    scenario, features = build_scenario(settings, sources, feedback.part(0, 0.4))
    scenario = replace(scenario, name=sample.NAME)
    persons = sample_persons(scenario)
    comparison, report = compare_and_report(
        scenario, Mission(aircraft=AIRCRAFT), USUAL_PLANNERS, (), persons, feedback=feedback.part(0.4, 1)
    )
    with staged() as staging:
        save_scenario(scenario, features, folder, staging, feedback)
        save_layer(persons, folder / "persons.gpkg", staging, styles.persons())
        for name, score in comparison.scores.items():
            save_layer(score.paths(), folder / f"{name}.gpkg", staging, styles.paths(score.drones["drone"]))
        comparison.ranking().to_csv(staging.path_for(folder / "ranking.csv"), index=False)
        staging.path_for(folder / REPORT_FILE).write_text(report, encoding="utf-8")
    return comparison
