import geopandas as gpd
import numpy as np
import pytest
import shapely

from qsarenv.core import Mission
from qsarenv.core.flight.layers.plan_to_layer import drone_layer
from qsarenv.core.operation.debrief import debrief
from qsarenv.core.operation.operation import Operation
from qsarenv.core.operation.replaying import without_last_period
from qsarenv.core.values.feedback import SILENT
from support import maps
from support.maps import around_ipp

TWO_OF_TEN_ROWS = Mission(aircraft="ideal", altitude_m=30, fov_deg=90, pod=0.5)
ACROSS = around_ipp(shapely.LineString([(-400, 0), (400, 0)]))


@pytest.fixture
def begun():
    return Operation.starting_at(maps.scenario_of(np.ones((10, 10))))


@pytest.mark.parametrize(("imports", "share"), [(1, 0.5), (2, 0.75)])
def test_each_import_is_a_pass_of_its_own(begun, imports, share):
    flown = drone_layer(begun.as_flown([ACROSS], TWO_OF_TEN_ROWS, SILENT))
    result = debrief(begun, [("log", flown)] * imports, None, SILENT)
    assert result.operation.now.origin.success == pytest.approx(0.2 * share)
    assert len(result.operation.periods) == 1


def test_before_any_flight_only_segments_are_ranked(begun):
    half = gpd.GeoDataFrame(geometry=[around_ipp(shapely.box(0, -150, 150, 150))], crs=maps.CRS)
    result = debrief(begun, [], half, SILENT)
    assert (result.coverage, result.gaps) == (None, None)
    assert list(result.segments["poa"]) == pytest.approx([0.5, 0.5]), "the rest of the map has a row too"


def test_the_last_period_can_be_taken_off(begun):
    once = begun.after([ACROSS], TWO_OF_TEN_ROWS, "first", SILENT)
    back = without_last_period(once.after([ACROSS], TWO_OF_TEN_ROWS, "second", SILENT), SILENT)
    assert [search.source for search in back.now.origin.searches] == ["first"]
    assert back.now.origin.success == pytest.approx(0.1)
    assert without_last_period(once, SILENT).now.probability == pytest.approx(begun.now.probability)
