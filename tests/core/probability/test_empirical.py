"""The model empirical, the subjects and the direction of travel."""

import numpy as np
import pytest
import shapely
from scipy.stats import norm

from qsarenv.core import InputError, build_scenario
from qsarenv.core.values.feedback import SILENT
from support import maps
from support.cases import build, line, offsets, true_bearings
from support.log import Log
from support.osm import value_at

# The published percentiles and their distances in km.
PUBLISHED = {
    ("dementia", "temperate"): (range(20, 100, 10), [0.3, 0.5, 1, 1.2, 2, 2.9, 5, 9.5]),
    ("despondent", "temperate"): (range(10, 100, 10), [0.1, 0.22, 0.5, 0.7, 1, 1.5, 2.5, 5.4, 15]),
    ("child", "temperate"): ([25, 50, 75, 95], [0.3, 0.9, 2.4, 11.3]),
    ("child", "dry"): ([25, 50, 75, 95], [0.8, 2.4, 4.0, 9.7]),
    ("hiker", "temperate"): ([25, 50, 75, 95], [0.6, 1.8, 3.2, 9.9]),
    ("hiker", "dry"): ([25, 50, 75, 95], [1.3, 2.1, 6.6, 13.1]),
}
SUBJECTS = ["hiker", "child", "dementia", "despondent"]
EXTRACTS = [
    ("north-bayreuth.osm.gz", (50.01, 11.543), "temperate"),
    ("beatty.osm", (36.89, -116.79), "dry"),
    ("andorra.osm.pbf", (42.54, 1.60), "temperate"),
]


def fitted_share(subject, climate, distance_m):
    percents, km = PUBLISHED.get((subject, climate)) or PUBLISHED[subject, "temperate"]
    sigma, mu = np.polyfit(norm.ppf(np.divide(percents, 100)), np.log(km), 1)
    return norm.cdf((np.log(np.divide(distance_m, 1000)) - mu) / sigma)


def share_within(scenario, radii_m):
    distance_m = np.hypot(*offsets(scenario))
    return [scenario.probability[distance_m <= radius_m + 1e-6].sum() for radius_m in radii_m]


def mean_pull(distance_m):
    """Across a cell of 30 m, by brute force."""
    across_m = np.abs(distance_m + np.linspace(-15, 15, 3001))
    return np.maximum(0, 1 / (1 + across_m / 25) - 1 / 29).mean()


@pytest.mark.parametrize("north_m", [0, 30, 90, 300, 720])
@pytest.mark.parametrize(("name", "weight"), [("linear", 25), ("road", 13), ("drainage", 12), ("water", 8)])
def test_probability_fades_with_the_distance_from_a_line(name, weight, north_m):
    """The mirrored cell is as far from the IPP, and beyond the pull."""
    scenario = build([(name, line((-2000, 600), (2000, 600)))])
    cover = 0.86 * (8 / 7) ** 0.5 if (name, north_m) == ("water", 0) else 0.86
    ratio = value_at(scenario, 0, 600 + north_m) / value_at(scenario, 0, -600 - north_m)
    assert ratio == pytest.approx((cover + weight * mean_pull(north_m)) / 0.86, rel=1e-3)


def test_classes_add_up_where_they_meet_but_two_trails_do_not():
    east, north = line((-2000, 900), (2000, 900)), line((0, 800), (0, 2000))
    crossing = build([("linear", east), ("drainage", north)])
    assert value_at(crossing, 0, 900) / value_at(crossing, 0, -900) == pytest.approx(1 + 37 * mean_pull(0) / 0.86, 1e-3)
    trails = build([("linear", east), ("linear", north)])
    assert value_at(trails, 0, 900) / value_at(trails, 0, -900) == pytest.approx(1 + 25 * mean_pull(0) / 0.86, 1e-3)


def test_land_cover_counts_by_its_root_and_the_sea_not_at_all():
    field, sea = shapely.box(-300, 500, 300, 1100), shapely.box(600, -300, 2500, 300)
    scenario = build([("field", field), ("sea", sea), ("linear", line((590, -300), (590, -200)))])
    assert value_at(scenario, 0, 900) / value_at(scenario, -900, 0) == pytest.approx(2**0.5, rel=1e-3)
    assert value_at(scenario, 660, -240) == 0


def test_a_lake_pulls_at_its_shore_and_not_at_its_seams_or_the_map_s_rim():
    halves = [shapely.box(-5000, 300, 0, 5000), shapely.box(0, 300, 5000, 5000)]
    scenario = build([("water", half) for half in halves])
    for north_m, shore_m in ((360, 60), (1200, 900), (1770, 1470)):
        ratio = value_at(scenario, 0, north_m) / value_at(scenario, 0, -north_m)
        beyond = 0.86 + 8 * mean_pull(north_m + 300)
        assert ratio == pytest.approx((0.86 * (8 / 7) ** 0.5 + 8 * mean_pull(shore_m)) / beyond, rel=1e-3)


def test_a_trail_just_outside_the_map_pulls():
    scenario = build([("linear", line((-2000, 1860), (2000, 1860))), ("rock", shapely.Point(900, 0))])
    ratio = value_at(scenario, 0, 1770) / value_at(scenario, 0, -1770)
    assert ratio == pytest.approx(1 + 25 * mean_pull(90) / 0.86, rel=1e-3)


@pytest.mark.parametrize("subject", SUBJECTS)
def test_the_density_never_rises_with_the_distance(subject):
    scenario = build(subject=subject, terrain="mountainous", size="small", cell_m=10)
    middle = scenario.grid.rows // 2
    outwards = scenario.probability[middle, middle:-2]
    assert (outwards[1:] <= outwards[:-1] * 1.01).all()
    if subject == "hiker":
        assert outwards[20] == pytest.approx(outwards[0], rel=0.01), "no step where the even part ends"
        assert value_at(build(terrain="mountainous", model="calibrated", cell_m=10), 0, 0) < outwards[0] / 2


def test_a_narrow_profile_keeps_its_smallest_ring():
    scenario = build(radii_km=[1, 1.2, 1.4, 1.8], size="xlarge")
    sigma, mu = np.polyfit(norm.ppf([0.25, 0.5, 0.75, 0.95]), np.log([1, 1.2, 1.4, 1.8]), 1)
    assert share_within(scenario, [1000]) == pytest.approx([norm.cdf(-mu / sigma)], abs=0.005)


@pytest.mark.parametrize(("subject", "climate"), PUBLISHED)
def test_each_subject_has_its_own_distances(subject, climate):
    scenario = build(subject=subject, climate=climate, size="large")
    radii_m = np.multiply(scenario.profile.radii_km[:3], 1000)
    assert share_within(scenario, radii_m) == pytest.approx(fitted_share(subject, climate, radii_m), abs=0.005)


def weights_of(subject, **options):
    return build(subject=subject, size="small", cell_m=20, **options).profile.weights


def test_places_are_divided_among_the_classes_as_hikers_are():
    weights = weights_of("dementia")
    linear = 82 * 25 / (13 + 25) + 43 * 25 / (25 + 12)
    assert weights["structure"] == pytest.approx(100 * 65 / 259, abs=0.05)
    assert weights["linear"] == pytest.approx(100 * linear / 259, abs=0.05)
    assert weights["field"] == pytest.approx(100 * 36 * 14 / 23 / 259, abs=0.05)
    assert weights_of("despondent")["woodland"] == pytest.approx(100 * 158 / 660, abs=0.05)
    dry_child = weights_of("child", climate="dry")
    assert (dry_child["structure"], dry_child["drainage"], dry_child["field"]) == (25, 1.6, 1.6)


@pytest.mark.slow
@pytest.mark.parametrize(("subject", "cases"), [("child", "903"), ("dementia", "279"), ("despondent", "457")])
def test_logs_name_the_profile_and_no_hikers(subject, cases, qsarenv, tmp_path):
    place = ["--ipp", "47.11, 9.58", "--no-osm", "--size", "small", "--climate", "temperate", "--model", "calibrated"]
    qsarenv("build", *place, "--subject", subject, "--out", tmp_path / "map")
    logs = [qsarenv.log]
    qsarenv(
        "plan", tmp_path / "map", "--planner", "spiral", "--drones", 1, "--out", tmp_path / "paths.gpkg", "--verbose"
    )
    logs.append(qsarenv.log)
    qsarenv("benchmark", tmp_path / "map", "--planners", "spiral", "--workers", 1, "--out", tmp_path / "runs")
    for text in (*logs, (tmp_path / "runs" / "report.html").read_text(encoding="utf-8")):
        assert f"Profile: {subject}" in text
        assert f"{cases} cases" in text
        assert "hiker" not in text
        assert ("Search the IPP itself first" in text) == (subject == "dementia")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"subject": "hunter"}, "no subject “hunter”. Choose one of: hiker, child, dementia, despondent"),
        ({"subject": "child", "climate": None}, "depend on the climate"),
        ({"direction_deg": 361}, "at most 360"),
        ({"direction_deg": 10, "direction_confidence": 80}, "at most 1"),
        ({"direction_confidence": 0.5}, "no direction of travel"),
    ],
)
def test_bad_subjects_and_directions_are_refused(options, words):
    with pytest.raises(InputError, match=words):
        build(**options)


@pytest.mark.parametrize("direction_deg", [0, 117, 360])
@pytest.mark.parametrize("ipp", [maps.IPP, (69.0, 23.9)], ids=["Alps", "grid north is 2.7 degrees off"])
def test_a_sure_direction_gives_the_published_shares(ipp, direction_deg):
    scenario = build(ipp=ipp, direction_deg=direction_deg, size="large")
    turn = (true_bearings(scenario) - direction_deg + 180) % 360 - 180
    shares = [scenario.probability[np.abs(turn) <= angle].sum() / scenario.total for angle in (23, 64, 132)]
    assert shares == pytest.approx([0.5, 0.75, 0.95], abs=0.005)
    assert (scenario.probability * np.sin(np.radians(turn))).sum() == pytest.approx(0, abs=0.002)


@pytest.mark.parametrize("model", ["empirical", "calibrated"])
def test_confidence_mixes_the_direction_with_none(model):
    plain, sure, unsure = (
        build(model=model, **known).probability
        for known in ({}, {"direction_deg": 40}, {"direction_deg": 40, "direction_confidence": 0.3})
    )
    assert unsure == pytest.approx(0.3 * sure + 0.7 * plain, rel=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("subject", SUBJECTS)
@pytest.mark.parametrize(("file", "ipp", "climate"), EXTRACTS)
def test_real_extracts_keep_the_rings_shares_and_show_no_rings(shared_data, file, ipp, climate, subject):
    usual = {"model": "empirical", "terrain": "flat", "climate": climate, "subject": subject, "feedback": SILENT}
    plain = build_scenario(ipp, osm=shared_data / "osm" / file, size="xlarge", **usual)
    radii_m = np.multiply(plain.profile.radii_km, 1000)
    shares = fitted_share(subject, climate, radii_m)
    assert share_within(plain, radii_m) == pytest.approx(shares, abs=0.005)

    # A ring would be a step that most cells at one distance share. Features make steps in only some.
    cells = plain.grid.rows // 2
    angles = np.linspace(0, 2 * np.pi, 360, endpoint=False)[:, np.newaxis]
    along = np.arange(10, min(cells - 1, 300))
    spokes = (cells + np.rint(along * np.array([np.sin(angles), np.cos(angles)]))).astype(int)
    even = build_scenario(ipp, use_osm=False, **usual)
    logs = np.log(plain.probability[tuple(spokes)] / even.probability[tuple(spokes)])
    steps = np.median(np.diff(logs, axis=1), axis=0)
    assert np.abs(steps).max() < 0.12


@pytest.mark.slow
@pytest.mark.parametrize(("extract", "subject"), list(zip([*EXTRACTS, EXTRACTS[1]], SUBJECTS, strict=True)))
def test_a_direction_keeps_the_rings_shares_on_real_extracts(shared_data, extract, subject):
    file, ipp, climate = extract
    usual = {"terrain": "flat", "climate": climate, "subject": subject, "size": "large", "feedback": SILENT}
    heading = build_scenario(ipp, osm=shared_data / "osm" / file, direction_deg=200, **usual)
    radii_m = np.multiply(heading.profile.radii_km[:3], 1000)
    assert share_within(heading, radii_m) == pytest.approx(fitted_share(subject, climate, radii_m), abs=0.005)


def test_the_log_says_what_is_assumed():
    log = Log()
    build([("linear", line((0, 0), (0, 900)))], direction_deg=0, feedback=log.feedback)
    assert any("is an assumption" in text for text in log.infos)
    assert any("not tested on real cases" in text for text in log.infos)
