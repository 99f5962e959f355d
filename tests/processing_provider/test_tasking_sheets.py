"""The algorithm Tasking sheets."""

import re

import numpy as np
import pyproj
import pytest
import shapely
from osgeo import gdal
from qgis.core import (
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
)

from support.algorithms import memory_layer, run
from support.background import in_background
from support.sheets import FIRST_COLOUR, SECOND_COLOUR, corner_of, pages_of, places_in_colour

pytestmark = pytest.mark.slow

UTM = "EPSG:32632"
X, Y = 544_100.5, 5_217_700.5
WEST = [(X - 900, Y + 700), (X - 900, Y), (X - 300, Y)]
EAST = [(X + 200, Y + 900), (X + 200, Y + 300), (X + 700, Y + 300)]
TOO_LONG = [(X, Y), *[(X + 900, Y - 500), (X, Y - 500)] * 15]


def lines(*routes, crs=UTM):
    moved = pyproj.Transformer.from_crs(UTM, crs, always_xy=True)
    rows = [(shapely.LineString(moved.itransform(each)).wkt, name) for each, name in zip(routes, "ABC", strict=False)]
    return memory_layer(f"LineString?crs={crs}&field=option:string", *rows)


@pytest.fixture
def printed(steg, tmp_path):
    def print_paths(paths, feedback=None, **more):
        given = {"MAP": str(steg / "probability.tif"), "PATHS": paths, "OUTPUT": str(tmp_path / "sheets.pdf")}
        return run("taskingsheets", given | more, feedback)

    return print_paths


def test_each_map_is_where_its_lines_are_and_the_text_is_text(printed, project):
    results = printed(lines(WEST, EAST, crs="EPSG:3857"), TITLE="Case <7> [% 1 + 1 %]")
    file = results["OUTPUT"]
    overview, first, second = pages_of(file)
    assert results["PAGES"] == 3
    assert all("Case <7> [% 1 + 1 %] · Period 1 · Plan: drawn" in page for page in (overview, first, second))
    assert "Minute 0.0 to" in second, "there is no start"
    assert "Drone 2, sortie 1" in second and "UTM: 32T 544300 5218600" in second and "Height profile" in second
    for page, colour, route in ((1, FIRST_COLOUR, WEST), (2, FIRST_COLOUR, WEST), (3, SECOND_COLOUR, EAST)):
        assert corner_of(places_in_colour(file, page, colour, UTM)) == pytest.approx(route[1], abs=2)
    assert gdal.VSIStatL(file).size < 3 * 600_000
    assert not project.mapLayers() and not project.layoutManager().layouts() and not project.layerTreeRoot().children()


def test_a_map_in_a_national_grid_is_georeferenced_too(printed, steg, tmp_path):
    swiss = tmp_path / "swiss.tif"
    raster = gdal.GetDriverByName("GTiff").Create(str(swiss), 100, 100, 1, gdal.GDT_Float32)
    raster.SetProjection("EPSG:2056")
    raster.SetGeoTransform((2_761_000, 30, 0, 1_221_500, 0, -30))
    raster.WriteArray(np.full((100, 100), 1e-4))
    del raster
    file = printed(lines(WEST), MAP=str(swiss))["OUTPUT"]
    assert corner_of(places_in_colour(file, 2, FIRST_COLOUR, UTM)) == pytest.approx(WEST[1], abs=2)
    assert "CH1903+" in pages_of(file)[0]


def test_a_plan_keeps_its_wind_and_start_unless_others_are_given(printed, steg):
    day = {"WIND": "5 m/s from 270", "START": "2027-06-01 10:00+02:00"}
    plan = run("planpaths", {"MAP": str(steg / "probability.tif"), "PLANNER": "square", "DRONES": 1, **day})["OUTPUT"]
    score = run("scorepaths", {"MAP": str(steg / "probability.tif"), "PATHS": plan})
    overview, sheet = pages_of(printed(plan)["OUTPUT"])
    assert f"Chance of finding (POS): {score['PROBABILITY']:.2%}" in overview
    assert "5 m/s (18 km/h) from W" in sheet and re.search(r"10:00–10:\d\d on 2027-06-01", sheet)
    _, sheet = pages_of(printed(plan, WIND="2 m/s from 0", START="2027-06-02 11:00+02:00")["OUTPUT"])
    assert "2 m/s (7 km/h) from N" in sheet and re.search(r"11:00–11:\d\d on 2027-06-02", sheet)


def test_a_broken_rule_stands_on_the_overview_and_on_its_sortie_s_sheet(printed):
    feedback = QgsProcessingFeedback()
    results = printed(lines(WEST, TOO_LONG), feedback)
    broken = "Sortie 1 of drone 2 outlasts its battery"
    pages = pages_of(results["OUTPUT"])
    assert [page.count("NOT SAFE TO FLY") for page in pages] == [1, 0, 1]
    assert [page.count(broken) for page in pages] == [1, 0, 1]
    assert results["VIOLATION_COUNT"] == feedback.textLog().count(broken) == 1
    assert feedback.textLog().startswith("Printed 3 pages")


def test_only_the_selected_lines_are_printed(printed, project):
    layer = project.addMapLayer(lines(WEST, EAST))
    layer.selectByExpression("option = 'B'")
    _, sheet = pages_of(printed(QgsProcessingFeatureSourceDefinition(layer.id(), True))["OUTPUT"])
    assert "UTM: 32T 544300 5218600" in sheet


@pytest.mark.parametrize(
    ("told_apart", "names"),
    [({"PLAN_FIELD": "option"}, "ABC"), ({"EACH_FEATURE": True}, ["line 1", "line 2", "line 3"])],
)
def test_alternatives_get_their_own_sheets_with_the_best_first(printed, steg, told_apart, names):
    routes = dict(zip(names, (WEST, EAST, [(X, Y), (X, Y + 50)]), strict=True))
    scores = {
        name: run("scorepaths", {"MAP": str(steg / "probability.tif"), "PATHS": lines(route)})["PROBABILITY"]
        for name, route in routes.items()
    }
    ranked = sorted(scores, key=scores.get, reverse=True)
    file = printed(lines(*routes.values()), **told_apart)["OUTPUT"]
    pages = pages_of(file)
    for name, overview, sheet in zip(ranked, pages[::2], pages[1::2], strict=True):
        assert f"Plan: {name}" in overview and f"(POS): {scores[name]:.2%}" in overview
        assert f"Plan: {name}" in sheet and "one of 3 alternatives" in sheet
    page = 2 * ranked.index(names[1]) + 2
    assert corner_of(places_in_colour(file, page, FIRST_COLOUR, UTM)) == pytest.approx(EAST[1], abs=2)


def test_a_given_zone_is_drawn_and_checked(printed):
    zone = memory_layer(f"Polygon?crs={UTM}", shapely.Point(X - 900, Y + 300).buffer(80).wkt)
    overview, sheet = pages_of(printed(lines(WEST), NO_FLY=zone)["OUTPUT"])
    assert "No-fly zones" in overview and "NOT SAFE TO FLY" in sheet


def test_no_lines_give_no_file(printed, tmp_path):
    with pytest.raises(QgsProcessingException, match=r"\[PATHS\]"):
        printed(lines())
    assert not list(tmp_path.iterdir())


def test_a_model_prints_in_the_background(steg, project, tmp_path):
    step = QgsProcessingModelChildAlgorithm("sarenv:taskingsheets")
    layer, file = project.addMapLayer(lines(WEST)), tmp_path / "sheets.pdf"
    for key, value in {"MAP": str(steg / "probability.tif"), "PATHS": layer.id(), "OUTPUT": str(file)}.items():
        step.addParameterSources(key, [QgsProcessingModelChildParameterSource.fromStaticValue(value)])
    model = QgsProcessingModelAlgorithm("print")
    model.addChildAlgorithm(step)
    assert in_background(model, {}, cancel=False)
    assert len(pages_of(file)) == 2
    assert list(project.mapLayers()) == [layer.id()]


def test_lines_that_were_scored_as_alternatives_are_printed_as_such(printed, steg):
    given = {"MAP": str(steg / "probability.tif"), "PATHS": lines(WEST, EAST), "PLAN_FIELD": "option"}
    scored = run("scorepaths", given | {"SCORED_PATHS": "TEMPORARY_OUTPUT"})["SCORED_PATHS"]
    pages = pages_of(printed(scored)["OUTPUT"])
    assert ["one of 2 alternatives" in sheet for sheet in pages[1::2]] == [True, True]
    assert "+0.0 min" in pages[0], "without a start, the table counts from the search's"


def test_a_map_of_own_layers_is_not_credited_to_openstreetmap(printed, tmp_path):
    trails = memory_layer(f"LineString?crs={UTM}&field=class:string", (shapely.LineString(WEST).wkt, "linear"))
    place = {"IPP_TEXT": "47.11, 9.58", "SUBJECT": "dementia", "SIZE": "medium"}
    built = run("buildscenario", place | {"LAYERS": [trails], "USE_OSM": False, "MAP": str(tmp_path / "own.tif")})
    for page in pages_of(printed(lines(WEST), MAP=built["MAP"])["OUTPUT"]):
        assert "Map data from your own layers" in page and "OpenStreetMap" not in page


def assigned(*rows):
    fields = "&".join(f"field={name}:string" for name in ("drone", "call_sign", "state", "start"))
    box = shapely.box(X, Y, X + 400, Y + 300).wkt
    return memory_layer(f"Polygon?crs={UTM}&{fields}", *((box, *row, "2027-06-01T10:00+02:00") for row in rows))


def test_what_has_not_begun_gets_a_sheet_that_a_team_can_follow(printed):
    rows = [(shapely.LineString(WEST).wkt, "flown"), (shapely.LineString(EAST).wkt, "tasked")]
    paths = memory_layer(f"LineString?crs={UTM}&field=state:string", *rows)
    teams = assigned(("Alpha", "Terra 1", "flown"), ("Bravo", "Terra 2", "planned"))
    file = printed(paths, ASSIGNMENTS=teams, DESCRIPTION="Red jacket")["OUTPUT"]
    overview, sortie, team = pages_of(file)
    assert "without a sheet: 2" in overview and "Drone 2, sortie 1" in sortie
    assert all("Red jacket" in page for page in (overview, sortie, team))
    assert ["Roads" in page for page in (overview, sortie, team)] == [True, False, True], "a legend has what is shown"
    assert "never flown" in overview and "never flown" not in sortie, "the assumptions are told once"
    for words in ("Bravo, assignment 1", "Call sign Terra 2", "10:00–14:00", "in MGRS 32T NT", "POD ______ %"):
        assert words in team
    minutes, turn = re.search(r"farthest part is (\d+) min from a road. Turn back there at 13:(\d+)", team).groups()
    assert int(minutes) + int(turn) == 60
    corners = set(re.findall(r"\b[A-D] (\d{5}) (\d{5}):", team))
    assert corners == {(east, north) for east in ("44100", "44500") for north in ("17700", "18000")}


def test_a_search_without_drones_gives_its_assignments_as_the_paths(printed):
    route = memory_layer(
        f"LineString?crs={UTM}&field=drone:string&field=kind:string",
        (shapely.LineString(EAST).wkt, "Alpha", "assignment"),
    )
    file = printed(route)["OUTPUT"]
    _, team = pages_of(file)
    assert "Alpha, assignment 1" in team and "A 44300 18600: 600 m straight, grid 180°" in team
    arrows = places_in_colour(file, 2, (0x1A, 0x23, 0x7E), UTM)
    assert len(arrows) and shapely.distance(shapely.points(arrows), shapely.LineString(EAST)).max() < 30  # 4 mm


def test_a_long_description_is_printed_whole_as_text_after_the_settings(printed):
    words = [f"word{number}" for number in range(700)]
    description = " ".join(["<i>$CURRENT_DATE</i> [% @user_full_name %]", *words])
    pages = pages_of(printed(lines(WEST), DESCRIPTION=description)["OUTPUT"])
    first = next(index for index, page in enumerate(pages) if page.startswith("Drone 1, sortie 1"))
    assert "<i>$CURRENT_DATE</i> [% @user_full_name %]" in pages[first] and "Set the return height" in pages[first]
    assert set(words) <= set(" ".join(pages[first:]).split())
