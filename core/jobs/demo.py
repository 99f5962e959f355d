"""This job runs the whole chain on the shipped sample, without QGIS."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ..files.staging import staged
from ..files.vectors.vector import save_layer
from ..flight.mission import Mission
from ..planning.comparison import Comparison
from ..reports import styles
from ..values import sample
from ..values.feedback import Feedback
from ..values.vocabulary import USUAL_PLANNERS
from .comparisons import compare_plans
from .maps import build_scenario
from .persons import sample_persons
from .scenarios import save_scenario

REPORT_FILE = "report.html"
AIRCRAFT = "M3T"


def run_demo(folder: Path, feedback: Feedback) -> Comparison:
    """Make `folder` a scenario folder that also holds persons, the planners' paths, their ranking and the report."""
    scenario = build_scenario(
        sample.IPP,
        osm=sample.OSM_FILE,
        elevation=sample.ELEVATION_FILE,
        climate=sample.CLIMATE,
        feedback=feedback.part(0, 0.4),
    )
    scenario = replace(scenario, name=sample.NAME)
    persons = sample_persons(scenario)
    with staged() as staging:
        comparison = compare_plans(
            scenario,
            USUAL_PLANNERS,
            Mission(aircraft=AIRCRAFT),
            persons,
            report=folder / REPORT_FILE,
            staging=staging,
            feedback=feedback.part(0.4, 1),
        )
        save_scenario(scenario, folder, staging=staging, feedback=feedback)
        save_layer(persons, folder / "persons.gpkg", staging, styles.persons())
        for name, score in comparison.scores.items():
            save_layer(score.paths(), folder / f"{name}.gpkg", staging, styles.paths(score.drones["drone"]))
        comparison.ranking().to_csv(staging.path_for(folder / "ranking.csv"), index=False)
    return comparison
