"""Lines, points and polygons in whichever form a Python user has them."""

import json

import geopandas as gpd
import numpy as np
import pytest
import shapely

from qsarenv.core import (
    InputError,
    Mission,
    Search,
    SearchWarning,
    compare_plans,
    coverage_map,
    export_mission,
    load_scenario,
    plan_paths,
    read_flights,
    score_paths,
)
from support import hills, maps

XY = np.array([(-500, 0), (500, 0)]) + np.array([maps.X, maps.Y])
LINE = shapely.LineString(XY)
IDEAL = Mission(aircraft="ideal")
RADIUS_M = 80 * np.tan(np.radians(22.5))
SWEPT = (1000 * 2 * RADIUS_M + np.pi * RADIUS_M**2) / 3600**2


def frame(geometry):
    return gpd.GeoDataFrame(geometry=[geometry], crs=maps.CRS).to_crs(4326)


def saved(geometry, file):
    frame(geometry).to_file(file)
    return file


@pytest.mark.parametrize(
    "form",
    [
        lambda _: LINE,
        lambda _: [LINE],
        lambda _: (line for line in [LINE]),
        lambda _: np.array([LINE]),
        lambda _: XY,
        lambda _: [XY],
        lambda _: XY[None],
        lambda _: XY.tolist(),
        lambda _: list(LINE.coords),
        lambda _: frame(LINE),
        lambda _: frame(LINE).geometry,
        lambda folder: saved(LINE, folder / "line.gpkg"),
        lambda folder: [str(saved(LINE, folder / "line.geojson"))],
        lambda _: score_paths(maps.uniform(), [LINE], IDEAL),
    ],
)
def test_a_line_scores_the_same_in_every_form(form, tmp_path):
    assert score_paths(maps.uniform(), form(tmp_path), IDEAL).probability == pytest.approx(SWEPT, rel=0.005)


@pytest.mark.parametrize("paths", [XY[:1], XY[:, :1], XY * np.nan, [["a", "b"]], 5, None, {"a": LINE}])
def test_what_is_no_line_is_refused(paths):
    with pytest.raises(InputError) as refusal:
        score_paths(maps.uniform(), paths)
    assert refusal.value.parameter == "paths"


def test_degrees_in_place_of_metres_are_warned_of_at_the_user_s_own_line():
    with pytest.warns(SearchWarning, match="Check their coordinate system") as warned:
        score_paths(maps.uniform(), [(9.58, 47.11), (9.59, 47.11)])
    assert warned[0].filename == __file__


@pytest.mark.parametrize("form", [np.array, shapely.points, lambda xy: gpd.GeoSeries(shapely.points(xy), crs=maps.CRS)])
def test_persons_may_be_rows_of_coordinates(form):
    persons = [(maps.X, maps.Y + 30), (maps.X, maps.Y + 40), (maps.X + 400, maps.Y)]
    marked = score_paths(maps.uniform(), XY, IDEAL, form(persons)).persons
    assert marked["status"].tolist() == ["found", "missed", "found"]


def test_a_zone_may_be_a_file(tmp_path):
    zone = maps.around_ipp(shapely.box(100, -100, 300, 100))
    file = saved(zone, tmp_path / "zone.gpkg")
    paths = plan_paths(maps.uniform(), lambda *_: [XY[1:]], Mission(aircraft="ideal", drones=1), no_fly=file)
    assert paths.length[0] > 550
    assert not paths.intersects(zone.buffer(-0.01)).any()


def test_a_search_takes_rows_of_persons_and_a_file_of_zones(tmp_path):
    file = saved(maps.around_ipp(shapely.box(100, -100, 300, 100)), tmp_path / "zone.gpkg")
    search = Search(maps.uniform(), Mission(aircraft="ideal", drones=1), persons=XY, no_fly=file)
    assert search.move(1, XY[1]).found == (1,)
    assert search.length_km > 0.55


@pytest.mark.slow
def test_planners_functions_and_own_lines_are_compared_and_reported(tmp_path):
    def half(scenario, mission, rng):
        return [XY[1:]]

    plans = {"<b>mine": XY, "half": half, "wedges": "pizza"}
    compared = compare_plans(
        maps.uniform(), plans, Mission(aircraft="ideal", drones=1, budget_m=3000), report=tmp_path / "report.html"
    )
    ranking = compared.ranking()
    assert ranking["plan"].tolist() == ["wedges", "<b>mine", "half"]
    assert ranking["length_km"].tolist() == pytest.approx([3, 1, 0.5])
    for html in ((tmp_path / "report.html").read_text(encoding="utf-8"), compared._repr_html_()):
        assert "&lt;b&gt;mine" in html
        assert "<b>mine" not in html


def test_an_own_line_beyond_the_height_limit_and_the_range_is_noted():
    slope = hills.over(maps.uniform(), lambda xy: 1000 + 0.2 * (xy[..., 0] - maps.X))
    mission = Mission(drones=1, aircraft="M3T", fov_deg=45, max_height_m=120, max_range_m=400)
    plans = {"mine": [(maps.X, maps.Y), XY[1], (maps.X, maps.Y)], "pizza": "pizza"}
    notes = compare_plans(slope, plans, mission).ranking().set_index("plan")["notes"]
    assert notes["mine"] == "climbs to 180 m, and the limit is 120 m; goes 500 m away, and the range is 400 m"
    assert notes["pizza"] == ""


def test_two_functions_of_one_name_are_not_taken_for_one():
    with pytest.raises(InputError, match="Two planners are called “lambda”"):
        compare_plans(maps.uniform(), [lambda *_: [XY], lambda *_: [XY[::-1]]])


@pytest.mark.slow
def test_an_exported_mission_is_that_of_the_command_line_and_reads_back(steg, qsarenv, tmp_path):
    scenario = load_scenario(steg)
    paths = plan_paths(scenario, "square", Mission(drones=1, aircraft="M3T", fov_deg=45, battery_min=8))
    paths.to_file(tmp_path / "paths.gpkg")
    qsarenv("export", tmp_path / "paths.gpkg", "--format", "plan", "--level-ground", "--out", tmp_path / "command")
    (file,) = export_mission(paths, tmp_path / "python", "plan", level_ground=True)
    assert json.loads(file.read_text()) == json.loads((tmp_path / "command" / file.name).read_text())
    flown = read_flights(file).to_crs(scenario.crs)
    assert flown.hausdorff_distance(paths.geometry[0])[0] < 2.1


@pytest.mark.parametrize("flown_m", [80, 40])
def test_a_mission_file_over_hills_is_judged_by_its_height_above_the_ground(tmp_path, flown_m):
    slope = hills.over(maps.uniform(), lambda xy: 1000 + 0.3 * (xy[..., 0] - maps.X))
    files = export_mission(
        XY, tmp_path, "waypoints", Mission(aircraft="ideal", altitude_m=flown_m), hazards="none", scenario=slope
    )
    (drone,) = {flight.resource for flight in score_paths(slope, files, Mission(aircraft="ideal")).plan.flights}
    assert drone.altitude_m == pytest.approx(flown_m, abs=0.1)


def test_a_camera_s_path_with_a_stray_vertex_is_refused():
    with pytest.raises(InputError, match=r"5,000 km long.*stray vertex"):
        score_paths(maps.uniform(), [(maps.X, maps.Y), (maps.X, maps.Y - 5e6)], Mission(camera="M3T-thermal"))


def test_bare_lines_are_exported_only_with_their_scenario(tmp_path):
    with pytest.raises(InputError, match="no coordinate system"):
        export_mission(XY, tmp_path, "gpx")
    (file,) = export_mission(XY, tmp_path, "gpx", scenario=maps.uniform())
    assert read_flights(file).to_crs(maps.CRS).hausdorff_distance(LINE)[0] < 0.1


def test_the_coverage_has_the_cells_of_its_scenario():
    scenario = maps.uniform()
    coverage = coverage_map(scenario, XY + np.array([0, 600]), Mission(aircraft="ideal", pod=0.6))
    assert np.flatnonzero(coverage.pod.max(axis=1) > 0.59).tolist() == [39, 40]
    assert coverage.cumulative_pos == pytest.approx(0.6 * SWEPT, rel=0.005)
    assert (coverage.pod * scenario.probability).sum() == pytest.approx(coverage.cumulative_pos)


@pytest.mark.slow
def test_the_command_compare_ranks_as_python_does(steg, qsarenv, tmp_path):
    file = saved(LINE, tmp_path / "mine.gpkg")
    team = ["--drones", 1, "--budget-km", 3]
    printed = qsarenv("compare", steg, "--paths", file, "--planners", "pizza", *team, "--out", tmp_path / "report.html")
    compared = compare_plans(load_scenario(steg), {"pizza": "pizza", "mine": file}, Mission(drones=1, budget_m=3000))
    assert printed.index("pizza") < printed.index("mine")
    assert all(f"{score.probability:.2%}" in printed for score in compared.scores.values())
    assert "mine" in (tmp_path / "report.html").read_text(encoding="utf-8")
