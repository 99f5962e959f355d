"""A plan comes back whole from every file that can hold it, and the others say what they lack."""

import geopandas as gpd
import numpy as np
import pytest
import shapely

from qsarenv.core import Mission, read_flights, score_paths
from qsarenv.core.cli import main
from qsarenv.core.files.staging import staged
from qsarenv.core.files.vectors.vector import read_layer, save_layer, write_layer
from qsarenv.core.values.feedback import SILENT
from support import maps
from support.log import Log

CRS = "EPSG:32632"
HOME = np.array([544_000.0, 5_217_500.0])
# Short legs, and then a spike that cleaning would take out.
ROUTE = HOME + np.array([*((0, 2 * step) for step in range(20)), (3000, 40), (0, 42), (0, 44)])


def zone(corners):
    return shapely.Point(9.57, 47.10).buffer(0.001, quad_segs=corners // 4)


def layer_of(zones=None, **changes):
    """Drone 7 flies at 0 and at 50 minutes, and drone 3 at 20."""
    fields = {
        "drone": [7, 3],
        "sortie": [1, 1],
        "start_min": [0.0, 20.0],
        "schedule": ["0.0 50.0", "20.0"],
        "altitude_m": [110.0, 65.5],
        "fov_deg": 60.0,
        "speed_mps": 12.0,
        "pod": 0.7,
        "budget_min": 25.0,
        "turnaround_min": 4.0,
        "margin_m": 15.0,
        "zones": (zones or zone(40)).wkt,
    }
    lines = [shapely.MultiLineString([ROUTE, ROUTE + 100]), shapely.MultiLineString([ROUTE + 200])]
    return gpd.GeoDataFrame(fields | changes, geometry=lines, crs=CRS)


def save(layer, path, feedback=SILENT):
    with staged([]) as staging:
        save_layer(layer, path, staging, feedback=feedback)
    return path


def plan_in(*files, feedback=SILENT):
    return score_paths(maps.uniform(10), files, Mission(aircraft="ideal"), feedback=feedback).plan


def assert_whole(plan, zones=None):
    flights = sorted(plan.flights, key=lambda flight: flight.start_s)
    assert [(each.resource.name, each.start_s, each.resource.altitude_m) for each in flights] == [
        ("7", 0, 110),
        ("3", 1200, 65.5),
        ("7", 3000, 110),
    ]
    for flight, shift_m in zip(flights, (0, 200, 100), strict=True):
        drone = flight.resource
        assert (drone.fov_deg, drone.speed_mps, drone.pod, drone.no_fly_margin_m) == (60, 12, 0.7, 15)
        assert (drone.budget_s, drone.turnaround_s) == pytest.approx((1500, 240))
        assert flight.line.hausdorff_distance(shapely.LineString(ROUTE + shift_m)) < 0.02
    expected = gpd.GeoSeries([zones or zone(40)], crs=4326).to_crs(CRS)[0]
    assert plan.zones.symmetric_difference(expected).area < 1


@pytest.mark.parametrize("suffix", [".kml", ".gpx", ".csv", ".geojson", ".fgb", ".gpkg"])
def test_a_plan_comes_back_whole(tmp_path, suffix):
    zones = zone(40 if suffix == ".gpx" else 8000)
    log = Log()
    file = save(layer_of(zones), tmp_path / f"plan{suffix}", log.feedback)
    assert_whole(plan_in(file), zones)
    assert not log.warned("")


@pytest.mark.parametrize(
    ("driver", "name", "options"),
    [("KML", "a.kml", []), ("LIBKML", "a.kml", []), ("GPX", "a.gpx", ["GPX_USE_EXTENSIONS=YES"])],
)
@pytest.mark.parametrize("source", ["plan.gpkg", "plan.gpx|layername=tracks", "plan.kml"])
def test_a_plan_comes_back_whole_after_qgis_saved_it(qgis_app, tmp_path, source, driver, name, options):
    from qgis.core import QgsCoordinateTransformContext, QgsVectorFileWriter, QgsVectorLayer

    save(layer_of().to_crs(4326), tmp_path / source.partition("|")[0])
    settings = QgsVectorFileWriter.SaveVectorOptions()
    settings.driverName = driver
    settings.datasourceOptions = options
    layer = QgsVectorLayer(str(tmp_path / source))
    QgsVectorFileWriter.writeAsVectorFormatV3(layer, str(tmp_path / name), QgsCoordinateTransformContext(), settings)
    assert_whole(plan_in(tmp_path / name))


def export(tmp_path, format, folder, *options, layer=None):
    plan = save(layer_of() if layer is None else layer, tmp_path / "plan.gpkg")
    assert (
        main(["export", str(plan), "--format", format, "--hazards", "none", "--out", str(tmp_path / folder), *options])
        == 0
    )
    return sorted((tmp_path / folder).iterdir())


@pytest.mark.parametrize("format", ["gpx", "kml"])
@pytest.mark.parametrize("options", [(), ("--max-waypoints", "2")])
def test_the_files_of_one_export_are_its_plan(tmp_path, format, options):
    assert_whole(plan_in(*export(tmp_path, format, "out", "--tolerance-m", "0", *options)))


def test_the_drones_of_different_plans_stay_apart(tmp_path):
    other = layer_of().assign(speed_mps=9.0)
    two_exports = plan_in(*export(tmp_path, "gpx", "a"), *export(tmp_path, "gpx", "b", layer=other))
    assert [len(flights) for flights in two_exports.by_drone.values()] == [1, 2, 1, 2]
    two_files = plan_in(save(layer_of(), tmp_path / "a.kml"), save(other, tmp_path / "b.kml"))
    assert [len(flights) for flights in two_files.by_drone.values()] == [2, 1, 2, 1]


@pytest.mark.parametrize("suffix", [".kml", ".gpx"])
def test_recorded_times_come_back(tmp_path, suffix):
    (tmp_path / "log.csv").write_text("time_s,lat,lon\n0,47.11,9.58\n30,47.111,9.58\n45.5,47.112,9.58\n")
    file = save(read_flights([tmp_path / "log.csv"], feedback=SILENT), tmp_path / f"flown{suffix}")
    assert plan_in(file).flights[0].time_s.tolist() == [0, 30, 45.5]


@pytest.mark.parametrize(("suffix", "corners"), [(".shp", 40), (".gpx", 8000)])
def test_zones_that_do_not_fit_are_missed_on_writing_and_on_reading(tmp_path, suffix, corners):
    log = Log()
    file = save(layer_of(zone(corners)), tmp_path / f"plan{suffix}", log.feedback)
    assert log.warned("cannot hold the no-fly zones of 2 of 2 features")
    assert plan_in(file, feedback=log.feedback).lacks_zones
    assert log.warned("does not hold the zones")


def test_a_shapefile_holds_no_part_of_a_long_schedule(tmp_path):
    log = Log()
    file = save(layer_of(schedule=["0.0 50." + "0" * 250, "20.0"]), tmp_path / "plan.shp", log.feedback)
    assert log.warned("start times of the later sorties of 1 of 2 features")
    assert list(gpd.read_file(file)["schedule"]) == ["left out", "20.0"]


@pytest.mark.parametrize("format", ["plan", "waypoints", "litchi", "wpml", "djifly"])
def test_a_mission_file_gives_its_altitude_and_speed_and_says_what_it_lacks(tmp_path, format):
    log = Log()
    apart = layer_of().set_geometry(
        [shapely.MultiLineString([ROUTE, ROUTE]), shapely.MultiLineString([ROUTE + 200])], crs=CRS
    )
    layer = read_flights(export(tmp_path, format, "out", "--level-ground", layer=apart), feedback=log.feedback)
    assert list(layer["altitude_m"]) == [65.5, 110, 110]
    assert list(layer["speed_mps"]) == [12, 12, 12]
    assert sum("cannot hold the field of view, the battery, the schedule" in line for line in log.infos) == 3


def test_heights_and_speeds_that_vary_give_no_field(tmp_path):
    rows = "47.11,9.58,50,0,5\n47.111,9.58,60,0,8\n47.112,9.58,60,0,8\n"
    (tmp_path / "a.csv").write_text("latitude,longitude,altitude(m),curvesize(m),speed(m/s)\n" + rows)
    log = Log()
    assert not {"altitude_m", "speed_mps"} & set(read_flights([tmp_path / "a.csv"], feedback=log.feedback))
    assert any("no altitude" in line and "no speed" in line for line in log.infos)


def write_mission(file, *longitudes):
    rows = [f"{at}\t0\t3\t16\t0\t0\t0\t0\t47.11\t{lon}\t60\t1" for at, lon in enumerate([9.58, *longitudes])]
    file.write_text("\n".join(["QGC WPL 110", *rows]))
    return file


@pytest.mark.parametrize("prefix", ["", "period-2-version-1-"])
def test_the_names_of_mission_files_tell_the_drone_and_the_sortie(tmp_path, prefix):
    routes = {
        "drone-2-sortie-1": (9.58, 9.581),
        "drone-2-sortie-2-part-1": (9.58, 9.582),
        "drone-2-sortie-2-part-2": (9.582, 9.583),
        "drone-Red-1-sortie-1": (9.58, 9.584),
    }
    files = [write_mission(tmp_path / f"{prefix}{name}.waypoints", *route) for name, route in routes.items()]
    paths = read_flights(files, feedback=SILENT)
    assert list(zip(paths["drone"], paths["sortie"], strict=True)) == [("2", 1), ("2", 2), ("Red-1", 1)]


def test_text_in_a_csv_layer_is_guarded_in_the_file_and_comes_back_whole(tmp_path):
    texts = ["-90 -90", "=1+1", "'=1+1", "'tis"]
    lines = [shapely.LineString([(9.58, 47.11), (9.59, 47.11)])] * len(texts)
    write_layer(gpd.GeoDataFrame({"name": texts}, geometry=lines, crs=4326), tmp_path / "a.csv", "a")
    assert ",'=1+1" in (tmp_path / "a.csv").read_text()
    assert list(read_layer(tmp_path / "a.csv", "LineString")["name"]) == texts
