"""The base map from a scenario's own data, and the wash of probability over it."""

import geopandas as gpd
import numpy as np
import pytest
import shapely

from qsarenv.core import InputError, load_scenario, save_base_map, save_scenario
from qsarenv.core.jobs.base_maps import base_map_of
from qsarenv.core.reports.palette import densities_in_words, probability_stops
from qsarenv.core.values.feedback import SILENT
from support import maps
from support.cases import build, line
from support.hills import over
from support.log import Log
from support.maps import X, Y, around_ipp
from support.rasters import write_raster


def cone(xy):
    return 2000 - 0.5 * np.hypot(xy[..., 0] - X, xy[..., 1] - Y)


def test_a_cone_s_contours_are_circles_and_its_south_east_lies_in_shadow():
    log = Log()
    landmarks = base_map_of(over(maps.uniform(61), cone), log.feedback).landmarks
    assert log.warned("only contours and hillshade")
    contours = landmarks.contours[landmarks.contours["height_m"].between(1600, 1950)]
    assert contours["height_m"].tolist() == list(range(1600, 1950, 20))
    assert contours["height_m"][contours["is_index"]].tolist() == [1600, 1700, 1800, 1900]
    for height_m, ring in zip(contours["height_m"], contours.geometry, strict=True):
        radii_m = np.hypot(*(shapely.get_coordinates(ring) - (X, Y)).T)
        assert radii_m == pytest.approx(2 * (2000 - height_m), abs=1.5)

    north_west, south_east = landmarks.shade.take(
        landmarks.grid.cells_at(np.array([[X - 400, Y + 400], [X + 400, Y - 400]]))
    )
    slope = np.arctan(0.5)  # the sun stands 45° high
    assert [north_west, south_east] == pytest.approx(
        [1 - np.cos(np.pi / 4 - slope), 1 - np.cos(np.pi / 4 + slope)], abs=0.01
    )


def test_lines_come_back_from_a_folder_as_lines_and_buildings_lie_on_top(qsarenv, tmp_path):
    trail = line((0, 0), (300, 100), (500, 700))
    ground = [("structure", shapely.box(10, 10, 30, 30)), ("linear", trail), ("woodland", shapely.box(0, 0, 500, 500))]
    save_scenario(build(ground), tmp_path / "map")
    assert qsarenv("basemap", tmp_path / "map", "--out", tmp_path / "map").split() == [
        str(tmp_path / "map" / "basemap.gpkg")
    ]
    assert "no contours and no hillshade" in qsarenv.log
    lines, areas = (gpd.read_file(tmp_path / "map" / "basemap.gpkg", layer=name) for name in ("lines", "areas"))
    assert lines.geometry[0].hausdorff_distance(around_ipp(trail)) < 0.01
    assert areas["class"].tolist() == ["woodland", "structure"]


def test_a_bare_raster_has_nothing_to_draw_and_other_layers_are_not_replaced(qsarenv, steg, tmp_path):
    raster = write_raster(tmp_path / "bare.tif", np.ones((9, 9)), geotransform=(X, 30, 0, Y, 0, -30))
    with pytest.raises(InputError, match="neither features nor elevation"):
        base_map_of(load_scenario(raster, feedback=SILENT), SILENT)
    gpd.GeoSeries([shapely.Point(X, Y)], crs=maps.CRS).to_file(tmp_path / "basemap.gpkg", layer="mine")
    assert "other layers, such as “mine”" in qsarenv("basemap", steg, "--out", tmp_path, status=1)


def test_the_colours_span_the_ground_that_holds_the_probability():
    values = np.full((100, 100), 1e-9)
    values[:10] = np.geomspace(1, 10, 1000).reshape(10, 100)
    scenario = maps.scenario_of(values)
    stops = probability_stops(scenario)
    assert scenario.probability[scenario.probability < stops[0]].sum() == pytest.approx(0.1, abs=0.005)
    assert scenario.probability[scenario.probability > stops[-1]].sum() == pytest.approx(0.02, abs=0.005)


def test_no_density_is_above_a_hundred_per_cent():
    assert densities_in_words(maps.uniform(), [0.00009, 0.0061]) == ["0.1% per hectare", "6.8% per hectare"]
    assert densities_in_words(maps.uniform(), [0.09, 0.9]) == ["1% per 100 m²", "10% per 100 m²"]


def test_a_repair_is_told_once_and_not_by_each_later_step(tmp_path):
    log = Log()
    bow_tie = shapely.Polygon([(0, 0), (200, 200), (200, 0), (0, 200)])
    save_scenario(build([("woodland", bow_tie)], feedback=log.feedback), tmp_path)
    load_scenario(tmp_path, feedback=log.feedback)
    assert [text for text in log.details if "Repaired" in text] == ["Repaired 1 invalid polygon."]
    assert not log.warned("Repaired")


def test_the_hillshade_is_not_taken_for_a_map(tmp_path):
    """A dialog opens with the project's first raster, which is often this one."""
    save_base_map(over(maps.uniform(61), cone), tmp_path, feedback=SILENT)
    with pytest.raises(InputError, match="hillshade, not probabilities"):
        load_scenario(tmp_path / "hillshade.tif", feedback=SILENT)


def test_villages_keep_their_names_and_places_through_a_folder(qsarenv, tmp_path):
    nodes = [
        (47.111, 9.581, '<tag k="place" v="hamlet"/><tag k="name" v="Steg &lt;1&gt;"/>'),
        (47.109, 9.579, '<tag k="place" v="village"/><tag k="name" v="Säss"/>'),
        (47.112, 9.58, '<tag k="place" v="village"/>'),
        (47.11, 9.582, '<tag k="place" v="state"/><tag k="name" v="Oberland"/>'),
        (47.11, 9.58, '<tag k="building" v="hut"/><tag k="name" v="Hut"/>'),
    ]
    listed = "".join(f'<node id="{n}" lat="{a}" lon="{o}">{tags}</node>' for n, (a, o, tags) in enumerate(nodes, 1))
    bounds = '<bounds minlat="47" minlon="9.5" maxlat="47.2" maxlon="9.7"/>'
    (tmp_path / "a.osm").write_text(f'<osm version="0.6">{bounds}{listed}</osm>', encoding="utf-8")
    case = ["--ipp", "47.11, 9.58", "--subject", "dementia", "--size", "small"]
    qsarenv("build", *case, "--osm", tmp_path / "a.osm", "--out", tmp_path / "map")
    qsarenv("basemap", tmp_path / "map", "--out", tmp_path)
    places = gpd.read_file(tmp_path / "basemap.gpkg", layer="places").to_crs(4326)
    assert places[["kind", "name"]].to_numpy().tolist() == [["village", "Säss"], ["hamlet", "Steg <1>"]]
    assert places.get_coordinates().to_numpy() == pytest.approx(np.array([[9.579, 47.109], [9.581, 47.111]]))
