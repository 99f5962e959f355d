"""The table of parameters in the algorithms and in the dock's state."""

import json

import pytest
from qgis.core import QgsProcessingFeedback, QgsProcessingOutputDefinition

from qsarenv.core.values.parameters.kinds import is_given
from qsarenv.processing_provider.provider import ALGORITHMS
from qsarenv.sarenv_qgis.state import State
from qsarenv.sarenv_qgis.team import mission_arguments, mission_from
from support.algorithms import run


class Warnings(QgsProcessingFeedback):
    def __init__(self):
        super().__init__()
        self.unknown = []

    def pushWarning(self, text):
        if "no parameter" in text:
            self.unknown.append(text)


def plan(steg, **parameters):
    feedback = Warnings()
    usual = {"MAP": str(steg / "probability.tif"), "PLANNER": "pizza", "DRONES": 1, "BUDGET_KM": 1}
    return run("planpaths", usual | parameters, feedback), feedback.unknown


@pytest.mark.parametrize(("key", "near"), [("NOFLY", "NO_FLY"), ("sorties", "SORTIES")])
def test_an_unknown_key_gets_a_warning_with_the_near_one(steg, key, near):
    results, (warning,) = plan(steg, **{key: 2})
    assert f"“{key}”" in warning
    assert f"Did you mean {near}" in warning
    assert results["LENGTH_KM"] == pytest.approx(1)


def test_the_docks_mission_reaches_the_planner_under_known_keys(steg):
    results, warnings = plan(steg, **mission_arguments(State(aircraft=None, drones=3, budget_km=0.5, altitude_m=60.0)))
    assert warnings == []
    assert [feature["altitude_m"] for feature in results["OUTPUT"].getFeatures()] == [60] * 3


def test_the_docks_state_is_saved_whole_and_its_values_are_given():
    state = State(drones=3, altitude_m=60.0, return_to_launch=True, launch="47.11, 9.58", size="large")
    state.save()
    assert State.load() == state
    assert is_given(mission_from(State()).altitude_m)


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
