"""Models that the modeler saved with the release 0.2.0. Each step holds every value that its dialog showed.

Both plan two M3T, and then score the plan and update the map. The figures here are those that 0.2.0 gave. Only the
team's total is compared, since a new plan's take-off times decide which drone is first over ground that both see.
The planner is changed to spiral, for those figures too, since square now fits itself to the budget. The
battery is one on which both releases finish the spiral, since thin air now spends it sooner.
"""

import shutil
from pathlib import Path

import processing
import pytest
from qgis.core import (
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildParameterSource,
)

from support.algorithms import column

RELEASED = Path(__file__).parents[1] / "released" / "version-2"


@pytest.fixture
def first_map(tmp_path):
    return str(shutil.copytree(RELEASED / "searched", tmp_path / "searched") / "first.tif")


def saved(name, without=None):
    model = QgsProcessingModelAlgorithm()
    assert model.fromFile(str(RELEASED / "models" / f"{name}.model3"))
    change(model, "planpaths", PLANNER="spiral", BATTERY_MIN=60)
    if without:
        model.removeChildAlgorithm(without)
    return model


def change(model, step, **values):
    child = model.childAlgorithm(step)
    for key, value in values.items():
        child.addParameterSources(key, [QgsProcessingModelChildParameterSource.fromStaticValue(value)])
    model.setChildAlgorithm(child)


def run(model, first_map):
    feedback = QgsProcessingFeedback()
    outputs = {each.name(): "TEMPORARY_OUTPUT" for each in model.destinationParameterDefinitions()}
    return processing.run(model, {"map": first_map} | outputs, feedback=feedback), feedback.textLog()


def test_a_model_that_overrules_nothing_gives_the_scores_that_it_gave(first_map):
    results, log = run(saved("untouched", without="updateprobability"), first_map)
    assert sum(column(results["scores"], "probability")) == pytest.approx(0.6175411 + 0.1669129, rel=1e-3)
    assert "For: M3T with a disc of 45°" in log
    assert "were planned with" not in log


@pytest.mark.slow
def test_its_update_asks_for_the_pod_that_it_used_to_assume(first_map):
    model = saved("untouched")
    with pytest.raises(QgsProcessingException, match="not known how well the ground was seen"):
        run(model, first_map)
    change(model, "updateprobability", POD=0.8)
    assert run(model, first_map)[0]["CHILD_RESULTS"]["updateprobability"]["POS"] == pytest.approx(0.6437173, rel=1e-3)


@pytest.mark.slow
def test_each_value_that_its_tick_used_to_set_aside_is_pointed_out(first_map):
    _, log = run(saved("camera", without="updateprobability"), first_map)
    assert "planned with altitude_m = 50, but 80 is given and used" in log
    assert "planned with camera = M3T-thermal, but a plain disc" in log
    with pytest.raises(QgsProcessingException, match="not known how well the ground was seen"):
        run(saved("camera"), first_map)


def test_with_those_values_cleared_it_gives_what_it_gave(first_map):
    model = saved("camera")
    for step in ("scorepaths", "updateprobability"):
        change(model, step, ALTITUDE_M=None, FOV_DEG=None, SPEED_MPS=None)
    results, log = run(model, first_map)
    assert sum(column(results["scores"], "probability")) == pytest.approx(0.4234581 + 0.1398885, rel=1e-3)
    assert results["CHILD_RESULTS"]["updateprobability"]["POS"] == pytest.approx(0.5633467, rel=1e-3)
    assert "were planned with" not in log
