"""A plan goes from job to job as it is, and is held to the rules of its layer."""

import geopandas as gpd
import pandas as pd
import pytest
import shapely

from qsarenv.core import (
    SAMPLE_ELEVATION,
    SAMPLE_OSM,
    InputError,
    Mission,
    Operation,
    build_scenario,
    coverage_map,
    plan_paths,
    read_team,
    score_paths,
    update_scenario,
)
from qsarenv.core.flight.layers import plan_from_paths
from qsarenv.core.jobs.plans import make_plan
from qsarenv.core.values.feedback import SILENT, Feedback

pytestmark = pytest.mark.filterwarnings("ignore::qsarenv.core.SearchWarning")

KITE = {"name": "Kite", "altitude_m": 60, "speed_mps": 6, "battery_min": 5, "batteries": 2}
OWL = {"name": "Owl", "aircraft": "M30T", "altitude_m": 100, "battery_min": 5}
TWO = {"drones": 2, "budget_m": 800}


@pytest.fixture(scope="module")
def scenario():
    return build_scenario(
        "47.11, 9.58", osm=SAMPLE_OSM, elevation=SAMPLE_ELEVATION, climate="temperate", size="small", feedback=SILENT
    )


def scored(scenario, paths, mission):
    said = []
    return score_paths(scenario, paths, mission, feedback=Feedback(info=said.append, warn=said.append)), said


def track(scenario, **cells):
    x, y = scenario.ipp_xy
    line = shapely.LineString([(x, y, 60), (x + 300, y, 60), (x + 300, y + 300, 60)])
    cells = {"kind": "track", "times_s": "0 30 60", "height_reference": "ground"} | cells
    return gpd.GeoDataFrame([cells], geometry=[line], crs=scenario.crs)


@pytest.mark.parametrize(
    ("planned_for", "given"),
    [
        (TWO, {}),
        (TWO, {"aircraft": "ideal", "speed_mps": 4}),
        (TWO | {"aircraft": "ideal", "sorties": 2}, {"aircraft": "M30T", "altitude_m": 50}),
        (TWO, {"team": [KITE, OWL]}),
        ({"team": [KITE, OWL]}, {"team": [OWL | {"pod": 0.3}, KITE | {"batteries": 1, "turnaround_s": 900}]}),
    ],
)
def test_a_plan_scores_as_its_layer_does_and_is_not_parsed(scenario, monkeypatch, planned_for, given):
    zone = shapely.Point(scenario.ipp_xy[0] + 150, scenario.ipp_xy[1]).buffer(30)
    arguments = (scenario, "square", Mission(**planned_for))
    expected, told = scored(scenario, plan_paths(*arguments, no_fly=zone), Mission(**given))
    monkeypatch.delattr(plan_from_paths, "plan_from_layer")
    score, said = scored(scenario, make_plan(*arguments, no_fly=zone), Mission(**given))
    assert score.summary() == pytest.approx(expected.summary())
    assert said == told
    pd.testing.assert_frame_equal(*(each.paths().drop(columns="zones") for each in (score, expected)))


def test_a_plan_is_timed_again_over_other_ground(scenario):
    level = scenario.with_terrain(None)
    score = score_paths(scenario, make_plan(level, "square", Mission(**TWO)))
    expected = score_paths(scenario, plan_paths(level, "square", Mission(**TWO)))
    assert score.summary() == pytest.approx(expected.summary())


def test_a_planners_plan_clears_what_its_layer_does(scenario):
    plan, layer = (job(scenario, "square", Mission(**TWO)) for job in (make_plan, plan_paths))
    for mission in (None, Mission(pod=0.2)):
        assert update_scenario(scenario, plan, mission).total == update_scenario(scenario, layer, mission).total
    with pytest.raises(InputError, match="plain disc"):
        coverage_map(scenario, make_plan(scenario, "square", Mission(aircraft="ideal", **TWO)))


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        ({"height_reference": "ellipsoid", "pod": 0.5}, "not known how high"),
        ({"kind": "assignment", "times_s": None, "pod": 0.5}, "not searched tracks"),
        ({"camera": "foot"}, "flown and not walked"),
        ({}, "not known how well"),
    ],
)
@pytest.mark.parametrize("mission", [None, Mission(speed_mps=9)])
def test_lines_that_must_clear_no_ground_do_not_as_a_plan_either(scenario, cells, said, mission):
    layer = track(scenario, **cells)
    for paths in (layer, score_paths(scenario, layer).plan):
        for job in (update_scenario, coverage_map):
            with pytest.raises(InputError, match=said):
                job(scenario, paths, mission)


def test_a_logs_plan_counts_once(scenario):
    plan = score_paths(scenario, track(scenario, pod=0.5)).plan
    searched = update_scenario(scenario, plan)
    with pytest.raises(InputError, match="counts once"):
        update_scenario(searched, plan)


def test_the_papers_drone_is_known_by_the_row_of_its_name(scenario):
    x, y = scenario.ipp_xy
    lines = [shapely.LineString([(x, y + north_m), (x + 200, y + north_m)]) for north_m in (0, 200)]
    layer = gpd.GeoDataFrame({"drone": ["A", "B"], "fov_deg": [45, None]}, geometry=lines, crs=scenario.crs)
    with pytest.raises(InputError, match="drone A has a plain disc"):
        update_scenario(scenario, layer, Mission(team=[{"name": "B", "aircraft": "ideal"}, {"name": "A"}]))
    team = [{"name": "B", "pod": 0.5}, {"name": "A", "aircraft": "ideal"}]
    (period,) = Operation.of(update_scenario(scenario, layer, Mission(team=team))).periods
    assert [flight.resource.pod for flight in period.flights] == [1, 0.5]


def test_a_team_table_may_be_pasted_with_its_fence_and_have_remarks_and_joined_letters(tmp_path):
    name = "Pilot \U0001f9d1\u200d\U0001f692"
    (tmp_path / "team.csv").write_text(f"```csv\nname,remarks,altitude_m\n{name},new,60\n```\n", encoding="utf-8")
    assert read_team(tmp_path / "team.csv") == [{"name": name, "altitude_m": 60}]
    with pytest.raises(InputError, match="control character"):
        Mission(team=[{"name": "\x1b[31mKite"}])
