"""The table of parameters in the algorithms and in the dock's state."""

import json
from dataclasses import replace

import pytest
from qgis.core import QgsProcessingException, QgsProcessingOutputDefinition, QgsSettings

from qsarenv.core import Mission
from qsarenv.core.flight.resource import Resource
from qsarenv.core.values.feedback import SILENT
from qsarenv.processing_provider.provider import ALGORITHMS
from qsarenv.sarenv_qgis import saved_teams
from qsarenv.sarenv_qgis.dialogs import mission_arguments
from qsarenv.sarenv_qgis.state import State
from support.algorithms import run


def plan(steg, **parameters):
    usual = {"MAP": str(steg / "probability.tif"), "PLANNER": "pizza", "DRONES": 1, "BUDGET_KM": 1}
    return run("planpaths", usual | parameters)


@pytest.mark.parametrize(("key", "near"), [("NOFLY", "NO_FLY"), ("sorties", "SORTIES")])
def test_an_unknown_key_is_refused_with_the_near_one(steg, key, near):
    with pytest.raises(QgsProcessingException, match=f"“{key}”.*Did you mean {near}"):
        plan(steg, **{key: 2})


def test_the_docks_mission_reaches_the_planner_under_known_keys(steg):
    results = plan(steg, **mission_arguments(State(aircraft="ideal", drones=3, budget_km=0.5, altitude_m=60.0)))
    assert [feature["altitude_m"] for feature in results["OUTPUT"].getFeatures()] == [60] * 3


def test_the_docks_state_is_saved_whole():
    state = State(drones=3, altitude_m=60.0, return_to_launch=True, launch="47.11, 9.58", size="large")
    state.save()
    assert State.load() == state


def test_the_docks_team_is_at_first_that_of_every_front_end():
    assert State().team.mission(SILENT).with_defaults() == Mission().with_defaults()


@pytest.mark.parametrize(
    ("stored", "aircraft", "camera", "pod"),
    [
        ({"aircraft": None, "camera": None}, None, None, 0.8),
        ({"aircraft": "M3T", "camera": None}, "M3T", None, 0.8),
        ({"aircraft": "M30T", "camera": "M30T-wide"}, "M30T", "M30T-wide", None),
        ({"own": [{"aircraft": None, "camera": None, "battery_min": None, "launch": ""}]}, None, None, 0.8),
    ],
)
def test_a_team_of_format_version_2_flies_as_it_did(project, stored, aircraft, camera, pod):
    stored = {"drones": 2, "fov_deg": 50.0, "budget_km": 5.0, "no_fly_margin_m": 0.0} | stored
    project.writeEntry("qsarenv", "dock", json.dumps(stored | {"format_version": 2, "pod": 0.8}))
    QgsSettings().setValue("qsarenv/teams", json.dumps({"ours": stored}))
    try:
        saved = replace(State(), **saved_teams.changes_for("ours", State()))
    finally:
        QgsSettings().remove("qsarenv/teams")

    assert State.load().pod == pod
    for state in (State.load(), saved):
        drone = Resource.of(state.team.mission(SILENT))
        assert (drone.aircraft, drone.camera and drone.camera.name, drone.no_fly_margin_m) == (aircraft, camera, 0)
        assert camera or drone.fov_deg == 50


def test_a_stored_value_of_the_wrong_type_has_its_default(project):
    project.writeEntry("qsarenv", "dock", json.dumps({"drones": 2.5, "altitude_m": "high", "speed_mps": None}))
    assert State.load() == State()


def test_each_instance_has_the_definitions_that_its_algorithm_gives():
    def described(definition):
        if isinstance(definition, QgsProcessingOutputDefinition):
            return type(definition), definition.name(), definition.description()
        return type(definition), definition.toVariantMap(), definition.guiDefaultValueOverride()

    for kind in ALGORITHMS:
        instance = kind().create()
        for definition in kind().definitions():
            is_output = isinstance(definition, QgsProcessingOutputDefinition)
            find = instance.outputDefinition if is_output else instance.parameterDefinition
            assert described(find(definition.name())) == described(definition)
