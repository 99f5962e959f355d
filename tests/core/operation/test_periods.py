import geopandas as gpd
import numpy as np
import pytest
import shapely

from qsarenv.core import Mission, Operation, coverage_map, update_scenario
from qsarenv.core.flight.layers.plan_to_layer import drone_layer
from qsarenv.core.jobs.coverage import debrief
from qsarenv.core.values.feedback import SILENT
from support import maps
from support.maps import around_ipp

TWO_OF_TEN_ROWS = Mission(aircraft="ideal", altitude_m=30, fov_deg=90, pod=0.5)
ACROSS = around_ipp(shapely.LineString([(-400, 0), (400, 0)]))


@pytest.fixture
def begun():
    return maps.scenario_of(np.ones((10, 10)))


@pytest.mark.parametrize(("imports", "share"), [(1, 0.5), (2, 0.75)])
def test_each_import_is_a_pass_of_its_own(begun, imports, share):
    flown = drone_layer(Operation.of(begun).as_flown([ACROSS], TWO_OF_TEN_ROWS, SILENT))
    result = debrief(begun, [("log", flown)] * imports, None, SILENT)
    assert result.operation.now.origin.success == pytest.approx(0.2 * share)
    assert len(result.operation.periods) == 1


def test_before_any_flight_only_segments_are_ranked(begun):
    half = gpd.GeoDataFrame(geometry=[around_ipp(shapely.box(0, -150, 150, 150))], crs=maps.CRS)
    result = debrief(begun, [], half, SILENT)
    assert (result.coverage, result.gaps) == (None, None)
    assert list(result.segments["poa"]) == pytest.approx([0.5, 0.5]), "the rest of the map has a row too"


def test_the_last_period_can_be_taken_off(begun):
    once = update_scenario(begun, [ACROSS], TWO_OF_TEN_ROWS, source="first", feedback=SILENT)
    twice = Operation.of(update_scenario(once, [ACROSS], TWO_OF_TEN_ROWS, source="second", feedback=SILENT))
    assert [(period.number, period.source) for period in twice.periods] == [(1, "first"), (2, "second")]
    back = twice.without_last_period(SILENT)
    assert [search.source for search in back.now.origin.searches] == ["first"]
    assert back.now.origin.success == pytest.approx(0.1)
    assert Operation.of(once).without_last_period(SILENT).now.probability == pytest.approx(begun.probability)


def test_a_plan_is_flown_as_it_is_unless_a_mission_overrules_it(begun):
    plan = Operation.of(begun).as_flown([ACROSS], TWO_OF_TEN_ROWS, SILENT)
    operation = Operation.of(update_scenario(begun, plan, feedback=SILENT))
    assert operation.periods[0].flights[0] is plan.flights[0]
    assert operation.figures()["pos"] == pytest.approx(0.1)
    assert coverage_map(begun, plan, Mission(pod=0.25), feedback=SILENT).cumulative_pos == pytest.approx(0.05)


def test_a_cut_of_an_updated_map_keeps_its_history(begun):
    cut = update_scenario(begun, [ACROSS], TWO_OF_TEN_ROWS, feedback=SILENT).within_radius(70)
    operation = Operation.of(cut)
    assert (operation.first.grid, operation.now, len(operation.periods)) == (begun.grid, cut, 1)
    assert cut.share_left.shape == cut.grid.shape
