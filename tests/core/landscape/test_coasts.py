"""The sea, cut multipolygons, and the edge of the world."""

import numpy as np
import pytest
import shapely

from qsarenv.core import InputError, Mission, plan_paths, sample_persons, score_paths
from qsarenv.core.values.position import Position
from support import maps
from support.log import Log
from support.osm import OsmFile, map_of, square, value_at


def coast(*tags_and_points):
    """Land to the west of x = 200, where the coastline runs north in two ways."""
    osm = OsmFile()
    osm.way([(200, -5000), (200, 10)], natural="coastline")
    osm.way([(200, 10), (200, 5000)], natural="coastline")
    for tags, points in tags_and_points:
        osm.way(points, **tags)
    return osm


def eastings(scenario):
    return np.broadcast_to(scenario.grid.centre_axes()[0] - scenario.ipp_xy[0], scenario.grid.shape)


@pytest.mark.parametrize("tags", ["default", "sarenv"])
def test_the_sea_gets_nothing_and_the_land_keeps_each_ring_s_share(tmp_path, tags):
    osm = coast(({"barrier": "fence"}, [(-3000, 300), (3000, 300)]), ({"natural": "wetland"}, square(200, -300, 150)))
    log = Log()
    scenario = map_of(osm.save(tmp_path / "a.osm"), size="medium", tags=tags, feedback=log.feedback)
    features = scenario.features
    assert not log.warnings
    assert not scenario.probability[eastings(scenario) > 215].any()
    assert scenario.probability[(eastings(scenario) < 200) & (scenario.grid.distances_m(scenario.ipp_xy) < 1800)].all()
    assert [scenario.probability_within(600), scenario.total] == pytest.approx([0.219, 0.563], abs=0.005)
    assert features[features["class"] == "sea"]["poa"].tolist() == [0]
    assert sample_persons(scenario, 2000, features=features).geometry.x.max() < maps.X + 201
    assert np.abs(map_of(layers=features, size="medium").probability - scenario.probability).sum() < 1e-4


@pytest.mark.parametrize("more_tags", [{}, {"place": "island"}])
def test_an_island_gets_the_share_of_the_distances_without_land(tmp_path, more_tags):
    osm = OsmFile()
    osm.way(square(0, 0, 400), natural="coastline", **more_tags)
    osm.way(square(1200, 0, 100), natural="coastline")
    scenario = map_of(osm.save(tmp_path / "a.osm"), size="medium")
    assert scenario.total == pytest.approx(0.563, abs=0.005)
    assert [value_at(scenario, x, 0) > 0 for x in (0, 300, 700, 1200, -1200)] == [True, True, False, True, False]


def test_a_file_that_ends_inside_the_circle_still_shows_its_sea(tmp_path):
    osm = OsmFile(reach_m=1000)
    osm.way([(200, -1100), (200, 1100)], natural="coastline")
    scenario = map_of(osm.save(tmp_path / "a.osm"), size="medium")
    assert [value_at(scenario, x, 0) > 0 for x in (0, 600)] == [True, False]


@pytest.mark.parametrize("second", [[(200, 40), (200, 5000)], [(200, 5000), (200, 10)]], ids=["gap", "reversed"])
def test_a_broken_coastline_hides_no_land(tmp_path, second):
    osm, log = OsmFile(), Log()
    osm.way([(200, -5000), (200, 10)], natural="coastline")
    osm.way(second, natural="coastline")
    scenario = map_of(osm.save(tmp_path / "a.osm"), feedback=log.feedback)
    assert log.warned("The coastline has a gap or a reversed piece")
    assert value_at(scenario, -400, 0) > 0
    assert value_at(scenario, 400, 0) > 0


def test_an_ipp_in_the_sea_gets_a_warning(tmp_path):
    osm, log = OsmFile(), Log()
    osm.way([(-200, -5000), (-200, 5000)], natural="coastline")
    assert map_of(osm.save(tmp_path / "a.osm"), feedback=log.feedback).total == pytest.approx(0.219, abs=0.005)
    assert log.warned("The IPP lies in the sea")


def test_a_multipolygon_with_an_open_outline_is_named_and_one_with_a_missing_hole_is_kept(tmp_path):
    osm, log = OsmFile(), Log()
    osm.multipolygon([osm.way([(-500, 0), (-200, 0), (-200, 9000)]), 998], natural="water", name="Cut Lake")
    osm.multipolygon([osm.way(square(250, 0, 150))], [osm.way(square(250, 0, 50)), 999], landuse="forest")
    osm.multipolygon([osm.way([(5000, 0), (6000, 0)]), 997], landuse="meadow")
    features = map_of(osm.save(tmp_path / "a.osm"), feedback=log.feedback).features
    assert len(log.warnings) == 1
    assert log.warned("1 multipolygon in the search area (1 water; such as Cut Lake) cannot be closed")
    assert features[["class", "area_m2"]].values.tolist() == [["woodland", pytest.approx(300**2 - 100**2, rel=0.001)]]


@pytest.mark.slow
def test_an_area_without_features_gives_a_distance_only_map(tmp_path):
    log = Log()
    scenario = map_of(OsmFile().save(tmp_path / "a.osm"), feedback=log.feedback)
    assert scenario.features.empty
    assert log.warned("only the distance from the IPP")
    assert value_at(scenario, 300, 0) == pytest.approx(value_at(scenario, 0, -300), rel=0.01)
    with pytest.raises(InputError, match="No cell"):
        map_of(tmp_path / "a.osm", model="paper")


@pytest.mark.parametrize("lon", [179.999, -179.999])
@pytest.mark.parametrize("reach_m", [5000, None])
def test_a_circle_across_longitude_180(tmp_path, lon, reach_m):
    ipp, log = Position(lat=-16.8, lon=lon), Log()
    osm = OsmFile(ipp, reach_m)
    for x in (-700, 700):
        osm.way(square(x, 0, 450), landuse="meadow")
        osm.way([(x, -900), (x, 900)], highway="track")
    scenario = map_of(osm.save(tmp_path / "a.osm"), ipp, feedback=log.feedback)
    assert not log.warnings
    assert list(scenario.features["class"]) == ["field", "field"]
    assert value_at(scenario, -420, 0) == pytest.approx(value_at(scenario, 420, 0), rel=0.01)
    paths = plan_paths(scenario, "spiral", Mission(aircraft="ideal", drones=1))
    assert np.ptp(shapely.get_coordinates(paths.to_crs(4326).geometry)[:, 0]) > 359
    assert score_paths(scenario, paths.to_crs(4326)).probability == pytest.approx(scenario.total, rel=0.03)
