"""No zone, option or row is dropped without a word."""

import json

import geopandas as gpd
import pytest
import shapely

from qsarenv.core import InputError, Mission, load_scenario, plan_paths, sample_persons, score_paths
from qsarenv.core.files.tables.cases import read_cases_km
from qsarenv.core.files.tables.profiles import own_weights, read_profile
from qsarenv.core.jobs.named_files import import_flights
from qsarenv.core.values.feedback import SILENT
from support.log import Log
from support.zones import EAST, WEST, feature, kml_folders, metres_inside, polygon, write_geojson

PLAN = ["--planner", "pizza", "--drones", 3, "--budget-km", 8]
RING = polygon(EAST)["coordinates"][0]


@pytest.mark.slow
def test_every_no_fly_file_counts_in_plan_and_export(qsarenv, steg, tmp_path):
    east, west = (write_geojson(tmp_path / f"{n}.geojson", feature(polygon(z))) for n, z in enumerate((EAST, WEST)))
    plan, careless = tmp_path / "plan.gpkg", tmp_path / "careless.gpkg"
    qsarenv("plan", steg, *PLAN, "--no-fly", east, "--no-fly", west, "--out", plan)
    assert metres_inside(plan, EAST) == metres_inside(plan, WEST) == 0
    qsarenv("plan", steg, *PLAN, "--no-fly", west, "--out", careless)
    assert metres_inside(careless, EAST) > 1000
    zones = ["--no-fly", east, "--no-fly", west]
    assert "enters a no-fly" in qsarenv("export", careless, "--format", "plan", *zones, "--out", tmp_path, status=1)


@pytest.mark.slow
def test_every_folder_of_a_kml_counts(qsarenv, steg, tmp_path):
    zones = kml_folders(tmp_path / "zones.kml", EAST, WEST)
    qsarenv("plan", steg, *PLAN, "--no-fly", zones, "--out", tmp_path / "plan.gpkg")
    assert metres_inside(tmp_path / "plan.gpkg", EAST) == metres_inside(tmp_path / "plan.gpkg", WEST) == 0


def test_python_takes_a_list_of_zone_layers(steg):
    zones = [gpd.GeoSeries([EAST], crs=4326), gpd.GeoDataFrame(geometry=[WEST], crs=4326).to_crs(3857)]
    paths = plan_paths(
        load_scenario(steg), "pizza", Mission(aircraft="ideal", drones=3, budget_m=8000), no_fly=zones, feedback=SILENT
    )
    assert metres_inside(paths, EAST) == metres_inside(paths, WEST) == 0


@pytest.mark.slow
def test_repeated_areas_persons_and_lists_all_count(qsarenv, steg, tmp_path):
    east, west = (write_geojson(tmp_path / f"{n}.geojson", feature(polygon(z))) for n, z in enumerate((EAST, WEST)))
    plan, persons = tmp_path / "plan.gpkg", tmp_path / "persons.gpkg"
    qsarenv("plan", steg, "--planner", "lawnmower", "--within", east, "--within", west, "--out", plan)
    assert min(metres_inside(plan, EAST), metres_inside(plan, WEST)) > 1500

    qsarenv("sample", steg, "--count", 7, "--out", persons)
    assert " of 14" in qsarenv("score", steg, plan, "--persons", persons, "--persons", persons)

    lists = ["--planners", "pizza", "--planners", "random", "--budgets-km", "0.5,1", "--budgets-km", "1,5;2"]
    qsarenv("benchmark", steg, *lists, "--size", "small", "--workers", 1, "--out", tmp_path / "runs")
    results = gpd.pd.read_csv(tmp_path / "runs" / "results.csv")
    assert set(results["planner"]) == {"pizza", "random"}
    assert set(results["budget_km"]) == {0.5, 1, 1.5, 2}


def test_export_takes_a_launch_point_for_each_drone(qsarenv, steg, tmp_path):
    lines = [shapely.LineString([(9.581, lat), (9.585, lat)]) for lat in (47.111, 47.109)]
    gpd.GeoSeries(lines, crs=4326).to_file(tmp_path / "plan.gpkg")
    launches = ["--launch", "47.111, 9.58", "--launch", "47.109, 9.58", "--level-ground"]
    files = qsarenv(
        "export", tmp_path / "plan.gpkg", "--format", "plan", "--hazards", "none", *launches, "--out", tmp_path
    ).split()
    homes = [json.loads((tmp_path / file).read_text())["mission"]["plannedHomePosition"][0] for file in files]
    assert homes == pytest.approx([47.111, 47.109])


def test_repeating_another_option_names_the_value_used(qsarenv, steg, tmp_path):
    repeats = ["--drones", 2, "--drones", 1, "--budget-km", 9, "--budget-km", 1]
    assert "\n1 paths" in qsarenv("plan", steg, "--planner", "pizza", *repeats, "--out", tmp_path / "a.gpkg")
    assert "--drones takes one value and is given 2 times. The last one is used: 1." in qsarenv.log
    assert "--budget-km takes one value" in qsarenv.log


BROKEN = {
    "too few brackets": feature({"type": "Polygon", "coordinates": RING}),
    "too many brackets": feature({"type": "Polygon", "coordinates": [[RING]]}),
    "a bad part": feature({"type": "MultiPolygon", "coordinates": [polygon(WEST)["coordinates"], RING]}),
    "a bad member": feature({"type": "GeometryCollection", "geometries": [polygon(WEST), {"coordinates": [RING]}]}),
    "no feature around it": polygon(EAST),
    "numbers in quotes": feature({"type": "Polygon", "coordinates": [[[str(x), str(y)] for x, y in RING]]}),
    "an open ring": feature({"type": "Polygon", "coordinates": [RING[:-1]]}),
    "no area": feature({"type": "Polygon", "coordinates": [[RING[0], RING[1], RING[1], RING[0]]]}),
    "no geometry": feature(None),
    "a line of one point": feature({"type": "LineString", "coordinates": RING[:1]}),
}


@pytest.mark.parametrize("option", ["--no-fly", "--within"])
@pytest.mark.parametrize("fault", BROKEN)
def test_a_polygon_that_cannot_be_read_stops_the_run(qsarenv, steg, tmp_path, option, fault):
    zones = write_geojson(tmp_path / "zones.geojson", feature(polygon(WEST)), BROKEN[fault])
    message = qsarenv("plan", steg, *PLAN, option, zones, "--out", tmp_path / "plan.gpkg", status=1)
    assert f"Error in {option}" in message


@pytest.mark.parametrize("fault", ["an open ring", "too few brackets", "a bad part"])
def test_a_segment_that_cannot_be_read_stops_the_ranking(qsarenv, steg, tmp_path, fault):
    segments = write_geojson(tmp_path / "segments.geojson", feature(polygon(WEST)), BROKEN[fault])
    assert "Error in SEGMENTS" in qsarenv("rank", steg, segments, status=1)


@pytest.mark.parametrize("others", [[], [WEST]])
def test_zones_with_swapped_axes_are_refused(steg, others):
    zones = gpd.GeoSeries([*others, shapely.transform(EAST, lambda xy: xy[:, ::-1])], crs=4326)
    with pytest.raises(InputError, match="would lie here with latitude and longitude swapped"):
        plan_paths(load_scenario(steg), "pizza", Mission(aircraft="ideal", budget_m=500), no_fly=zones)


def test_a_zone_far_from_all_others_gets_a_warning(steg):
    log = Log()
    zones = gpd.GeoSeries([WEST, shapely.transform(EAST, lambda xy: xy + 2)], crs=4326)
    plan_paths(
        load_scenario(steg), "pizza", Mission(aircraft="ideal", budget_m=500), no_fly=zones, feedback=log.feedback
    )
    assert log.warned("1 of the no-fly zones lie far from all the others")


def test_a_regions_zones_get_no_such_warning(steg):
    log = Log()
    zones = gpd.GeoSeries([shapely.affinity.translate(WEST, 0.6 * step) for step in range(6)], crs=4326)
    plan_paths(
        load_scenario(steg), "pizza", Mission(aircraft="ideal", budget_m=500), no_fly=zones, feedback=log.feedback
    )
    assert not log.warned("far")


@pytest.mark.parametrize("crs", [4326, 3857])
def test_a_long_edge_stays_on_its_parallel(steg, crs):
    zone = shapely.box(9.45, 47.112, 9.71, 47.2)
    zones = gpd.GeoSeries([zone], crs=4326).to_crs(crs)
    paths = plan_paths(
        load_scenario(steg), "pizza", Mission(aircraft="ideal", drones=3, budget_m=6000), no_fly=zones, feedback=SILENT
    )
    assert 47.1119 < paths.segmentize(5).to_crs(4326).total_bounds[3] < 47.112


DISTANCES_KM = [0.5 * step for step in range(1, 11)]


def cases(tmp_path, *last_rows):
    rows = ["name,distance_km", *(f"case {n},{km}" for n, km in enumerate(DISTANCES_KM)), *last_rows]
    (tmp_path / "cases.csv").write_text("\n".join(rows))
    return tmp_path / "cases.csv"


@pytest.mark.parametrize("name", ["Max", "Min", "Total"])
def test_a_person_with_the_name_of_a_statistic_counts(qsarenv, tmp_path, name):
    qsarenv("fit", "--cases", cases(tmp_path, f"{name},20"), "--out", tmp_path / "profile.csv")
    assert read_profile(tmp_path / "profile.csv").sample_size == 11
    assert f"Line 12 of “cases.csv” (“{name}”) counts as a row" in qsarenv.log


def test_true_summaries_are_left_out_and_named(tmp_path):
    log = Log()
    table = cases(tmp_path, "Max,20", "# checked", "Total,47.5", "Mean,4.32", "Min,0.5", "Count,11", "unknown,")
    assert read_cases_km(table, log.feedback) == [*DISTANCES_KM, 20]
    assert all(log.warned(f"Left out line {line} ") for line in (14, 15, 16, 17))
    assert log.warned("no distance or find: line 18")
    assert "line 13" in log.infos[0]


def test_a_total_of_weights_is_left_out_and_named(tmp_path):
    log = Log()
    (tmp_path / "weights.csv").write_text("class,weight\nroad,60\nwater,41\nTotal,100\n")
    assert own_weights("", tmp_path / "weights.csv", log.feedback) == {"road": 60, "water": 41}
    assert log.warned("line 4")


def test_a_drone_called_max_stays_in_its_log(tmp_path):
    rows = [f"{name},{47.11 + at / 1e3},{9.58 + n / 1e4}" for at, name in enumerate(("Ann", "Max")) for n in range(5)]
    (tmp_path / "log.csv").write_text("\n".join(["drone,latitude,longitude", *rows]))
    assert list(import_flights([tmp_path / "log.csv"], SILENT)["name"]) == ["Ann", "Max"]


def test_a_kml_that_mentions_gpx_gives_its_lines(tmp_path):
    line = "<LineString><coordinates>9.58,47.11 9.58,47.119</coordinates></LineString>"
    (tmp_path / "a.kml").write_text(f"<kml><!-- from <gpx> --><Document><Placemark>{line}</Placemark></Document></kml>")
    points = '<rtept lat="47.11" lon="9.58"/><rtept lat="47.119" lon="9.58"/>'
    (tmp_path / "a.gpx").write_text(f'<!-- a <gpx> file --><gpx version="1.1"><rte>{points}</rte></gpx>')
    lengths_km = import_flights([tmp_path / "a.kml", tmp_path / "a.gpx"], SILENT)["length_km"]
    assert list(lengths_km) == pytest.approx([1.0, 1.0], abs=0.001)


@pytest.mark.parametrize("launch", [(47.111, 9.581), [47.111, 9.581], [(47.111, 9.581), "47.111, 9.581"]])
def test_a_launch_point_may_be_two_numbers(steg, launch):
    paths = plan_paths(
        load_scenario(steg, ipp=(47.11, 9.58)),
        "pizza",
        Mission(aircraft="ideal", drones=2, budget_m=500, launch=launch),
    )
    assert [line.coords[0] for line in paths.to_crs(4326).geometry] == [pytest.approx((9.581, 47.111))] * 2


@pytest.mark.parametrize(
    ("call", "parameter"),
    [
        (lambda _: Mission(aircraft="ideal", launch=shapely.Point(9.58, 47.11)), "launch"),
        (lambda _: Mission(aircraft="ideal", launch=47.11), "launch"),
        (lambda _: Mission(aircraft="ideal", launch=(544004, 5217551)), "launch"),
        (lambda _: plan_paths("steg", "pizza"), "scenario"),
        (lambda _: sample_persons("steg"), "scenario"),
        (lambda scenario: plan_paths(scenario, "pizza", {"drones": 2}), "mission"),
        (lambda scenario: score_paths(scenario, None), "paths"),
        (lambda scenario: score_paths(scenario, [], persons=["north"]), "persons"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_named(steg, call, parameter):
    with pytest.raises(InputError) as raised:
        call(load_scenario(steg))
    assert raised.value.parameter == parameter
