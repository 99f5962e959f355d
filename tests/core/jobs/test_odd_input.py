"""Input that fuzzing, and saving tables in other ways, have shown to be awkward."""

import json

import geopandas as gpd
import pytest
import shapely

from qsarenv.core import InputError, close_case, load_scenario, log_case, read_caltopo, read_flights, read_team
from qsarenv.core.files.tables.cases import read_past_cases
from qsarenv.core.files.vectors.hazard_files import read_hazard_layers
from qsarenv.core.files.zones.reading import read_zones
from qsarenv.core.flight.layers.assignment_layer import with_reports
from qsarenv.core.flight.zone_layers import as_zones
from qsarenv.core.jobs.district_index import District
from qsarenv.core.landscape import own_hazards
from qsarenv.core.values.feedback import SILENT
from qsarenv.core.values.sortie_states import parse_marks

POINT = {"type": "Point", "coordinates": [9.58, 47.11]}
CUT_EMOJI = "cap \ud83e"
CLOSING = {"found": "47.115, 9.585", "time": "2026-06-21 20:30+02:00", "feedback": SILENT}


@pytest.fixture(scope="module")
def scenario(steg):
    return load_scenario(steg, "small", feedback=SILENT)


def geojson(folder, geometry, **properties):
    feature = {"type": "Feature", "geometry": geometry, "properties": properties}
    (file := folder / "map.json").write_text(json.dumps({"type": "FeatureCollection", "features": [feature]}))
    return file


def hazard(**cells):
    layer = gpd.GeoDataFrame([cells], geometry=[shapely.Point(9.58, 47.11)], crs=4326)
    return own_hazards.own_hazards("own", layer, "EPSG:32632").iloc[0]


def test_a_message_cuts_an_overlong_word_short(tmp_path):
    (file := tmp_path / "team.csv").write_text(f"name,aircraft\nKite,{'M' * 5000}\n")
    with pytest.raises(InputError, match=r"M{50}…M{30}") as refusal:
        read_team(file, SILENT)
    assert len(str(refusal.value)) < 600


@pytest.mark.parametrize("read", [parse_marks, lambda text: with_reports([], text)])
def test_typed_states_and_reports_have_a_limit(read):
    with pytest.raises(InputError, match="limit is 10,000"):
        read("1, a" * 3000)


def test_bytes_from_a_terminal_in_another_encoding_are_refused(scenario):
    with pytest.raises(InputError, match="UTF-8"):
        log_case(scenario, b"caf\xe9".decode(errors="surrogateescape"))


def test_half_an_emoji_is_left_out_of_a_name(tmp_path):
    assert list(read_caltopo(geojson(tmp_path, POINT, title=CUT_EMOJI, **{"class": "Clue"})).clues["name"]) == ["cap"]
    line = {"type": "LineString", "coordinates": [[9.58, 47.11], [9.581, 47.11]]}
    assert list(read_flights(geojson(tmp_path, line, title=CUT_EMOJI), feedback=SILENT)["name"]) == ["cap"]
    (zones,) = read_zones(geojson(tmp_path, POINT | {"extent": {"radius": 50}}, name=CUT_EMOJI), [], SILENT)
    assert list(zones["name"]) == ["cap"]


def test_a_shape_of_caltopo_that_is_text_is_refused(tmp_path):
    with pytest.raises(InputError, match="damaged"):
        read_caltopo(geojson(tmp_path, "line", **{"class": "Shape"}))


def test_a_zone_s_ring_that_leaves_the_earth_is_refused(scenario):
    ring = shapely.LineString([(9.58, 47.11), (9.59, 47.12), (9.59, 47.11), (-1e308, 47.115), (9.58, 47.11)])
    with pytest.raises(InputError, match="coordinates"):
        as_zones(gpd.GeoDataFrame(geometry=[ring], crs=4326), scenario.crs, scenario.search_area, SILENT)


@pytest.mark.parametrize(
    "cells",
    [
        {"kind": "peak", "top_m": "1.900"},
        {"kind": "peak", "ele": 1.9},
        {"kind": "helipad", "radius_m": "1.500"},
        {"height_ft": "1.050"},
    ],
)
def test_a_hazard_s_point_that_could_part_thousands_is_refused(cells):
    with pytest.raises(InputError, match="could part thousands"):
        hazard(**cells)


def test_a_hazard_s_decimals_and_commas_for_thousands_are_read():
    assert hazard(height=12.345, radius_m=1.5)[["height_m", "radius_m"]].tolist() == pytest.approx([12.35, 1.5], 0.01)
    assert hazard(kind="peak", top_m="1,900")["top_m"] == 1900


def test_a_layer_with_two_columns_of_one_name_is_refused(tmp_path):
    (file := tmp_path / "wires.csv").write_text('wkt,height,height\n"LINESTRING (9.58 47.11, 9.59 47.11)",25,40\n')
    with pytest.raises(InputError, match="two columns “height”"):
        read_hazard_layers(file, None)


def test_own_hazards_have_a_limit(monkeypatch):
    monkeypatch.setattr(own_hazards, "MAX_HAZARDS", 0)
    with pytest.raises(InputError, match="the limit is 0"):
        hazard(height=20)


@pytest.mark.parametrize(("saved", "again"), [("Steg 14", "Steg\u00a014"), ("47.11,", "4.711E+01,")])
def test_a_case_keeps_one_row_however_its_table_was_saved(scenario, tmp_path, saved, again):
    named, file = log_case(scenario, incident="Steg 14"), tmp_path / "cases.csv"
    close_case(named, cases=file, **CLOSING)
    text = file.read_text(encoding="utf-8")
    assert saved in text
    file.write_text(text.replace(saved, again), encoding="utf-8")
    close_case(named, cases=file, **CLOSING)
    assert len(read_past_cases(file, SILENT)) == 1


def test_a_table_of_cases_with_an_open_quote_is_refused(scenario, tmp_path):
    (file := tmp_path / "cases.csv").write_text('find_lat,find_lon,note\n47.1,9.5,"' + "47.1,9.5,\n" * 20_000)
    with pytest.raises(InputError, match="open quote"):
        close_case(scenario, cases=file, **CLOSING)


def test_a_district_s_weights_may_have_a_decimal_comma():
    fields = {"name": "a", "scenario": "a", "ipp": "", "calls": ["3,5", "12", "0.25"]}
    assert District(gpd.GeoDataFrame(fields, geometry=[None] * 3)).weights("calls") == [3.5, 12, 0.25]
