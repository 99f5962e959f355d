"""Clues and hypotheses: the mixture, and how they are read."""

import geopandas as gpd
import numpy as np
import pytest
import shapely

from qsarenv.core import Hypothesis, InputError, load_scenario, sample_persons, save_scenario
from qsarenv.core.values.feedback import SILENT
from support import maps
from support.cases import build, in_degrees, line, offsets
from support.log import Log

GROUND = [
    ("linear", line((-3000, -500), (0, 100), (2500, 2000))),
    ("drainage", line((700, -3000), (500, 3000))),
    ("field", shapely.box(-905, 200, -100, 905)),
]
LAKE = shapely.box(-1515, -1215, -1215, -915)


def on_grid_of(whole, part):
    """The cells of `part`, whose grid is in step with that of `whole`, in their places."""
    values = np.zeros(whole.probability.shape)
    cells = whole.grid.cells_at(part.grid.centres(np.arange(part.probability.size)))
    values.ravel()[cells[cells >= 0]] = part.probability.ravel()[cells >= 0]
    return values


@pytest.mark.slow
@pytest.mark.parametrize("model", ["empirical", "calibrated"])
def test_a_mixture_is_the_weighted_sum_of_maps_that_were_built_apart(model):
    start, clue = maps.at(-600, 300), maps.at(900, 0)
    usual = {"model": model, "subject": "dementia", "size": "large"}
    other = Hypothesis(start, 0.2, subject="child", direction_deg=90, direction_confidence=0.8)
    mixture = build(GROUND, hypotheses=[other], clue=clue, clue_confidence=0.3, direction_deg=10, **usual)
    parts = [
        0.5 * on_grid_of(mixture, build(GROUND, direction_deg=10, **usual)),
        0.3 * on_grid_of(mixture, build(GROUND, clue, **usual)),
        0.2
        * on_grid_of(
            mixture, build(GROUND, start, direction_deg=90, direction_confidence=0.8, **usual | {"subject": "child"})
        ),
    ]
    # Inside all three maps, and away from their rims.
    inner = np.hypot(*offsets(mixture)) < 1200
    assert mixture.probability[inner] == pytest.approx(sum(parts)[inner], rel=0.01)


def test_a_polygon_gets_its_weight_and_the_rest_keeps_its_shape():
    plain = build(GROUND, size="large")
    mixture = build(GROUND, size="large", hypotheses=Hypothesis(in_degrees(LAKE), 0.3))
    added = mixture.probability - 0.7 * plain.probability
    in_lake = shapely.contains_xy(LAKE, *offsets(plain))
    assert added[in_lake].sum() == pytest.approx(0.3, abs=1e-6)
    assert added[~in_lake] == pytest.approx(0, abs=1e-9)


def test_the_map_and_its_rings_grow_to_hold_them():
    scenario = build(clue=maps.at(0, 3000), hypotheses=Hypothesis(in_degrees(LAKE), 0.1))
    assert scenario.radius_m == pytest.approx(3000 + 1800, abs=1)
    assert scenario.cut("small").radius_m == pytest.approx(3000 + 600, abs=1)
    assert scenario.cut("auto") is scenario
    far_field = build(hypotheses=Hypothesis(in_degrees(shapely.box(2700, 3600, 3000, 4000)), 1))
    assert far_field.radius_m == pytest.approx(5000, abs=2)
    assert far_field.total == pytest.approx(1)


def test_a_search_area_stays_as_it_is_with_a_warning():
    log = Log()
    area = maps.around_ipp(shapely.box(-900, -900, 900, 900))
    scenario = build(area=area, clue=maps.at(0, 5000), feedback=log.feedback)
    assert scenario.search_area.area == pytest.approx(area.area)
    assert log.warned("clue 1 lies outside the search area")


@pytest.mark.parametrize(
    ("confidences", "shares", "warning"),
    [
        ([None], [0.5], ""),
        ([None, None, 0.2], [0.25, 0.25, 0.2], ""),
        ([0.9, 0.6], [0.6, 0.4], "add up to 150%, so they are scaled to 100%"),
        ([1], [1], "Nothing is left for the IPP"),
    ],
)
def test_shares(confidences, shares, warning):
    log = Log()
    clues = [Hypothesis(maps.at(300 * at, 300), each, is_clue=True) for at, each in enumerate(confidences)]
    scenario = build([("rock", shapely.Point(0, 0))], size="small", clues=clues, feedback=log.feedback)
    assert list(scenario.hypotheses()["weight"]) == pytest.approx(shares)
    assert log.warned(warning) if warning else not log.warnings


@pytest.mark.parametrize(
    ("options", "parameter", "words"),
    [
        ({"clue": maps.at(0, 500_000)}, "clue", "lies 500 km from the IPP"),
        ({"clue": (9.58, 47.11)}, "clue", "swapped"),
        ({"clue": maps.at(0, 150_000)}, "cell_m", "grown to hold the clues"),
        ({"clue": maps.at(1500, 0)}, "clue", "clue 1 lies in the sea"),
        ({"hypotheses": Hypothesis(in_degrees(shapely.box(1200, 0, 1500, 200)), 0.2)}, "hypotheses", "in the sea"),
        ({"hypotheses": [Hypothesis(maps.IPP, 0), Hypothesis(maps.IPP, 0)]}, "hypotheses", "Every weight"),
        ({"clue": maps.IPP, "clue_confidence": -0.1}, "clue_confidence", "at least 0"),
        ({"clue": "the lake"}, "clue", "the lake"),
        ({"hypotheses": [0.3]}, "hypotheses", "not a Hypothesis"),
    ],
)
def test_bad_places_are_refused(options, parameter, words):
    with pytest.raises(InputError, match=words) as error:
        build([("sea", shapely.box(1000, -9000, 9000, 9000))], **options)
    assert error.value.parameter == parameter


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((maps.IPP, -0.2), "The weight is -0.2"),
        ((maps.IPP, 30), "such as 0.3 for 30%"),
        ((maps.IPP, float("nan")), "finite"),
        ((maps.IPP,), "has no weight"),
        ((maps.IPP, 0.2, "hunter"), "no subject “hunter”"),
        ((in_degrees(line((0, 0), (9, 9))), 0.2), "not a LineString"),
        ((maps.around_ipp(LAKE), 0.2), "not in degrees"),
        ((in_degrees(LAKE), 0.2, None, 90), "no direction"),
    ],
)
def test_bad_hypotheses_are_refused(arguments, words):
    with pytest.raises(InputError, match=words):
        Hypothesis(*arguments)


TABLES = {
    "plain.csv": "name,lat,lon,weight,subject,direction_deg\nhut,47.115,9.585,0.25,child,90\n",
    "german.csv": "Name;Latitude;Longitude;Weight;Subject;Direction\r\nhut;47,115;9,585;25%;Child;90\r\n;;;;;\r\n",
    "typed.tsv": "position\tpercent\tname\tsubject\tdirection_deg\nN 47.115 E 9.585\t25\thut\tchild\t90\n",
    "qgis.csv": 'WKT,name,weight,subject,direction_deg\n"POINT (9.585 47.115)",hut,0.25,child,90\n',
}


@pytest.mark.parametrize("name", [*TABLES, "layer.gpkg", "layer.geojson", "layer.shp"])
def test_every_kind_of_file_gives_the_same_map(name, tmp_path, qsarenv):
    file = tmp_path / name
    if name in TABLES:
        file.write_text(TABLES[name], encoding="utf-8-sig", newline="")
    else:
        direction = "direction_" if name.endswith("shp") else "direction_deg"
        fields = {"name": ["hut"], "weight": [0.25], "subject": ["child"], direction: [90]}
        gpd.GeoDataFrame(fields, geometry=[shapely.Point(9.585, 47.115)], crs=4326).to_crs(3857).to_file(file)
    place = ["--ipp", "47.11, 9.58", "--no-osm", "--terrain", "flat", "--climate", "temperate", "--size", "small"]
    qsarenv("build", *place, "--model", "empirical", "--hypotheses", file, "--out", tmp_path / "out")
    expected = build(size="small", hypotheses=Hypothesis((47.115, 9.585), 0.25, "child", 90, name="hut"))
    built = load_scenario(tmp_path / "out", feedback=SILENT)
    assert built.case == expected.case
    assert np.array_equal(built.probability, expected.probability)
    assert "Hypothesis “hut”: 25%" in qsarenv.log


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("lat,lon,weight\n47.115,9.585,0.2\n47.116,9.585,-0.2\n", "line 3: The weight is -0.2"),
        ("lat,lon,weight\n47.115,9.585,0\n47.116,9.585,0\n", "Every weight is 0"),
        ("lat,lon,weight\n47.115,9.585,likely\n", "line 2: “likely” under “weight” is not a number"),
        ("lat,lon,weight\n47.115,,0.2\n", "line 2: It has no place"),
        ("lat,lon\n47.115,9.585\n", "line 2: The hypothesis has no weight"),
        ("lat,lon,weight,subject\n47.115,9.585,0.2,hunter\n", "line 2: There is no subject “hunter”"),
        ("lat,lon,weight\n", "is empty"),
        ("lat,lon,weight\n" + "47.115,9.585,0.001\n" * 101, "the limit is 100"),
    ],
)
def test_a_bad_table_names_the_line(text, words, tmp_path, qsarenv):
    (tmp_path / "guesses.csv").write_text(text, encoding="utf-8")
    place = ["--ipp", "47.11, 9.58", "--no-osm", "--subject", "dementia", "--out", tmp_path / "out"]
    message = qsarenv("build", *place, "--hypotheses", tmp_path / "guesses.csv", status=1)
    assert "Error in --hypotheses" in message
    assert words in message
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_a_folder_shows_them_and_drops_them_when_it_is_built_anew(tmp_path):
    clue = Hypothesis(maps.at(300, 0), 0.2, name="<jacket>", is_clue=True)
    scenario = build(GROUND, hypotheses=[clue, Hypothesis(in_degrees(LAKE), 0.3, name="lake")], hours_missing=0.2)
    save_scenario(scenario, tmp_path)
    labels = [gpd.read_file(tmp_path / "scenario.gpkg", layer=name)["label"][0] for name in LAYERS]
    assert labels == ["<jacket>: 20%", "lake: 30%", "0.2 h on foot"]
    opened = load_scenario(tmp_path, feedback=SILENT)
    assert opened.case == scenario.case
    again = build(GROUND, hypotheses=opened.hypotheses())
    assert again.probability == pytest.approx(scenario.probability, rel=1e-5)

    save_scenario(build(GROUND), tmp_path)
    assert all(gpd.read_file(tmp_path / "scenario.gpkg", layer=name).empty for name in LAYERS)


LAYERS = ("hypothesis_points", "hypothesis_areas", "walking_reach")


def test_sampling_from_features_warns_that_they_know_no_clue():
    log = Log()
    scenario = build(GROUND, clue=maps.at(300, 0))
    sample_persons(scenario, features=scenario.features, feedback=log.feedback)
    assert log.warned("Sample from the map")


def test_a_shapefile_keeps_a_probability_whose_name_it_has_cut(tmp_path):
    clues = gpd.GeoDataFrame({"probabilit": [0.1]}, geometry=[shapely.Point(9.585, 47.115)], crs=4326)
    clues.to_file(tmp_path / "clues.shp")
    assert build(clues=tmp_path / "clues.shp").case.weights == [0.1]


def test_a_field_that_seems_meant_but_is_not_read_gets_a_warning(tmp_path):
    text = "lat,lon,chance,bearing,category,notes,confirmed\n47.115,9.585,0.1,270,,red,yes\n"
    (tmp_path / "clues.csv").write_text(text, encoding="utf-8")
    log = Log()
    build(clues=tmp_path / "clues.csv", feedback=log.feedback)
    assert [each for each in log.warnings if "is not read" in each] == [
        "The field “chance” is not read. If it is to count, call it “weight”.",
        "The field “bearing” is not read. If it is to count, call it “direction_deg”.",
    ]


def test_a_heading_with_a_per_cent_sign_gives_the_unit(tmp_path):
    table = tmp_path / "clues.csv"
    table.write_text("Lat,Lon,Confidence (%)\n47.111,9.581,1\n47.112,9.582,30\n", encoding="utf-8")
    assert list(build(size="small", clues=table).hypotheses()["weight"]) == [0.01, 0.3]
