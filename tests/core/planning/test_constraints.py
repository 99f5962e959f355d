"""Launch points, sorties, returns, zones and polygons, for every planner."""

import json

import geopandas as gpd
import numpy as np
import pytest
import shapely
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from shapely.affinity import rotate

from qsarenv.core import InputError, Mission, plan_paths, register_planner, score_paths
from qsarenv.core.cli import main
from qsarenv.core.values.feedback import SILENT
from qsarenv.core.values.vocabulary import BUILT_IN_PLANNERS
from support import maps
from support.log import Log
from support.maps import around_ipp, at

every_planner = pytest.mark.parametrize("planner", [*BUILT_IN_PLANNERS, "own"])
offsets = st.tuples(st.integers(-800, 800), st.integers(-800, 800))
HORSESHOE = shapely.box(-100, -100, 100, 100).difference(shapely.box(-60, -60, 60, 110))
SHAPES = [shapely.box(-150, -20, 150, 20), shapely.Point(0, 0).buffer(90), HORSESHOE]
zones = st.builds(
    lambda shape, angle, offset: around_ipp(
        shapely.transform(rotate(shape, angle), lambda xy: xy + np.divide(offset, 1.6))
    ),
    st.sampled_from(SHAPES),
    st.integers(0, 359),
    offsets,
)


@pytest.fixture(autouse=True)
def own_planner():
    """It flies straight through whatever is there."""
    register_planner("own", lambda s, m, rng: [s.ipp_xy + rng.uniform(-400, 400, (40, 2)) for _ in range(m.drones)])


def plan(scenario, planner, mission, seed=0, **options):
    return plan_paths(scenario, planner, mission, seed, **{"effort": 0.03, "feedback": SILENT} | options)


def relative(line):
    return shapely.get_coordinates(line) - (maps.X, maps.Y)


@pytest.mark.slow
@every_planner
@settings(max_examples=15)
@given(
    st.lists(zones, min_size=1, max_size=4),
    st.lists(offsets, min_size=1, max_size=3),
    st.floats(1500, 5000),
    st.integers(1, 3),
    st.booleans(),
    st.sampled_from([0, 25]),
    st.integers(0, 99),
)
def test_no_sortie_exceeds_its_budget_enters_a_zone_or_fails_to_come_home(
    planner, zones, launches, budget_m, sorties, home, margin_m, seed
):
    no_fly = shapely.union_all(zones)
    points = around_ipp(shapely.multipoints(launches))
    # Launch points must be outside the zones, and not walled in.
    assume(
        not any(
            shapely.Polygon(part.exterior).intersects(points) for part in shapely.get_parts(no_fly.buffer(margin_m + 2))
        )
    )
    scenario = maps.scenario_of(maps.random_values(("speckled", "striped")[seed % 2], 41, seed), radius_m=600)
    mission = Mission(
        aircraft="ideal",
        drones=len(launches),
        budget_m=budget_m,
        launch=[at(*each) for each in launches],
        sorties=sorties,
        return_to_launch=home,
        no_fly_margin_m=margin_m,
    )
    paths = plan(scenario, planner, mission, seed, no_fly=no_fly)
    assert paths.length.max() <= budget_m
    assert paths.distance(no_fly).min() > margin_m
    for (drone, flown), launch in zip(paths.groupby("drone"), launches, strict=True):
        assert list(flown["sortie"]) == list(range(1, len(flown) + 1))
        assert len(flown) <= sorties, drone
        for number, line in enumerate(flown.geometry, start=1):
            assert relative(line)[0] == pytest.approx(launch, abs=1e-3)
            if home or number < len(flown):
                assert relative(line)[-1] == pytest.approx(launch, abs=1e-3)
    assert score_paths(scenario, paths, mission, feedback=SILENT).probability > 0


@every_planner
def test_the_search_stays_in_a_concave_polygon_with_a_hole(planner):
    polygon = shapely.box(-500, -500, 500, 500).difference(shapely.box(150, -100, 600, 150))
    polygon = around_ipp(polygon.difference(shapely.Point(-250, 200).buffer(120)))
    paths = plan(
        maps.uniform(41),
        planner,
        Mission(aircraft="ideal", drones=2, budget_m=6000, return_to_launch=True),
        within=polygon,
    )
    assert paths.covered_by(polygon).all()
    assert paths.length.sum() > 6000


@every_planner
def test_a_plan_goes_on_from_the_lines_that_were_drawn(planner):
    drawn = around_ipp(shapely.LineString([(20, 0), (400, 0), (400, 300)]))
    mission = Mission(aircraft="ideal", drones=2, budget_m=2500, return_to_launch=True)
    first, second = plan(maps.uniform(41, radius_m=600), planner, mission, after=[drawn]).geometry
    assert relative(first)[[0, 1, 2, -1]] == pytest.approx(np.array([(20, 0), (400, 0), (400, 300), (20, 0)]))
    assert 2000 < first.length <= 2500
    assert relative(second)[0] == pytest.approx((0, 0), abs=1e-6)


def test_the_way_around_a_zone_is_the_shortest():
    register_planner("beyond", lambda scenario, mission, rng: [[(maps.X + 400, maps.Y)]])
    wall = around_ipp(shapely.box(100, -300, 200, 100))
    (line,) = plan(maps.uniform(41), "beyond", Mission(aircraft="ideal", drones=1), no_fly=wall).geometry
    assert line.length == pytest.approx(np.hypot(100, 100) + 100 + np.hypot(200, 100), abs=2)


def test_the_turnaround_delays_the_next_sortie_and_lowers_only_the_discounted_score():
    scenario, scores = maps.uniform(41, radius_m=600), []
    for turnaround_s in (0, 3600):
        mission = Mission(aircraft="ideal", drones=1, budget_m=3000, sorties=2, turnaround_s=turnaround_s)
        paths = plan(scenario, "square", mission)
        assert list(paths["start_min"]) == pytest.approx([0, 5 + turnaround_s / 60], abs=0.01)
        scores.append(score_paths(scenario, paths, mission))
    quick, slow = scores
    first = score_paths(scenario, paths.iloc[:1], mission).discounted_probability
    assert len(slow.drones) == 1
    assert slow.probability == pytest.approx(quick.probability)
    assert slow.discounted_probability - first == pytest.approx(0.05 * (quick.discounted_probability - first), rel=1e-3)


@pytest.mark.parametrize(
    ("changes", "options", "parameter", "message"),
    [
        ({}, {"no_fly": shapely.Point(0, 0).buffer(50)}, "launch", "inside a no-fly zone"),
        ({"no_fly_margin_m": 60}, {"no_fly": shapely.box(50, -9, 70, 9)}, "launch", "within 60 m of one"),
        (
            {"launch": at(0, 2000)},
            {"no_fly": shapely.Point(0, 0).buffer(1000).exterior.buffer(20)},
            "no_fly",
            "cannot be reached",
        ),
        ({"launch": at(0, 2000), "budget_m": 2000, "return_to_launch": True}, {}, "launch", "there and back is 2.8 km"),
        ({"launch": "9.58, 47.11"}, {}, "launch", "order of latitude and longitude"),
        ({}, {"within": shapely.box(5000, 0, 6000, 900)}, "within", "none of the map's probability"),
        ({}, {"within": shapely.LineString([(99, 0), (99, 99)])}, "within", "Give polygons"),
        ({"sorties": 2}, {"conventions": "published"}, "conventions", "Use exact"),
        (
            {},
            {"no_fly": shapely.box(50, -9, 70, 9), "after": shapely.LineString([(0, 0), (99, 0)])},
            "after",
            "enters a no-fly",
        ),
    ],
)
def test_what_cannot_be_flown_is_refused(changes, options, parameter, message):
    options = {
        key: around_ipp(value) if isinstance(value, shapely.Geometry) else value for key, value in options.items()
    }
    with pytest.raises(InputError, match=message) as caught:
        plan(maps.uniform(41, radius_m=600), "pizza", Mission(aircraft="ideal", **changes), **options)
    assert caught.value.parameter == parameter


def test_ground_that_is_walled_in_is_left_out_with_its_share():
    log, wall = Log(), around_ipp(shapely.box(90, -300, 360, 0).difference(shapely.box(120, -270, 330, -30)))
    paths = plan(maps.uniform(40), "lawnmower", Mission(aircraft="ideal"), no_fly=wall, feedback=log.feedback)
    assert not paths.intersects(wall.convex_hull).any()
    assert log.warned("5.6% of the search area's probability")


@pytest.mark.parametrize("angle", [0, 27, 118])
def test_lawnmower_runs_along_a_strip_and_covers_it(angle):
    strip = around_ipp(rotate(shapely.box(-500, -130, 500, 130), angle))
    (line,) = plan(maps.uniform(41), "lawnmower", Mission(aircraft="ideal", drones=1), within=strip).geometry
    legs = np.diff(relative(line), axis=0)
    tracks = legs[np.hypot(*legs.T) > 900]
    assert len(tracks) == 4
    assert np.cos(2 * (np.arctan2(tracks[:, 1], tracks[:, 0]) - np.radians(angle))) == pytest.approx(1)
    assert strip.difference(line.buffer(33.2)).area < 1e-3 * strip.area


def test_lawnmower_takes_a_heading():
    strip = around_ipp(shapely.box(-500, -130, 500, 130))
    (line,) = plan(
        maps.uniform(41), "lawnmower", Mission(aircraft="ideal", drones=1), within=strip, heading_deg=0
    ).geometry
    east, north = np.diff(relative(line), axis=0).T
    assert ((np.abs(east) < 1e-6) & (np.abs(north) > 259)).sum() == 16


def test_the_square_expands_by_a_spacing_every_second_leg():
    (line,) = plan(maps.uniform(41, radius_m=600), "square", Mission(aircraft="ideal", drones=1)).geometry
    expected = [(0, 0), (0, 1), (1, 1), (1, -1), (-1, -1), (-1, 2), (2, 2)]
    assert relative(line)[:7] / 66.27417 == pytest.approx(np.array(expected), abs=1e-5)


@pytest.mark.slow
def test_the_command_line_plans_batteries_around_a_zone(steg, tmp_path, capsys):
    zone = gpd.GeoSeries([around_ipp(shapely.box(100, -600, 400, 600))], crs=maps.CRS)
    zone.to_crs(4326).to_file(tmp_path / "zone.geojson")
    out = tmp_path / "paths.gpkg"
    options = "--planner pizza --drones 2 --battery-min 10 --reserve-percent 25 --sorties 2 --turnaround-min 4 --return"
    places = ["--launch", "47.11, 9.575", "--launch", "47.112, 9.59", "--no-fly", str(tmp_path / "zone.geojson")]
    assert main(["plan", str(steg), "--aircraft", "ideal", *options.split(), *places, "--out", str(out)]) == 0
    assert "turns and" in capsys.readouterr().out
    paths = gpd.read_file(out)
    assert list(paths.length) == pytest.approx([4500] * 4, abs=1)
    assert not paths.intersects(zone[0]).any()
    assert paths.to_crs(4326).geometry[2].coords[-1] == pytest.approx((9.59, 47.112))
    assert main(["score", str(steg), str(out), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["duration_min"] == pytest.approx(7.5 + 4 + 7.5, abs=0.01)


def test_a_drawn_line_stays_with_its_drone_and_a_cut_is_reported():
    drawn = gpd.GeoDataFrame(
        {"drone": [3]}, geometry=[around_ipp(shapely.LineString([(0, 0), (0, 550)]))], crs=maps.CRS
    )
    log, mission = Log(), Mission(aircraft="ideal", drones=3, budget_m=1000, return_to_launch=True)
    paths = plan(maps.uniform(41), "optimised", mission, after=drawn, feedback=log.feedback)
    assert relative(paths.geometry[2])[1] == pytest.approx((0, 500), abs=0.01)
    assert log.warned("last 0.05 km are cut off")


@pytest.mark.slow
def test_hundreds_of_small_zones_are_merged_and_avoided():
    corners = np.random.default_rng(1).normal((300, 0), 110, (300, 2))
    houses = around_ipp(shapely.union_all(shapely.box(*corners.T, *(corners + 9).T)))
    log = Log()
    paths = plan(
        maps.uniform(41),
        "lawnmower",
        Mission(aircraft="ideal", drones=1, launch=at(-400, 0)),
        no_fly=houses,
        feedback=log.feedback,
    )
    assert log.warned("very detailed")
    assert paths.length[0] > 15_000
    assert not paths.intersects(houses).any()


def test_a_drone_that_cannot_reach_its_piece_is_named():
    log = Log()
    plan(
        maps.uniform(41, radius_m=600),
        "spiral",
        Mission(aircraft="ideal", drones=2, budget_m=300),
        feedback=log.feedback,
    )
    assert log.warned("does not take drone 2 as far")
