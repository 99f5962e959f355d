"""A search goes on sortie by sortie, from file to file."""

import geopandas as gpd
import pytest
import shapely

from qsarenv.core import load_scenario
from support.sorties import write_log

pytestmark = pytest.mark.slow


@pytest.fixture
def plan(qsarenv, steg, tmp_path):
    day = ["--wind", "5 m/s from W", "--start", "2027-06-21T10:00+02:00"]
    team = ["--drones", 2, "--sorties", 2, "--battery-min", 12]
    qsarenv("plan", steg, "--planner", "lawnmower", *team, *day, "--out", tmp_path / "plan.gpkg")
    return tmp_path / "plan.gpkg"


@pytest.mark.parametrize("extension", ["gpkg", "geojson", "shp", "kml", "gpx", "csv"])
def test_each_step_remembers_the_one_before(qsarenv, steg, plan, tmp_path, extension):
    marked, second = (tmp_path / f"{name}.{extension}" for name in ("marked", "second"))
    listed = qsarenv("sorties", plan, "--mark", "1/1=flown", "--mark", "2/1=40%", "--out", marked)
    assert "Drone 2, sortie 1, aborted at 40%" in listed
    result = qsarenv("replan", steg, marked, "--now", "10:20", "--failed", 2, "--batteries", 3, "--out", second)
    assert "From 10:20: 2 sorties planned anew. Kept: 0 in the air, 2 over." in result
    qsarenv("replan", steg, second, "--now", "10:30", "--out", tmp_path / "third.gpkg")
    rows = gpd.read_file(tmp_path / "third.gpkg")[["drone", "state", "wind_mps"]].to_numpy().tolist()
    assert rows == [[1, "flown", 5], [1, "planned", 5], [1, "planned", 5], [2, "aborted", 5]]


def test_a_log_and_an_area_reach_the_new_plan(qsarenv, steg, plan, tmp_path):
    log = write_log(tmp_path / "flight.csv", gpd.read_file(plan).geometry[0])
    assert "Drone 1, sortie 1, flown (flight.csv)" in qsarenv("sorties", plan, "--logs", log)

    scenario = load_scenario(steg)
    area = shapely.Point(scenario.ipp_xy).buffer(150)
    gpd.GeoSeries([area], crs=scenario.crs).to_crs(4326).to_file(tmp_path / "area.geojson")
    given = ["--logs", log, "--area", tmp_path / "area.geojson", "--pattern", "square", "--now", 12]
    assert "1 sortie of square by drone 2" in qsarenv("replan", steg, plan, *given, "--out", tmp_path / "new.gpkg")
    assert gpd.read_file(tmp_path / "new.gpkg")["state"][0] == "flown"


def test_states_are_not_set_in_vain(qsarenv, plan):
    assert "Error in --out: The new states would be lost" in qsarenv("sorties", plan, "--mark", "1/1=flown", status=1)
