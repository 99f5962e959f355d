"""Whatever `import` reads, `score` and `update` read alike."""

import json

import geopandas as gpd
import pytest
import shapely

from qsarenv.core.jobs.named_files import is_log
from qsarenv.core.logs.reading import is_flight_file
from support import autopilots
from support.photos import write_photo

POSITIONS = [[9.58, 47.11, 1340, 1_749_907_200_000], [9.58, 47.115, 1340, 1_749_907_260_000]]
GPX = (
    '<gpx version="1.1"><trk><trkseg><trkpt lon="9.58" lat="47.11"><time>2025-06-14T13:20:00Z</time></trkpt>'
    '<trkpt lon="9.58" lat="47.115"><time>2025-06-14T13:21:00Z</time></trkpt></trkseg></trk></gpx>'
)


def line(positions, **properties):
    geometry = {"type": "LineString", "coordinates": positions}
    return json.dumps({"type": "Feature", "properties": properties, "geometry": geometry})


FILES = {
    "timed.geojson": line(POSITIONS),
    "strings.json": line([[str(value) for value in position[:2]] for position in POSITIONS]),
    "track.xml": GPX,
    "table.log": "time_s\tlat\tlon\n0\t47.11\t9.58\n60\t47.115\t9.58\n",
    "video.SRT": "1\n00:00:00,000 --> 00:00:01,000\nGPS (9.58, 47.11, 18), H 40.0m\n\n"
    "2\n00:01:00,000 --> 00:01:01,000\nGPS (9.58, 47.115, 18), H 40.0m\n\n",
}


def score(qsarenv, steg, *arguments):
    figures = json.loads(qsarenv("score", steg, *arguments, "--json"))
    return pytest.approx([figures[key] for key in ("probability", "length_km", "duration_min")], rel=1e-4)


@pytest.mark.parametrize("name", [*FILES, "log.ulg", "photos"])
def test_a_file_scores_like_its_import(qsarenv, steg, tmp_path, name):
    if name == "photos":
        write_photo(tmp_path / name / "a.jpg")
        write_photo(tmp_path / name / "b.jpg", (9.58, 47.115), DateTimeOriginal="2025:06:14 15:21:00")
    else:
        (tmp_path / name).write_bytes(FILES[name].encode() if name in FILES else autopilots.ulog())
    qsarenv("import", tmp_path / name, "--out", tmp_path / "flown.gpkg")
    assert score(qsarenv, steg, tmp_path / name) == score(qsarenv, steg, tmp_path / "flown.gpkg").expected


def test_layers_stay_layers(tmp_path):
    layer = gpd.GeoDataFrame({"team": ["a"]}, geometry=[shapely.LineString([(9, 47), (9, 48)])], crs=4326)
    (tmp_path / "shapes").mkdir()
    for name in ("a.geojson", "a.gpkg", "a.geojsonl", "a.tab", "shapes/a.shp"):
        layer.to_file(tmp_path / name)
        assert not is_flight_file(tmp_path / name)
    assert not is_flight_file(tmp_path / "shapes")


def test_every_sample_log_goes_to_the_reader_of_flights(shared_data):
    logs = [file for file in (shared_data / "logs").rglob("*.*") if file.suffix != ".md"]
    assert [file.name for file in logs if not is_flight_file(file)] == []


def test_import_and_update_trim_alike(qsarenv, steg, tmp_path):
    (tmp_path / "a.gpx").write_text(GPX)
    area = tmp_path / "area.geojson"
    gpd.GeoSeries([shapely.box(9.57, 47.1, 9.59, 47.114)], crs=4326).to_file(area)
    limits = ["--keep-from", "15:20:12", "--utc-offset-h", "2", "--keep-within", area]
    assert "0.33 km" in qsarenv("import", tmp_path / "a.gpx", *limits, "--out", tmp_path / "flown.gpkg")
    update = ["update", "--pod", "0.8", "--altitude-m", "80", steg]
    direct = qsarenv(*update, tmp_path / "a.gpx", *limits, "--json", "--out", tmp_path / "direct")
    by_layer = qsarenv(*update, tmp_path / "flown.gpkg", "--json", "--out", tmp_path / "by layer")
    assert json.loads(direct)["pos"] == pytest.approx(json.loads(by_layer)["pos"])

    refusal = qsarenv(*update, tmp_path / "flown.gpkg", "--keep-from", "5", "--out", tmp_path / "no", status=1)
    assert "--keep-from" in refusal
    assert "not for the layer “flown.gpkg”" in refusal
    assert "input" in qsarenv("import", tmp_path / "a.gpx", *limits, "--out", area, status=1)


def test_a_track_is_a_log_and_a_route_is_none(tmp_path):
    (tmp_path / "route.gpx").write_text('<gpx><rte><rtept lon="9" lat="47"/><rtept lon="9" lat="48"/></rte></gpx>')
    (tmp_path / "track.gpx").write_text(GPX)
    assert not is_log(tmp_path / "route.gpx")
    assert is_log(tmp_path / "track.gpx")
