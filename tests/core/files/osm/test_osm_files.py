import bz2
import gzip
import json
import re
from dataclasses import replace

import numpy as np
import pyogrio
import pytest
import shapely
from scipy.stats import lognorm

from qsarenv.core import SAMPLE_OSM, InputError, load_scenario
from qsarenv.core.cli import main
from qsarenv.core.files.osm.pbf import read_multipolygons
from qsarenv.core.files.osm.source import open_osm
from qsarenv.core.jobs.maps import map_from_features
from qsarenv.core.values.errors import CancelledError
from qsarenv.core.values.feedback import SILENT
from support import maps
from support.cases import layer_of
from support.log import Log
from support.osm import SMALL, OsmFile, map_of, square, value_at
from support.overpass import elements_of_xml

DELETED_ROAD = '<way id="9" user="a>b" action = "delete"><nd ref="1"/><nd ref="2"/><tag k="highway" v="track"/></way>'


def new_village():
    osm = OsmFile()
    osm.multipolygon([osm.way(square(0, 300, 200))], [osm.way(square(0, 300, 70))], landuse="forest", name='Bö <"&>')
    osm.way([(-2000, -200), (2000, -200)], highway="track")
    osm.way([(-300, -400), (-100, -500)], highway="path")
    osm.node(400, 0, tourism="alpine_hut")
    return osm


@pytest.fixture
def village():
    return new_village()


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    """Return the features of the village's plain file."""
    return map_of(new_village().save(tmp_path_factory.mktemp("village") / "clean.osm")).features


@pytest.mark.parametrize(
    ("tags", "closed", "expected"),
    [
        ({"building": "yes"}, True, {"structure": "area"}),
        ({"building": "no"}, True, {}),
        ({"highway": "residential"}, True, {"road": "line"}),
        ({"highway": "service", "area": "yes"}, True, {"road": "area"}),
        ({"highway": "footway"}, False, {"linear": "line"}),
        ({"highway": "proposed"}, False, {}),
        ({"highway": "primary", "tunnel": "yes"}, False, {}),
        ({"highway": "primary", "tunnel": "no"}, False, {"road": "line"}),
        ({"man_made": "pipeline", "location": "underground"}, False, {}),
        ({"power": "line"}, False, {"linear": "line"}),
        ({"waterway": "stream"}, False, {"drainage": "line"}),
        ({"waterway": "river"}, False, {"water": "line"}),
        ({"waterway": "riverbank"}, True, {"water": "area"}),
        ({"natural": "heath"}, True, {"brush": "area"}),
        ({"natural": "scrub"}, True, {"scrub": "area"}),
        ({"natural": "wood"}, True, {"woodland": "area"}),
        ({"natural": "cliff"}, True, {"rock": "line"}),
        ({"landuse": "meadow", "barrier": "fence"}, True, {"field": "area", "linear": "line"}),
    ],
)
def test_tags_give_classes_and_shapes(tmp_path, tags, closed, expected):
    osm = OsmFile()
    osm.way(square(0, 0, 200)[: 5 if closed else 3], **tags)
    features = map_of(osm.save(tmp_path / "a.osm")).features
    areas = {"area": 400 * 400, "line": (1600 if closed else 800) * 30}
    found = dict(zip(features["class"], features["area_m2"], strict=True))
    assert found == pytest.approx({name: areas[shape] for name, shape in expected.items()}, rel=0.01)


def test_features_are_clipped_and_keep_id_name_and_hole(tmp_path, village):
    scenario = map_of(village.save(tmp_path / "a.osm"), model="paper")
    features = scenario.features
    rows = features.set_index("class")
    assert rows.loc["woodland", ["osm_type", "osm_id", "name"]].tolist() == ["relation", 1, 'Bö <"&>']
    assert rows.loc["woodland", "area_m2"] == pytest.approx(400**2 - 140**2, rel=0.001)
    assert rows.loc["road", "area_m2"] == pytest.approx(30 * 2 * np.sqrt(600**2 - 200**2), rel=0.005)
    assert rows.loc["structure", ["osm_type", "area_m2"]].tolist() == ["node", pytest.approx(900)]
    assert np.hypot(*(shapely.get_coordinates(features.geometry) - (maps.X, maps.Y)).T).max() <= 600.001
    assert (value_at(scenario, 0, 300), value_at(scenario, 150, 300) > 0) == (0, True)


@pytest.mark.slow
@pytest.mark.parametrize("model", ["calibrated", "paper"])
def test_poa_is_weight_times_area_times_the_mean_distance_term(tmp_path, village, model):
    village.way(square(20, 0, 50), landuse="meadow")
    features = map_of(village.save(tmp_path / "a.osm"), model=model).features
    x, y = np.mgrid[-599.3:600, -599.3:600]
    term = lognorm(1.1729, scale=1000 * np.exp(0.4008)).pdf(np.hypot(x, y)) / (
        np.hypot(x, y) if model == "calibrated" else 1
    )
    weights = features["class"].map({"woodland": 7, "road": 13, "linear": 25, "structure": 13, "field": 14})
    scores = weights * [term[shapely.contains_xy(shape, x + maps.X, y + maps.Y)].sum() for shape in features.geometry]
    assert list(features["poa"]) == pytest.approx(list(scores / scores.sum()), rel=0.01)


def test_the_map_of_the_extracted_features_is_the_scenario_s_map():
    scenario, log = map_of(SAMPLE_OSM, size="medium"), Log()
    options = SMALL | {"size": "medium", "feedback": log.feedback}
    again = map_from_features(scenario.features.to_crs(4326), maps.IPP, **options)
    assert np.abs(again.probability - scenario.probability).sum() < 1e-6
    assert again.origin.attribution == "© OpenStreetMap contributors, ODbL"
    assert not log.warned("corridors")


def test_a_moved_corridor_counts_where_it_now_lies(tmp_path, village):
    features, log = map_of(village.save(tmp_path / "a.osm")).features, Log()
    road = features["class"] == "road"
    features.loc[road, "geometry"] = features[road].translate(0, 90)
    scenario = map_of(layers=features, model="paper", feedback=log.feedback)
    assert (value_at(scenario, 0, -200), value_at(scenario, 0, -110) > 0) == (0, True)
    assert log.warned("1 corridors do not match")


def test_invalid_polygons_are_repaired_and_counted(tmp_path, village):
    village.way([(-400, -100), (-200, 100), (-200, -100), (-400, 100), (-400, -100)], natural="scrub")
    log = Log()
    features = map_of(village.save(tmp_path / "a.osm"), feedback=log.feedback).features
    assert not log.warnings
    assert "Repaired 1 invalid polygon." in log.details
    assert features.set_index("class").loc["scrub", "area_m2"] == pytest.approx(20_000, rel=0.001)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "encode"),
    [
        ("a.osm.gz", lambda text: gzip.compress(text.encode())),
        ("a.osm.bz2", lambda text: bz2.compress(text.encode())),
        ("карта ä.OSM", lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")),
        ("utf16.osm", lambda text: text.encode("utf-16")),
        ("utf16.osm.gz", lambda text: gzip.compress(text.replace("UTF-8", "UTF-16").encode("utf-16"))),
        ("latin.osm", lambda text: text.replace("UTF-8", "ISO-8859-1").encode("latin-1")),
        ("dos.osm", lambda text: text.replace("UTF-8", "cp850").encode("cp850")),
        ("a.json", lambda text: json.dumps({"elements": elements_of_xml(text)}).encode("utf-8-sig")),
        ("utf16.json", lambda text: json.dumps({"elements": elements_of_xml(text)}).encode("utf-16")),
        ("noted.osm", lambda text: text.replace("</osm>", "<!-- <remark>Old</remark> --></osm>").encode()),
        ("trailer.osm", lambda text: f"{text}<!-- {'x' * 70_000} -->".encode()),
        ("deleted.osm", lambda text: text.replace("<relation ", f"{DELETED_ROAD}<relation ").encode()),
        ("comment.osm", lambda text: text.replace("<osm ", f"<!-- {'x' * 3000} -->\n<osm ").encode()),
        ("editor.osm", lambda text: re.sub(r' (id|ref)="', r' \1="-', text).encode()),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, village, clean, name, encode):
    (tmp_path / name).write_bytes(encode(village.text()))
    saved = map_of(tmp_path / name).features
    assert len(clean) == 4
    assert saved.drop(columns="osm_id").equals(clean.drop(columns="osm_id"))


@pytest.mark.parametrize(
    "header",
    [
        '<bounds minlat="47" minlon="9" maxlat="48" maxlon="10"/><meta osm_base="2022-04-06T15:39:40Z"/>',
        "<!-- <bounds/> --><bound box='47,9,48,10' timestamp='2022-04-06'/>",
    ],
)
def test_the_header_and_the_multipolygons_are_read(tmp_path, village, header):
    village.header = header
    village.ways[0] = village.ways[0].replace("<nd", '<bounds minlat="1" minlon="1" maxlat="2" maxlon="2"/><nd', 1)
    village.relations.append('<relation id="2"><member type="way" ref="1" role=""/></relation>')
    with open_osm(village.save(tmp_path / "a.osm"), SILENT) as source:
        assert source.path == tmp_path / "a.osm"
        assert (source.boxes, source.date) == ([(9, 47, 10, 48)], "2022-04-06")
        (forest,) = source.multipolygons_with({1})
        assert not source.multipolygons_with({3})
    assert forest.roles == {1: "outer", 2: "inner"}
    assert forest.tags == {"type": "multipolygon", "landuse": "forest", "name": 'Bö <"&>'}


def test_reading_xml_can_be_cancelled_on_the_way(tmp_path, village):
    village.nodes += [" " * 2**22, "<damaged"]
    answers = iter([False, False, True])
    feedback = replace(SILENT, is_cancelled=lambda: next(answers))
    with pytest.raises(CancelledError), open_osm(village.save(tmp_path / "a.osm"), feedback):
        pytest.fail("it was read to its end")


@pytest.mark.parametrize("kind", ["pbf", "xml", "gz", "bz2"])
@pytest.mark.parametrize("share", [0.1, 0.6, 0.99])
def test_a_truncated_file_is_refused(tmp_path, village, kind, share):
    text = village.text().encode()
    data = {"pbf": SAMPLE_OSM.read_bytes(), "xml": text, "gz": gzip.compress(text), "bz2": bz2.compress(text)}[kind]
    (tmp_path / "cut").write_bytes(data[: int(len(data) * share)])
    with pytest.raises(InputError, match="truncated or damaged") as caught:
        map_of(tmp_path / "cut")
    assert caught.value.parameter == "osm_file"


@pytest.mark.parametrize("at", [0.3, 0.8, 0.99])
def test_a_pbf_with_a_damaged_block_is_refused(tmp_path, at):
    data = bytearray(SAMPLE_OSM.read_bytes())
    data[int(len(data) * at) : int(len(data) * at) + 40] = bytes(40)
    (tmp_path / "a.osm.pbf").write_bytes(data)
    with pytest.raises(InputError, match="damaged"):
        map_of(tmp_path / "a.osm.pbf")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: "", "is empty"),
        (lambda text: "<html>Too many requests</html>", "not OpenStreetMap data"),
        (lambda text: text.replace('<way id="4">', '<way id="4" <'), "damaged"),
        (lambda text: text.replace("</osm>", "<remark> runtime error: Query timed out </remark></osm>"), "partial"),
    ],
)
def test_other_bad_files_are_refused(tmp_path, village, change, message):
    (tmp_path / "a.osm").write_text(change(village.text()), encoding="utf-8")
    with pytest.raises(InputError, match=message):
        map_of(tmp_path / "a.osm")


@pytest.mark.parametrize(("lat", "lon", "advice"), [(48, 9.58, "Check the position"), (9.58, 47.11, "swapped")])
@pytest.mark.parametrize("header", [True, False])
def test_an_ipp_outside_the_file_is_refused(tmp_path, village, header, lat, lon, advice):
    if not header:
        village.header = ""
    with pytest.raises(InputError, match=f"lies outside “a.osm”, which covers latitude 47.*{advice}") as caught:
        map_of(village.save(tmp_path / "a.osm"), (lat, lon))
    assert caught.value.parameter == "ipp"


def test_a_circle_covered_in_part_gets_a_warning_with_the_figure(tmp_path, village):
    village.header = '<bounds minlat="47" minlon="9" maxlat="48" maxlon="9.58"/>'
    log = Log()
    scenario = map_of(village.save(tmp_path / "a.osm"), feedback=log.feedback)
    assert log.warned("covers only 50% of the search circle")
    assert scenario.origin.warnings == tuple(log.warnings)


def test_features_of_a_smaller_size_get_a_warning():
    log, field = Log(), layer_of([("field", shapely.Point(0, 0).buffer(600))])
    map_from_features(field, maps.IPP, **SMALL | {"size": "medium", "feedback": log.feedback})
    assert log.warned("span only 11% of the search circle")


NODES = '<node id="1" lat="47.11" lon="9.58"/><node id="2" lat="47.112" lon="9.583"/>'


WAY = '<way id="{}" {}><nd ref="1"/><nd ref="2"/><tag k="{}" v="{}"/></way>'


def build(tmp_path, body, *options):
    bounds = '<bounds minlat="47" minlon="9.5" maxlat="47.2" maxlon="9.7"/>'
    (tmp_path / "map.osm").write_text(f'<osm version="0.6">{bounds}{body}</osm>')
    place = ["build", "--ipp", "47.11,9.58", "--terrain", "flat", "--climate", "dry", "--size", "small"]
    return main([*place, "--osm", str(tmp_path / "map.osm"), "--out", str(tmp_path / "out"), *options])


def test_ways_without_their_nodes_are_refused(tmp_path, capsys):
    assert build(tmp_path, WAY.format(1, "", "highway", "path").replace('"/><nd', '" lat="47.1" lon="9.6"/><nd')) == 1
    assert "without their nodes" in capsys.readouterr().err


def test_what_an_editor_deleted_is_left_out(tmp_path):
    assert (
        build(
            tmp_path,
            NODES + WAY.format(1, "action='delete'", "highway", "track") + WAY.format(2, "", "highway", "path"),
        )
        == 0
    )
    assert list(load_scenario(tmp_path / "out").features["osm_id"]) == [2]


def test_own_tags_with_capitals_match(tmp_path):
    (tmp_path / "tags.csv").write_text("class,key,values\nroad,Operator,USFS\nrock,NHD:FType,Rapids\n")
    ways = WAY.format(1, "", "operator", "USFS") + WAY.format(2, "", "NHD:FType", "Rapids")
    assert build(tmp_path, NODES + ways, "--tags", str(tmp_path / "tags.csv")) == 0
    assert set(load_scenario(tmp_path / "out").features["class"]) == {"road", "rock"}


@pytest.mark.slow
def test_the_relations_of_a_pbf_are_those_that_gdal_builds(shared_data):
    file = shared_data / "osm" / "andorra.osm.pbf"
    built = pyogrio.read_dataframe(file, layer="multipolygons", where="type = 'multipolygon' AND landuse = 'forest'")
    listed = {relation.id: relation for relation in read_multipolygons(file)}
    assert len(built) > 20
    assert all(listed[int(number)].tags["landuse"] == "forest" for number in built["osm_id"])
    assert all("outer" in listed[int(number)].roles.values() for number in built["osm_id"])


def test_a_layer_with_more_elements_than_usual_is_read_whole(tmp_path, village, clean, monkeypatch):
    monkeypatch.setattr("qsarenv.core.files.osm.elements._USUAL_MOST_ELEMENTS", 1)
    assert map_of(village.save(tmp_path / "a.osm")).features.equals(clean)


def test_marks_in_a_tag_and_in_the_file_s_name_stay_text(tmp_path):
    name = 'a\\"},{"highway":"track \\u0041 \\'
    osm = OsmFile()
    osm.way(square(0, 0, 200), landuse="forest", name=name)
    features = map_of(osm.save(tmp_path / "R&D's &amp; é.osm")).features
    assert features[["class", "name"]].to_numpy().tolist() == [["woodland", name]]
