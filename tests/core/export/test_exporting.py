import json
import os
import subprocess
import sys
import zipfile
from itertools import pairwise
from xml.etree import ElementTree

import geopandas as gpd
import numpy as np
import pyproj
import pytest
import shapely
from pymavlink import mavwp
from scipy.interpolate import RegularGridInterpolator

from qsarenv.core import Aircraft, Mission, load_scenario, plan_paths, read_flights
from qsarenv.core.cli import main
from qsarenv.core.values.feedback import SILENT
from qsarenv.core.values.mission_formats import FORMATS
from support.maps import CRS, around_ipp

ZONE = around_ipp(shapely.union(shapely.box(150, -200, 260, 300), shapely.Point(-250, 0).buffer(90)))
# Up a side valley and over a ridge, in the UTM zone of Andorra.
OVER_ANDORRA = shapely.LineString([(385040, 4710700), (386900, 4711500), (386000, 4712600), (384300, 4711300)])


@pytest.fixture(scope="module")
def planned(steg, tmp_path_factory):
    folder = tmp_path_factory.mktemp("plan")
    # Both of DJI's formats take an aircraft that is no preset.
    ours = Aircraft(name="Ours", climb_mps=6, descent_mps=6, battery_min=90)
    team = {"drones": 2, "aircraft": ours, "fov_deg": 45, "sorties": 2, "no_fly_margin_m": 10}
    mission = Mission(budget_m=9000, altitude_m=60, speed_mps=8, **team)
    scenario = load_scenario(steg).with_terrain(None)
    plan_paths(scenario, "pizza", mission, no_fly=ZONE, feedback=SILENT).to_file(folder / "plan.gpkg")
    gpd.GeoSeries([ZONE], crs=CRS).to_crs(4326).to_file(folder / "zone.gpkg")
    return folder


def export(paths, format, out, *options):
    if isinstance(paths, shapely.Geometry):
        gpd.GeoSeries([paths], crs=32631).to_file(paths := out.with_suffix(".gpkg"))
    return main(
        [
            "export",
            str(paths),
            "--format",
            format,
            "--out",
            str(out),
            "--level-ground",
            "--hazards",
            "none",
            *map(str, options),
        ]
    )


def missions_in(folder):
    return sorted(folder.glob("drone-*"))


def read_back(files, crs=CRS):
    """The files' waypoints, one after another."""
    return shapely.get_coordinates(read_flights(sorted(files), feedback=SILENT).to_crs(crs).geometry, include_z=True)


@pytest.mark.slow
@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("tolerance_m", [0.5, 15])
def test_each_export_reads_back_within_the_tolerance_and_out_of_the_zones(
    planned, steg, tmp_path, capsys, format, tolerance_m
):
    options = ["--no-fly", planned / "zone.gpkg", "--tolerance-m", tolerance_m, "--scenario", steg]
    options += ["--dji-model", "M3T"] if format == "wpml" else []
    options += ["--separation-m", 1]  # thinning by 15 m takes up the room between the drones' areas
    assert export(planned / "plan.gpkg", format, tmp_path, *options) == 0
    log = capsys.readouterr().err
    assert log.count("chance of finding (POS)") == 2
    for sortie in gpd.read_file(planned / "plan.gpkg").itertuples():
        xyz = read_back(tmp_path.glob(f"drone-{sortie.drone}-sortie-{sortie.sortie}*"))
        line = shapely.LineString(xyz[:, :2])
        assert shapely.hausdorff_distance(line.segmentize(3), sortie.geometry.segmentize(3)) <= tolerance_m
        assert line.distance(ZONE) >= 10
        assert len(xyz) < sortie.waypoints / 2
        assert set(xyz[:, 2]) == {0 if format == "gpx" else 60}


@pytest.mark.slow
def test_without_the_zones_a_plan_made_around_them_cuts_no_corner(planned, tmp_path, capsys):
    gpd.read_file(planned / "plan.gpkg").drop(columns="zones").to_file(planned / "bare.gpkg")
    assert export(planned / "bare.gpkg", "gpx", tmp_path, "--tolerance-m", 50) == 0
    assert "planned around no-fly zones" in capsys.readouterr().err
    assert all(shapely.LineString(read_back([file])).distance(ZONE) >= 10 for file in missions_in(tmp_path))


def test_litchi_files_keep_its_limits_and_nothing_is_cut_off(tmp_path):
    zigzag = [(385000 + 30 * n, 4710000 + 50 * (n % 2)) for n in range(150)]
    line = shapely.LineString([*zigzag, (389470.2, 4710050.3), (389500, 4745000)])
    assert export(line, "litchi", tmp_path / "out", "--tolerance-m", 0.3, "--battery-min", 240) == 0
    parts = [read_back([file], 32631) for file in missions_in(tmp_path / "out")]
    assert len(parts) == 3
    for xyz in parts:
        legs_m = np.linalg.norm(np.diff(xyz, axis=0), axis=1)
        assert len(xyz) <= 99 and legs_m.min() >= 0.6 and legs_m.max() <= 1999 and legs_m.sum() <= 30_000
    assert all((a[-1] == b[0]).all() for a, b in pairwise(parts))
    assert shapely.LineString(np.concatenate(parts)).length == pytest.approx(line.length, abs=1)


def test_pymavlink_loads_the_waypoints(tmp_path):
    assert export(OVER_ANDORRA, "waypoints", tmp_path / "out", "--speed-mps", 7) == 0
    loader = mavwp.MAVWPLoader()
    loader.load(str(tmp_path / "out" / "drone-1-sortie-1.waypoints"))
    items = [loader.wp(index) for index in range(loader.count())]
    assert [item.command for item in items] == [16, 22, 178, 178, 178, 16, 205, 2500, 16, 16, 16, 2501, 20]
    assert (items[0].frame, items[2].param2) == (0, 7)
    lon, lat = pyproj.Transformer.from_crs(32631, 4326, always_xy=True).transform(*OVER_ANDORRA.coords[1])
    assert (items[8].frame, items[8].x, items[8].y, items[8].z) == pytest.approx((3, lat, lon, 80), abs=1e-6)


def places_in_xml(data, parent=""):
    node = ElementTree.fromstring(data) if isinstance(data, bytes) else data
    place = f"{parent}/{node.tag.rpartition('}')[2]}"
    return {place}.union(*(places_in_xml(child, place) for child in node))


@pytest.mark.slow
def test_exports_have_the_structure_of_the_real_samples(shared_data, tmp_path):
    samples, ours = shared_data / "flights", {}
    for format, limits in FORMATS.items():
        assert export(OVER_ANDORRA, format, tmp_path / format) == 0
        ours[format] = tmp_path / format / f"drone-1-sortie-1{limits.extension}"

    mine, real = (json.loads(file.read_text()) for file in (ours["plan"], samples / "simple.plan"))
    assert (mine.keys(), mine["mission"].keys(), mine["geoFence"]) == (
        real.keys(),
        real["mission"].keys(),
        real["geoFence"],
    )
    shapes = [
        {(item["frame"], *item, len(item["params"])) for item in plan["mission"]["items"]} for plan in (mine, real)
    ]
    assert shapes[0] == shapes[1]

    for format, name, delimiter in (("litchi", "litchi.csv", ","), ("waypoints", "mission.waypoints", "\t")):
        mine, real = (file.read_text().splitlines() for file in (ours[format], samples / name))
        assert mine[0] == real[0]
        assert {len(line.split(delimiter)) for line in mine[1:]} == {len(real[1].split(delimiter))}

    assert "/gpx/rte/rtept" in places_in_xml(ours["gpx"].read_bytes()) & places_in_xml(
        (samples / "route.gpx").read_bytes()
    )
    assert any(place.endswith("Placemark/LineString/altitudeMode") for place in places_in_xml(ours["kml"].read_bytes()))

    archives = [
        zipfile.ZipFile(file) for file in (ours["wpml"], samples / "dji-pilot2.kmz", samples / "dji-waypoint.kmz")
    ]
    assert archives[0].namelist() == archives[1].namelist()
    for member in archives[0].namelist():
        mine, first, second = (places_in_xml(archive.read(member)) for archive in archives)
        # Neither sample records video or chooses lenses. The specification has these for that.
        named = {"fileSuffix", "imageFormat"} if "template" in member else {"fileSuffix"}
        assert {place.rpartition("Param/")[2] for place in mine - first - second} == named
        # Both samples have these, and the specification does not ask for them.
        optional = ("Index", "isRisky", "WorkType", "AngleEnable", "payloadParam", "Gimbal", "Time")
        assert not [place for place in (first & second) - mine if not any(word in place for word in optional)]


@pytest.fixture(scope="module")
def andorra(shared_data):
    """The archive, and its heights by latitude and longitude, read without GDAL."""
    archive = shared_data / "dem" / "N42E001.hgt.zip"
    heights = np.frombuffer(zipfile.ZipFile(archive).read("N42E001.hgt"), ">i2").reshape(1201, 1201)[::-1]
    return archive, RegularGridInterpolator((np.linspace(42, 43, 1201), np.linspace(1, 2, 1201)), heights.astype(float))


@pytest.mark.parametrize("format", FORMATS)
def test_heights_follow_the_terrain_at_every_ten_metres(andorra, tmp_path, format):
    archive, ground = andorra
    route = OVER_ANDORRA
    if format in ("litchi", "djifly"):  # which climb at most 500 m
        route = shapely.LineString(shapely.segmentize(OVER_ANDORRA, 500).coords[:2])
    options = ["--elevation", archive, "--height-tolerance-m", 3, "--link", "ignore"]
    assert export(route, format, tmp_path / "out", *options) == 0
    xyz = read_back(missions_in(tmp_path / "out"), 32631)
    line = shapely.LineString(xyz)
    x, y, z = shapely.get_coordinates(line.interpolate(np.arange(0, line.length, 10)), include_z=True).T
    ground_m = ground(np.column_stack(pyproj.Transformer.from_crs(32631, 4326).transform(x, y)))
    assert np.ptp(ground_m) > 100
    assert np.abs(z + (0 if format in ("gpx", "kml") else ground_m[0]) - ground_m - 80).max() <= 3
    assert len(route.coords) < len(xyz) < line.length / 40


def test_a_void_or_an_edge_is_an_error_that_says_where(andorra, tmp_path, capsys):
    archive, ground = andorra
    row, column = next(at for at in np.argwhere(ground.values < -1000) if at.min() > 100)
    lat, lon = 42 + row / 1200, 1 + column / 1200
    for ends, said in (
        ([(lon, lat - 0.01), (lon, lat)], "has a void at 42."),
        ([(1.995, 42.01), (2.01, 42.01)], "ends before 42.01000° N, 2.000"),
    ):
        gpd.GeoSeries([shapely.LineString(ends)], crs=4326).to_file(tmp_path / "route.gpkg")
        assert export(tmp_path / "route.gpkg", "plan", tmp_path / "out", "--elevation", archive) == 1
        assert said in capsys.readouterr().err
        assert not (tmp_path / "out").exists()


def test_a_file_for_looking_at_tells_of_the_ceiling(tmp_path, capsys):
    for options, warned in (([], True), (["--ceiling-m", 150], False)):
        assert export(OVER_ANDORRA, "kml", tmp_path / "out", "--altitude-m", 130, *options) == 0
        assert ("130.0 m above the ground" in capsys.readouterr().err) == warned


@pytest.mark.slow
def test_the_files_are_the_same_in_a_german_locale(tmp_path):
    """The locale is made here, because few machines have it."""
    source = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3;3\nEND LC_NUMERIC\n'
    subprocess.run(
        ["localedef", "-c", "-f", "ANSI_X3.4-1968", tmp_path / "de_DE"],
        input=source,
        text=True,
        check=False,
        capture_output=True,
    )
    gpd.GeoSeries([OVER_ANDORRA], crs=32631).to_file(tmp_path / "route.gpkg")
    script = (
        "import locale, sys; from qsarenv.core.cli import main\n"
        "locale.setlocale(locale.LC_NUMERIC, sys.argv[1]); assert locale.str(0.5) == sys.argv[2]\n"
        f"for format in {list(FORMATS)}: assert not main(['export', 'route.gpkg', '--level-ground', "
        "'--hazards', 'none', '--format', format, '--out', 'in ' + sys.argv[1] + '/' + format])"
    )
    for name, half in (("C", "0.5"), ("de_DE", "0,5")):
        subprocess.run(
            [sys.executable, "-c", script, name, half],
            cwd=tmp_path,
            env=os.environ | {"LOCPATH": str(tmp_path)},
            check=True,
        )
    plain, german = (
        {(file.parent.name, file.name): file.read_bytes() for file in (tmp_path / f"in {name}").glob("*/*")}
        for name in ("C", "de_DE")
    )
    assert len(plain) == 2 * len(FORMATS)
    assert german == plain


def test_heights_that_litchi_cannot_hold_are_refused(andorra, tmp_path, capsys):
    assert export(OVER_ANDORRA, "litchi", tmp_path / "out", "--elevation", andorra[0]) == 1
    assert "holds -200 to 500 m" in capsys.readouterr().err


def test_a_drone_whose_way_home_meets_a_mountain_follows_the_ground_over_it(andorra, tmp_path):
    archive, ground = andorra
    valley = shapely.LineString([(1.52, 42.505), (1.4923, 42.4892), (1.4913, 42.4602)])
    gpd.GeoSeries([valley], crs=4326).to_file(tmp_path / "valley.gpkg")
    options = ["--elevation", archive, "--link", "ignore", "--battery-min", 60]  # so that only the ground decides
    assert export(tmp_path / "valley.gpkg", "wpml", tmp_path / "out", *options) == 0
    (file,) = missions_in(tmp_path / "out")
    mission = ElementTree.fromstring(zipfile.ZipFile(file).read("wpmz/waylines.wpml"))
    ground_m = ground(np.linspace((42.505, 1.52), (42.4602, 1.4913), 500))
    assert mission.findtext(".//{*}finishAction") == "goHome"
    assert float(mission.findtext(".//{*}globalRTHHeight")) > ground_m.max() - ground_m[0] + 30

    waypoints = read_back([file], 4326)
    assert waypoints[-1] == pytest.approx(waypoints[0])
    lon, lat, z = np.linspace(waypoints[:-1], waypoints[1:], 50).reshape(-1, 3).T
    assert np.abs(z + ground_m[0] - ground((lat, lon)) - 80).max() <= 5


def test_thinning_keeps_a_stretch_that_doubles_back(tmp_path):
    line = shapely.LineString([(385000 + east, 4710000) for east in (0, 900, 100, 1000)])
    assert export(line, "gpx", tmp_path / "out") == 0
    assert shapely.LineString(read_back((tmp_path / "out").iterdir(), 32631)).length == pytest.approx(2600, abs=0.1)
