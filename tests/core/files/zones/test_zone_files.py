"""Zones are read whole from the files in which authorities publish them, or refused."""

import json
import math
import zipfile

import geopandas as gpd
import pytest
import shapely

from qsarenv.core import InputError, plan_paths
from qsarenv.core.files.zones import kml_zones, reading
from qsarenv.core.flight.zone_layers import as_zones
from qsarenv.core.flight.zones import ALL_HEIGHTS, Heights
from qsarenv.core.values.feedback import SILENT
from support import maps
from support.zones import AWKWARD, EAST, WEST, WITH_Z1_AND_Z2, Z1, Z2, ed318, in_degrees, in_metres, kml_folders

CRS = "EPSG:32632"
CENTRE = "V X=47:06:36 N 009:34:48 E"  # the sample's IPP


def zones_in(source, scene=EAST):
    layers = [source] if isinstance(source, gpd.GeoDataFrame) else reading.read_zones(source, [], SILENT)
    return as_zones(layers, CRS, gpd.GeoSeries([scene], crs=4326).to_crs(CRS)[0], SILENT)


def closed_by(source):
    """Return the ground that the zones close, in metres around the IPP."""
    closed = shapely.union_all([zone.shape for zone in zones_in(source).zones])
    return in_metres(gpd.GeoSeries([closed], crs=CRS).to_crs(4326)[0])


def written(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize("name", WITH_Z1_AND_Z2)
def test_each_format_gives_the_box_and_the_circle(name):
    closed, expected = closed_by(AWKWARD / name), in_metres(Z1.union(Z2))
    assert closed.buffer(1).covers(expected)
    assert expected.buffer(1.5).covers(closed)


def test_the_swiss_samples_have_their_names_and_heights(shared_data):
    zones = zones_in(shared_data / "airspace" / "ed318.json", shapely.Point(7.5, 47.2)).zones
    assert [zone.name for zone in zones][:2] == ["LSZB Bern-Belp 2", "Protected natural object Langmatt"]
    assert [zone.heights.lower_m for zone in zones] == [60, -math.inf, -math.inf]
    [geneva] = zones_in(shared_data / "airspace" / "ed269.json", shapely.Point(6.1, 46.2)).zones
    assert (geneva.name, geneva.heights) == ("LSXX City Sample", ALL_HEIGHTS)


@pytest.mark.parametrize(
    ("records", "share", "inside"),
    [
        ("DP 47:06:36N 9:34:48E\nDA 0.5,0,90", 1 / 4, (300, 300)),
        ("V D=-\nDP 47:06.6N 009:34.8E\nDA 0.5, 0, 90", 3 / 4, (-300, -300)),
        ("DB 47:07:05.99 N 009:34:48 E, 47:06:06.01 N 009:34:48 E", 1 / 2, (500, 0)),
        ("V D=-\nDB 47:07:05.99 N 009:34:48 E,47:06:06.01 N 009:34:48 E * west", 1 / 2, (-500, 0)),
    ],
)
def test_openair_arcs_turn_the_way_that_is_set(tmp_path, records, share, inside):
    closed = closed_by(written(tmp_path / "a.air", f"* Zones\nAC R\nAN Arc\nAL GND\nAH UNL\n{CENTRE}\n{records}\n"))
    assert closed.area == pytest.approx(share * math.pi * 926**2, rel=0.005)
    assert closed.contains(shapely.Point(inside))


@pytest.mark.parametrize(
    ("lower", "upper", "heights"),
    [
        ("SFC", "UNLIM", ALL_HEIGHTS),
        ("1000ft AGL", "2500 MSL", Heights(304.8, "ground", 762, "sea")),
        ("300 m GND", "1500M AMSL", Heights(300, "ground", 1500, "sea")),
        ("FL 100", "by NOTAM", Heights(3048 * 0.85 - 500, "sea")),
        ("ask the tower", "5000", Heights(upper_m=1524, upper_from="sea")),
    ],
)
def test_openair_limits(tmp_path, lower, upper, heights):
    text = f"AC R\r\nAN Zürich\r\nAL {lower}\r\nAH {upper}\r\n{CENTRE}\r\nDC 1"
    [zone] = zones_in(written(tmp_path / "a.txt", text, "cp1252")).zones
    assert zone.name == "Zürich"
    assert vars(zone.heights) == pytest.approx(vars(heights))


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ("DP 47:06:36 N", "line 3"),
        (f"{CENTRE}\nDC 1e9", "at most 1,000 km"),
        ("V D=+\nDC 1", "gives the centre"),
        ("DY 47:06:36 N 009:34:48 E", "only DP"),
        ("DP 47:06:36 N 009:34:48 E", "“Bad”, at line 1, has no outline"),
    ],
)
def test_an_openair_zone_that_cannot_be_drawn_is_refused(tmp_path, records, message):
    with pytest.raises(InputError, match=message):
        zones_in(written(tmp_path / "a.txt", f"AC R\nAN Bad\n{records}\n"))


def test_ed269_in_feet_and_a_zone_that_lacks_its_radius(tmp_path):
    document = json.loads((AWKWARD / "zones-ed269.json").read_text())
    box, circle = (zone["geometry"][0] for zone in document["features"])
    box |= {"uomDimensions": "FT", "lowerLimit": "100", "upperLimit": 5000, "upperVerticalReference": "AMSL"}
    zones = zones_in(written(tmp_path / "a.json", json.dumps(document["features"]), "utf-16")).zones
    assert vars(zones[0].heights) == pytest.approx(vars(Heights(30.48, "ground", 1524, "sea")))
    del circle["horizontalProjection"]["radius"]
    with pytest.raises(InputError, match=r"“Z2” cannot be read \(it lacks 'radius'"):
        zones_in(written(tmp_path / "a.json", json.dumps(document)))


def test_a_fence_to_stay_in_closes_all_around_it(tmp_path):
    fence = {"circles": [{"inclusion": True, "circle": {"center": [47.11, 9.58], "radius": 300}}], "polygons": []}
    closed = closed_by(written(tmp_path / "a.plan", json.dumps({"fileType": "Plan", "geoFence": fence})))
    assert closed.distance(shapely.Point(0, 0)) == pytest.approx(300, abs=1)
    assert closed.covers(shapely.MultiPoint([(305, 0), (-50_000, 50_000)]))


def linking(href):
    return f"<kml><NetworkLink><Link><href>{href}</href></Link></NetworkLink></kml>"


@pytest.mark.parametrize("href", ["https://zones.invalid/a.kml", "//zones.invalid/a.kml", "../a.kml", "lost.kml"])
def test_a_link_to_anything_but_a_file_beside_it_is_refused_by_name(tmp_path, href):
    (tmp_path / "inner").mkdir()
    kml_folders(tmp_path / "a.kml", EAST)
    with pytest.raises(InputError, match=f"links to “{href}”"):
        zones_in(written(tmp_path / "inner" / "zones.kml", linking(href)))


def test_a_kmz_links_to_a_file_beside_it_that_links_back(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.kmz", "w") as archive:
        archive.writestr("doc.kml", linking("../more%20zones.kml"))
    more = kml_folders(tmp_path / "more zones.kml", EAST, WEST)
    more.write_text(more.read_text().replace("</Document>", linking("a.kmz") + "</Document>"))
    assert len(zones_in(tmp_path / "a.kmz").zones) == 2


@pytest.mark.parametrize("name", ["zones-inner-link.kmz", "zones-ed269.json", "zones-openair.txt"])
def test_a_file_over_the_limit_is_refused(monkeypatch, name):
    for module in (kml_zones, reading):
        monkeypatch.setattr(module, "MAX_ZONE_BYTES", 100)
    with pytest.raises(InputError, match="Give the zones of the region only"):
        zones_in(AWKWARD / name)


@pytest.mark.parametrize(
    ("text", "message"), [("<message:AIXMBasicMessage/>", "it is AIXM"), ("Keep out", "nor as ED-269, ED-318")]
)
def test_another_format_is_refused_with_those_that_are_read(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        zones_in(written(tmp_path / "a.xml", text))


def test_circles_that_gdal_has_made_points_are_refused():
    with pytest.raises(InputError, match="lost their radius"):
        zones_in(gpd.read_file(AWKWARD / "zones-ed318-circle.json"))


def test_a_label_is_no_zone_and_a_point_with_a_radius_is_a_circle():
    ring = shapely.box(-500, -500, 500, 500).difference(shapely.box(-400, -400, 400, 400))
    shapes = [shapely.GeometryCollection([ring, shapely.Point(0, 0)]), shapely.Point(2000, 0)]
    closed = closed_by(gpd.GeoDataFrame({"radius": [None, 100]}, geometry=list(map(in_degrees, shapes)), crs=4326))
    assert closed.distance(shapely.Point(0, 0)) == pytest.approx(400, abs=1)
    assert closed.area == pytest.approx(ring.area + math.pi * 100**2, rel=0.002)


@pytest.mark.parametrize(
    ("fields", "lower_m"),
    [({"CEILING": 200}, 60.96), ({"CEILING": 200, "FLOOR": 0}, -math.inf), ({"CEILING": 3000}, -math.inf)],
)
def test_only_a_facility_map_is_closed_above_its_ceiling(fields, lower_m):
    [zone] = zones_in(gpd.GeoDataFrame([fields], geometry=[EAST], crs=4326)).zones
    assert zone.heights.lower_m == pytest.approx(lower_m)


def test_distant_zones_are_only_counted_even_on_the_other_side_of_the_earth(tmp_path):
    far = [(shapely.box(lon, 0, lon + 0.1, 0.1), 0, 120, "AGL") for lon in range(-170, 170)]
    zones = zones_in(ed318(tmp_path / "a.json", (EAST, 0, 120, "AGL"), *far))
    assert (len(zones.zones), zones.distant) == (1, 340)


def test_an_area_that_would_lose_a_polygon_to_a_link_is_refused():
    with pytest.raises(InputError, match="links to other files"):
        plan_paths(maps.uniform(10), "square", within=AWKWARD / "zones-inner-link.kmz", feedback=SILENT)
