"""Hazards from OpenStreetMap: their kinds, their heights and their shapes, from every source."""

import math
from pathlib import Path

import geopandas as gpd
import numpy as np
import pytest
import shapely

from qsarenv import core
from qsarenv.core.landscape.mapped_hazards import length_m
from qsarenv.core.values.feedback import SILENT
from support.maps import CRS, X, Y
from support.osm import SMALL, OsmFile, map_of, square
from support.overpass import FakeOverpass, elements_of_xml

WIRES = Path(__file__).parents[2] / "support" / "awkward" / "wires.osm"


def hazards_in(osm, tmp_path):
    return map_of(osm.save(tmp_path / "map.osm")).landscape.hazards


def by_name(hazards):
    return hazards.shapes.set_index("name")


def offsets(shape):
    return shapely.get_coordinates(shape) - (X, Y)


@pytest.mark.parametrize(
    ("text", "expected_m"),
    [
        ("12", 12),
        ("12.5 m", 12.5),
        ("12,5m", 12.5),
        ("40 Metres", 40),
        ("100 ft", 30.48),
        ("100'", 30.48),
        ("10'6\"", 3.2),
        ("10′ 6″", 3.2),
        ("2,345", 2345),
        ("2'345 m", 2345),
        ("1,000 ft", 304.8),
        ("~30", 30),
        ("30-45", 45),
        ("45;30", 45),
        *((text, math.nan) for text in ("", "high", "-5", "12 km", "1.2.3", "inf", "nan", "30;")),
    ],
)
def test_lengths_in_their_usual_notations(text, expected_m):
    assert length_m(text) == pytest.approx(expected_m, nan_ok=True)


def test_each_kind_has_its_assumed_height(tmp_path):
    wires = {"power": {"line": 40, "minor_line": 15}}
    wires["aerialway"] = {"cable_car": 30, "gondola": 30, "mixed_lift": 30, "chair_lift": 20, "goods": 20}
    wires["aerialway"] |= {"zip_line": 20, "drag_lift": 12, "t-bar": 12, "j-bar": 12, "platter": 12, "rope_tow": 12}
    points = {"man_made": dict.fromkeys(["mast", "tower", "communications_tower", "chimney", "crane"], 60)}
    points["generator:source"] = {"wind": 200}
    osm, expected = OsmFile(), {}
    for key, heights in (wires | points).items():
        for value, height_m in heights.items():
            y = 20 * len(expected)
            expected[value] = height_m
            if key in wires:
                osm.way([(0, y), (300, y)], name=value, **{key: value})
            else:
                osm.node(0, y, name=value, **{key: value})
    shapes = by_name(hazards_in(osm, tmp_path))
    assert shapes["height_m"].to_dict() == expected
    assert shapes["is_assumed"].all()
    assert shapes["radius_m"][shapes["radius_m"] > 0].to_dict() == {"wind": 70}


def test_tagged_heights_count_and_nonsense_does_not(tmp_path):
    osm = OsmFile()
    tags = {"feet": "300 ft", "words": "tall", "zero": "0", "absurd": "12000"}
    for number, (name, height) in enumerate(tags.items()):
        osm.node(50 * number, 0, man_made="mast", height=height, name=name)
    osm.node(0, 300, name="turbine", **{"generator:source": "wind", "height:hub": "160", "rotor:diameter": "170"})
    osm.node(0, -300, natural="peak", ele="1,234 m", height="5", name="peak")
    osm.node(0, -400, natural="peak", name="no height")
    shapes = by_name(hazards_in(osm, tmp_path))
    assert shapes["height_m"].dropna().to_dict() == {
        "feet": 91.44,
        "words": 60,
        "zero": 60,
        "absurd": 60,
        "turbine": 245,
    }
    assert set(shapes.index[shapes["is_assumed"]]) == {"words", "zero", "absurd"}
    assert shapes["top_m"].dropna().to_dict() == {"peak": 1234}
    assert shapes.loc["turbine", "radius_m"] == 85
    assert "no height" not in shapes.index


def test_what_does_not_stand_in_the_air_is_left_out(tmp_path):
    osm = OsmFile()
    gone = [{"power": "line", "location": "underground"}, {"power": "cable"}, {"removed:power": "line"}]
    gone += [{"aerialway": "magic_carpet"}, {"aerialway": "chair_lift", "demolished": "yes"}]
    standing = [{"power": "line", "disused": "yes"}, {"disused:aerialway": "goods"}]
    standing += [{"power": "cable", "location": "overhead"}]
    for number, tags in enumerate(gone + standing):
        osm.way([(0, 30 * number), (200, 30 * number)], name="gone" if tags in gone else "standing", **tags)
    assert hazards_in(osm, tmp_path).shapes["name"].tolist() == ["standing"] * 3


def test_areas_become_circles_but_landing_places_keep_their_outlines(tmp_path):
    osm = OsmFile()
    osm.way(square(100, 0, 10), man_made="tower", name="ring")
    osm.way(square(200, 0, 10), man_made="chimney", building="yes", name="building")
    osm.way(square(0, 300, 10), aeroway="helipad", name="pad")
    osm.multipolygon([osm.way(square(0, -900, 300))], aeroway="aerodrome", name="field")
    osm.node(2000, 0, aeroway="aerodrome", name="strip")
    shapes = by_name(hazards_in(osm, tmp_path))
    expected = {"ring": 14.2, "building": 14.2, "pad": 150, "field": 0, "strip": 1000}
    assert shapes["radius_m"].to_dict() == pytest.approx(expected, abs=0.11)
    assert offsets(shapes.geometry["ring"]) == pytest.approx(np.array([[100, 0]]), abs=0.05)
    assert shapes.area[shapes.area > 0].to_dict() == pytest.approx({"pad": 400, "field": 360_000}, rel=0.01)


def far_wires():
    osm = OsmFile()
    osm.way([(-500, 0), (500, 0)], highway="path")
    osm.node(-4200, 100, power="tower", height="90")
    osm.node(4200, 100, power="tower")
    osm.way([(-9000, 500), (-4200, 100), (4200, 100), (9000, 900)], power="line", name="through")
    osm.way([(3000, 3000), (3400, 3300)], aerialway="gondola", name="beyond")
    osm.way([(8000, 8000), (9000, 9000)], power="line", name="far")
    osm.node(200, 900, power="tower", name="alone")
    return osm


def assert_far_wires(hazards):
    shapes = by_name(hazards)
    assert shapes["height_m"].to_dict() == {"": 90, "alone": 40, "through": 40, "beyond": 30}
    whole = [(-9000, 500), (-4200, 100), (4200, 100), (9000, 900)]
    assert offsets(shapes.geometry["through"]) == pytest.approx(np.array(whole), abs=0.05)
    assert shapes.geometry[""].coords[0] == shapes.geometry["through"].coords[1]
    assert offsets(hazards.known_area.envelope).max() == pytest.approx(3600, abs=1)


def test_wires_stay_whole_also_beyond_the_map(tmp_path):
    assert_far_wires(hazards_in(far_wires(), tmp_path))


def test_a_download_has_the_same_hazards_and_can_be_added_later(tmp_path, monkeypatch):
    server = FakeOverpass(elements_of_xml(far_wires().text()))
    monkeypatch.setenv("QSARENV_OVERPASS_URL", server.url)
    core.save_scenario(map_of(), tmp_path / "bare", feedback=SILENT)
    try:
        built = core.build_scenario("47.11, 9.58", elevation="none", canopy="none", **SMALL)
        added = core.load_scenario(tmp_path / "bare", hazards="download", feedback=SILENT)
    finally:
        server.close()
    assert_far_wires(built.landscape.hazards)
    assert_far_wires(added.landscape.hazards)


def test_frames_give_their_hazards_without_vouching_for_others():
    lines = [shapely.LineString([(X - 700, Y + y), (X + 700, Y - y)]) for y in (-700, 700)]
    frame = gpd.GeoDataFrame({"highway": ["path", None], "power": [None, "line"]}, geometry=lines, crs=CRS)
    hazards = map_of(frame).landscape.hazards
    assert hazards.shapes["kind"].tolist() == ["power line"]
    assert not hazards.is_known_anywhere
    assert map_of(frame.assign(highway="path", power=None)).landscape.hazards is None


def test_towers_give_their_wire_their_heights():
    hazards = map_of(WIRES).landscape.hazards
    heights = hazards.shapes.groupby("kind")["height_m"].agg(list).to_dict()
    assert heights == {"support": [65] * 7, "mast": [110], "power line": [40], "cable car": [30]}
    # The file's bounds are 5 km across, which is less than the ground around the map.
    assert hazards.known_area.area == pytest.approx(25e6, rel=0.01)


def test_the_sample_has_its_lifts_its_peaks_and_its_helipad(steg):
    kinds = core.load_scenario(steg).landscape.hazards.shapes["kind"].value_counts().to_dict()
    assert kinds == {"peak": 6, "chair lift": 3, "drag lift": 2, "helipad": 1}


@pytest.mark.slow
def test_andorra_has_a_height_for_one_support(shared_data):
    osm = shared_data / "osm" / "andorra.osm.pbf"
    shapes = map_of(osm, "42.54, 1.60", radii_km=[15, 16, 17, 18], cell_m=300).landscape.hazards.shapes
    counts = shapes["kind"].value_counts()
    assert (counts["power line"], counts["gondola"], counts["chair lift"], counts["cable car"]) == (27, 8, 45, 1)
    assert (~shapes["is_assumed"][shapes["kind"] == "support"]).sum() == 1
