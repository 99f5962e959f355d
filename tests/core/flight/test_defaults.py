"""One rule for every setting: what is given, else what the paths record, else the default."""

import geopandas as gpd
import pytest
import shapely

from qsarenv.core import (
    Aircraft,
    Camera,
    InputError,
    Mission,
    coverage_map,
    load_scenario,
    plan_paths,
    score_paths,
    update_scenario,
)
from qsarenv.core.values.feedback import SILENT, Feedback
from support.maps import CRS, X, Y

LINE = shapely.LineString([(X, Y), (X + 700, Y + 200)])


@pytest.fixture(scope="module")
def scenario(steg):
    return load_scenario(steg, feedback=SILENT)


@pytest.fixture(scope="module")
def plan(scenario):
    mission = Mission(drones=1, aircraft="M30T", battery_min=5, altitude_m=50, ceiling_m=70, reserve_percent=40)
    return plan_paths(scenario, "square", mission, feedback=SILENT)


def drawn(**fields):
    return gpd.GeoDataFrame([fields], geometry=[LINE], crs=CRS)


def scored(scenario, paths, **given):
    """The first drone, and the warnings."""
    warnings = []
    score = score_paths(scenario, paths, Mission(**given), feedback=Feedback(warn=warnings.append))
    return score.plan.flights[0].resource, "\n".join(warnings)


def test_the_default_team_is_five_m3t_under_a_ceiling_and_the_papers_drone_has_no_rules():
    usual, ideal = Mission().with_defaults(), Mission(aircraft="ideal").with_defaults()
    assert (usual.drones, usual.aircraft, usual.camera.name) == (5, "M3T", "M3T-thermal")
    assert (usual.ceiling_m, usual.no_fly_margin_m, usual.return_to_launch) == (120, 20, True)
    assert (ideal.camera, ideal.fov_deg, ideal.budget_m) == (None, 45, 20_000)
    assert (ideal.ceiling_m, ideal.no_fly_margin_m, ideal.return_to_launch) == (None, 0, False)


@pytest.mark.parametrize(
    ("given", "aircraft", "camera"),
    [
        ({"aircraft": "M3E"}, "M3E", "M3E-wide"),
        ({"aircraft": "M350"}, "M350", "H20T-thermal"),
        ({"aircraft": "ardupilot"}, "ardupilot", "M3T-thermal"),
        ({"camera": "M4T-thermal"}, "M4T", "M4T-thermal"),
        ({"fov_deg": 45}, "M3T", None),
        ({"camera": "foot"}, "ideal", "foot"),
    ],
)
def test_a_score_names_what_it_is_for(scenario, given, aircraft, camera):
    score = score_paths(scenario, [LINE], Mission(**given), feedback=SILENT)
    assert (score.aircraft, score.camera, score.model) == (aircraft, camera, "calibrated")


def test_missions_that_score_differently_are_not_equal(scenario):
    own, sure = Mission(camera="M3T-thermal"), Mission(camera="M3T-thermal", pod=1.0)
    assert own != sure
    first, second = (score_paths(scenario, [LINE], each, feedback=SILENT).probability for each in (own, sure))
    assert first < 0.6 * second


def test_what_a_plan_records_counts_before_the_defaults(scenario, plan):
    drone, warnings = scored(scenario, plan)
    assert (drone.aircraft, drone.camera.name, drone.altitude_m, drone.ceiling_m) == ("M30T", "M30T-thermal", 50, 70)
    assert drone.battery_s == pytest.approx(5 * 60 * 0.6)
    assert "were planned with" not in warnings


@pytest.mark.parametrize(
    ("given", "attribute", "value", "said"),
    [
        ({"altitude_m": 80}, "altitude_m", 80, "altitude_m = 50, but 80"),
        ({"ceiling_m": 120}, "ceiling_m", 120, "ceiling_m = 70, but 120"),
        ({"reserve_percent": 20}, "battery_s", 5 * 60 * 0.8, "reserve_percent = 40, but 20"),
        ({"battery_min": 10}, "battery_s", 10 * 60 * 0.6, "budget_min = 3, but 6"),
        ({"pod": 1}, "pod", 1, "pod = the camera's, but 1"),
        ({"fov_deg": 45}, "camera", None, "camera = M30T-thermal, but a plain disc"),
        ({"aircraft": "M3T"}, "battery_s", 0.8 * 38 * 60 * 0.6, "camera = M30T-thermal, but M3T-thermal"),
        ({"aircraft": "ideal"}, "ceiling_m", None, "aircraft = M30T, but ideal"),
    ],
)
def test_a_given_value_overrules_the_plans_and_is_pointed_out(scenario, plan, given, attribute, value, said):
    drone, warnings = scored(scenario, plan, **given)
    assert getattr(drone, attribute) == pytest.approx(value)
    assert said in warnings


def test_a_stored_plan_without_an_aircraft_is_the_papers_drone_and_a_drawn_line_an_m3t(scenario):
    assert scored(scenario, drawn(altitude_m=80, fov_deg=45, speed_mps=10))[0].aircraft is None
    assert scored(scenario, drawn(altitude_m=80))[0].aircraft == "M3T"
    assert scored(scenario, drawn(aircraft="mini 4 pro"))[0].battery_s == pytest.approx(0.8 * 34 * 60 * 0.8)


@pytest.mark.parametrize(("key", "known"), [("aircraft", "M3E"), ("camera", "M3T-wide")])
def test_the_default_does_not_stand_in_for_equipment_that_a_line_names(scenario, key, known):
    paths = drawn(**{key: "Phantom 2"})
    with pytest.raises(InputError, match=f"field {key} says “Phantom 2”"):
        scored(scenario, paths)
    assert "is not used" in scored(scenario, paths, **{key: known})[1]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"aircraft": "M3E", "camera": "M3T-thermal"}, "M3E does not have the camera M3T-thermal"),
        (
            {
                "aircraft": "M3E",
                "camera": Camera(name="Ours", kind="thermal", width_px=640, height_px=512, diagonal_deg=50),
            },
            "does not have the camera Ours",
        ),
        ({"speed_mps": 40}, "M3T flies at most 21 m/s"),
        (
            {"aircraft": Aircraft(name="Slow", climb_mps=2, descent_mps=2, battery_min=20, top_speed_mps=8)},
            "Slow flies at most 8 m/s",
        ),
        ({"aircraft": ["M3T", "ideal"], "drones": 2}, "cannot be planned together"),
    ],
)
def test_what_an_aircraft_cannot_do_is_not_planned(scenario, given, message):
    with pytest.raises(InputError, match=message):
        plan_paths(scenario, "square", Mission(**given), feedback=SILENT)


@pytest.mark.parametrize(
    ("aircraft", "budget_m", "is_cut"), [("M3T", 20_000, True), ("M3T", 2000, False), ("ideal", 20_000, False)]
)
def test_a_distance_that_the_battery_cuts_short_is_pointed_out(scenario, aircraft, budget_m, is_cut):
    warnings = []
    mission = Mission(drones=1, aircraft=aircraft, budget_m=budget_m)
    paths = plan_paths(scenario, "square", mission, feedback=Feedback(warn=warnings.append))
    assert (paths["length_km"].sum() < 0.95 * budget_m / 1000) == is_cut
    assert any("choose the aircraft ideal" in text for text in warnings) == is_cut


@pytest.mark.parametrize("job", [update_scenario, coverage_map])
def test_no_ground_is_cleared_on_a_guess(scenario, plan, job):
    for paths in (drawn(), drawn(aircraft="ideal"), drawn(aircraft="M3T", fov_deg=45)):
        with pytest.raises(InputError, match="not known how well the ground was seen"):
            job(scenario, paths, feedback=SILENT)
    for paths in (plan, drawn(pod=0.5), drawn(camera="M3T-wide"), drawn(aircraft="M3E")):
        result = job(scenario, paths, feedback=SILENT)
        found = result.cumulative_pos if job is coverage_map else result.origin.success
        assert found == pytest.approx(score_paths(scenario, paths, feedback=SILENT).probability, rel=1e-4)
