"""Maps from what a Python user has in memory."""

import geopandas as gpd
import numpy as np
import osmnx
import pandas as pd
import pytest
import shapely

from qsarenv.core import (
    InputError,
    Mission,
    Scenario,
    SearchWarning,
    build_scenario,
    load_scenario,
    plan_paths,
    sample_persons,
    save_scenario,
    score_paths,
    update_scenario,
)
from support import maps, rasters

IPP = (47.11, 9.58)
HIKER = {"terrain": "flat", "climate": "dry"}
SMALL = {**HIKER, "radii_km": (0.2, 0.4, 0.6, 0.8), "size": "medium", "model": "empirical"}


def one_likely_cell():
    values = np.zeros((4, 6))
    values[0, 5] = 0.4
    return values


@pytest.mark.parametrize(("first_row", "north_m"), [("north", 150), ("south", -150)])
def test_an_array_lies_around_the_ipp(first_row, north_m):
    scenario = Scenario.from_array(one_likely_cell(), IPP, 100, first_row=first_row)
    persons = shapely.get_coordinates(sample_persons(scenario, 50).geometry) - (maps.X, maps.Y)
    assert np.abs(persons - (250, north_m)).max() <= 50
    assert (scenario.crs, scenario.total) == (maps.CRS, pytest.approx(0.4))


def test_an_array_may_have_its_corner_anywhere():
    scenario = Scenario.from_array(np.ones((2, 3)), IPP, 10, south_west=(maps.X - 5, maps.Y - 1))
    assert scenario.grid.bounds == pytest.approx((maps.X - 5, maps.Y - 1, maps.X + 25, maps.Y + 19))


def test_an_array_is_copied_and_its_holes_count_as_nothing():
    values = np.ma.masked_equal([[2, np.nan], [-9999, 6]], -9999)
    scenario = Scenario.from_array(values, IPP)
    values[0, 0] = 100
    assert scenario.probability.tolist() == [[0.25, 0], [0, 0.75]]


@pytest.mark.parametrize("format", ["qsarenv", "sarenv"])
def test_an_array_is_saved_whole(tmp_path, format):
    scenario = Scenario.from_array(np.arange(600).reshape(20, 30), IPP)
    save_scenario(scenario, tmp_path, format=format)
    opened = load_scenario(tmp_path)
    assert opened.probability == pytest.approx(scenario.probability, rel=1e-6)
    assert opened.grid.bounds == pytest.approx(scenario.grid.bounds)


def test_an_array_is_planned_on_and_updated():
    scenario = Scenario.from_array(np.ones((20, 30)), IPP)
    mission = Mission(aircraft="ideal", drones=1, budget_m=30_000, pod=0.5)
    paths = plan_paths(scenario, "lawnmower", mission)
    found = score_paths(scenario, paths).probability
    assert found == pytest.approx(0.5, abs=0.05)
    assert update_scenario(scenario, paths, mission).total == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([1, 2], {}, "shape"),
        ([[1, 2], [3]], {}, "rows of equal length"),
        ([[1, -1]], {}, "negative"),
        ([[1, np.inf]], {}, "infinite"),
        ([[0, np.nan]], {}, "no probability"),
        (np.zeros((0, 3)), {}, "no probability"),
        (np.broadcast_to(1.0, (8000, 8000)), {}, "the limit is 50,000,000"),
        ([[1]], {"cell_m": 0}, "cell"),
        ([[1]], {"south_west": (9.58, 47.11)}, "outside the array"),
        ([[1]], {"first_row": "up"}, "north"),
    ],
)
def test_a_bad_array_is_refused(values, options, message):
    with pytest.raises(InputError, match=message):
        Scenario.from_array(values, IPP, **options)


def test_the_terrain_is_reached_cell_by_cell(tmp_path):
    save_scenario(Scenario.from_array(np.ones((10, 20)), IPP), tmp_path / "map")
    assert load_scenario(tmp_path / "map").elevation is None
    rows, columns = np.indices((60, 60))
    file = rasters.write_raster(tmp_path / "ground.tif", 1000 + 3 * columns + rows)
    heights_m = load_scenario(tmp_path / "map", elevation=file).elevation
    assert heights_m == pytest.approx(1000 + 3 * columns[25:35, 20:40] + rows[25:35, 20:40], abs=0.01)


@pytest.fixture
def osm_file(tmp_path):
    """A path, a wood, and a road around them."""
    ways = {
        '<tag k="highway" v="path"/>': [(-900, 100), (0, 150), (900, 100)],
        '<tag k="landuse" v="forest"/>': [(-300, -300), (100, -300), (100, -50), (-300, -50), (-300, -300)],
        '<tag k="highway" v="residential"/>': [(-900, -900), (900, -900), (900, 900), (-900, 900)],
    }
    places = {place: maps.at(*place) for way in ways.values() for place in way}
    ids = {place: number for number, place in enumerate(places, start=1)}
    lines = [f'<node id="{ids[place]}" lat="{at.lat:.7f}" lon="{at.lon:.7f}"/>' for place, at in places.items()]
    for number, (tag, way) in enumerate(ways.items(), start=1):
        lines += [f'<way id="{number}">', *(f'<nd ref="{ids[place]}"/>' for place in way), tag, "</way>"]
    file = tmp_path / "data.osm"
    file.write_text("\n".join(['<osm version="0.6">', *lines, "</osm>"]))
    return file


@pytest.mark.slow
def test_the_features_from_osmnx_give_the_map_of_their_file(osm_file):
    of_frame = build_scenario(IPP, osm=osmnx.features_from_xml(osm_file), **SMALL)
    assert sorted(of_frame.features["class"]) == ["linear", "woodland"]
    assert of_frame.probability == pytest.approx(build_scenario(IPP, osm=osm_file, **SMALL).probability, rel=1e-4)
    assert "OpenStreetMap" in of_frame.credit


def test_a_graph_s_edges_in_both_directions_count_once(osm_file):
    edges = osmnx.graph_to_gdfs(osmnx.project_graph(osmnx.graph_from_xml(osm_file, retain_all=True)), nodes=False)
    woods = osmnx.features_from_xml(osm_file, tags={"landuse": True})
    of_frames = build_scenario(IPP, osm=[edges, woods], **SMALL)
    assert of_frames.probability == pytest.approx(build_scenario(IPP, osm=osm_file, **SMALL).probability, rel=1e-3)


def test_frames_of_another_place_or_without_tags_are_refused(osm_file):
    with pytest.raises(InputError, match="the frames"):
        build_scenario((48, 10), osm=osmnx.features_from_xml(osm_file), **SMALL)
    with pytest.raises(InputError, match="no column of an OpenStreetMap tag"):
        build_scenario(IPP, osm=gpd.GeoDataFrame(geometry=[shapely.Point(9.58, 47.11)], crs=4326), **SMALL)
    with pytest.raises(InputError, match="frames that osmnx returned"):
        build_scenario(IPP, osm=pd.DataFrame({"highway": ["path"]}), **SMALL)


def test_frames_that_cover_too_little_are_warned_of(osm_file):
    with pytest.warns(SearchWarning, match="cover"):
        build_scenario(IPP, osm=osmnx.features_from_xml(osm_file), **SMALL | {"radii_km": (0.5, 1.1, 2, 3)})
