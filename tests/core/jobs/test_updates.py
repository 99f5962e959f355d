"""Clues that are added in the course of a search, and why a cell has its value."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import shapely

from qsarenv.core import (
    Hypothesis,
    InputError,
    Mission,
    build_scenario,
    explain_cell,
    load_scenario,
    save_scenario,
    update_scenario,
)
from qsarenv.core.values import sample
from qsarenv.core.values.feedback import SILENT
from support import maps
from support.cases import build, in_degrees, line
from support.hills import hills
from support.log import Log
from support.osm import value_at
from support.rasters import write_raster

CLUE = "47.115, 9.588"
PLACE = ["--ipp", "47.11, 9.58", "--model", "empirical", "--subject", "dementia", "--size", "medium"]
PLACE += ["--direction-deg", "20"]
FLOWN = [maps.around_ipp(line((-600, 300), (2500, 300)))]
DISC = Mission(aircraft="ideal", drones=1, pod=0.8)


def opened(folder):
    return load_scenario(folder, feedback=SILENT)


@pytest.fixture
def searches(qsarenv, tmp_path):
    """Builds in a folder, and flies the same two periods over the hills there. Gives the last folder."""
    offsets_m = np.arange(400) * 30.0 - 5985
    heights_m = hills(1, 300)(np.stack(np.meshgrid(maps.X + offsets_m, maps.Y - offsets_m), axis=-1))
    dem = write_raster(tmp_path / "dem.tif", heights_m, geotransform=(maps.X - 6000, 30, 0, maps.Y + 6000, 0, -30))
    osm = shutil.copy(sample.OSM_FILE, tmp_path)

    def run(name, *known):
        qsarenv("build", *PLACE, "--osm", osm, "--elevation", dem, *known, "--out", tmp_path / f"{name}0")
        for number, (planner, *sensor) in enumerate([("spiral", "--camera", "M3T-thermal"), ("pizza", "--pod", 0.6)]):
            paths, before = tmp_path / f"{planner}.gpkg", tmp_path / f"{name}{number}"
            if not paths.exists():
                team = ["--aircraft", "ideal", "--drones", 2, "--budget-km", 3]
                qsarenv("plan", before, "--planner", planner, *team, "--out", paths)
            qsarenv("update", before, paths, *sensor, "--out", tmp_path / f"{name}{number + 1}")
        return tmp_path / f"{name}2"

    run.data = ["--osm", osm, "--elevation", dem]
    return run


@pytest.mark.slow
def test_a_clue_added_after_a_search_gives_the_map_of_one_known_before(searches, qsarenv, tmp_path):
    known = ["--clue", CLUE, "--clue-confidence", 0.4, "--hours-missing", 0.5]
    unaware, aware = searches("unaware"), opened(searches("aware", *known))
    figures = json.loads(qsarenv("update", unaware, *known, "--json", "--out", tmp_path / "added"))
    qsarenv("build", *PLACE, *searches.data, *known, "--searched", unaware, "--out", tmp_path / "rebuilt")
    in_python = update_scenario(opened(unaware), clue=CLUE, clue_confidence=0.4, hours_missing=0.5, feedback=SILENT)
    save_scenario(in_python, tmp_path / "python")

    assert aware.radius_m > opened(unaware).radius_m
    assert figures["cumulative_pos"] == pytest.approx(aware.origin.success, rel=1e-6)
    for name in ("added", "rebuilt", "python"):
        later = opened(tmp_path / name)
        assert later.probability == pytest.approx(aware.probability, rel=1e-5)
        assert [each.source for each in later.origin.searches] == ["spiral.gpkg", "pizza.gpkg"]
        assert later.reach.geometry[0].equals(aware.reach.geometry[0])
        assert later.landscape.terrain is not None
        qsarenv("coverage", tmp_path / name, "--out", tmp_path / "pod.tif")
        assert "not beside it" not in qsarenv.log


@pytest.mark.slow
def test_a_direction_added_after_a_search_gives_the_map_of_one_known_before(searches, qsarenv, tmp_path):
    known = ["--direction-deg", 0, "--direction-confidence", 0.7]
    mistaken = searches("mistaken")
    place = PLACE[: PLACE.index("--direction-deg")]
    qsarenv("build", *place, *searches.data, *known, "--out", tmp_path / "aware0")
    qsarenv("update", tmp_path / "aware0", tmp_path / "spiral.gpkg", "--camera", "M3T-thermal", "--out", tmp_path / "a")
    qsarenv("update", tmp_path / "a", tmp_path / "pizza.gpkg", "--pod", 0.6, "--out", tmp_path / "aware")
    aware = opened(tmp_path / "aware")

    qsarenv("update", mistaken, *known, "--out", tmp_path / "added")
    assert "The earlier direction of travel, 20°, is replaced." in qsarenv.log
    qsarenv("update", tmp_path / "mistaken1", tmp_path / "pizza.gpkg", "--pod", 0.6, *known, "--out", tmp_path / "both")
    in_python = update_scenario(opened(mistaken), direction_deg=0, direction_confidence=0.7, feedback=SILENT)
    assert opened(mistaken).probability != pytest.approx(aware.probability, rel=0.1)
    for later in (opened(tmp_path / "added"), opened(tmp_path / "both"), in_python):
        assert later.probability == pytest.approx(aware.probability, rel=1e-5)
        assert later.origin.success == pytest.approx(aware.origin.success, rel=1e-6)


def steg(**known):
    usual = {"osm": sample.OSM_FILE, "model": "empirical", "subject": "dementia", "size": "medium", "feedback": SILENT}
    return build_scenario(maps.IPP, **usual | known)


@pytest.mark.slow
def test_flights_beyond_the_first_map_count_once_it_has_grown():
    searched = update_scenario(steg(), FLOWN, DISC, feedback=SILENT)
    grown = update_scenario(searched, clue=maps.at(1500, 0), feedback=SILENT)
    unsearched = steg(clue=maps.at(1500, 0))
    left = [value_at(grown, 2100, north_m) / value_at(unsearched, 2100, north_m) for north_m in (300, 600)]
    assert left[0] / left[1] == pytest.approx(0.2, rel=1e-3)


@pytest.mark.slow
def test_a_clue_given_again_replaces_the_first_and_at_0_is_removed():
    first = steg(clue=CLUE, clue_confidence=0.2)
    surer = update_scenario(first, clue=CLUE, clue_confidence=0.7, feedback=SILENT)
    assert np.array_equal(surer.probability, steg(clue=CLUE, clue_confidence=0.7).probability)
    removed = update_scenario(surer, clue=CLUE, clue_confidence=0, feedback=SILENT)
    assert np.array_equal(removed.probability, steg().probability)


@pytest.mark.slow
def test_a_direction_is_added_outlasts_a_clue_and_at_0_is_removed():
    heading = update_scenario(steg(), direction_deg=0, feedback=SILENT)
    assert np.array_equal(heading.probability, steg(direction_deg=0).probability)
    with_clue = update_scenario(heading, clue=CLUE, feedback=SILENT)
    assert np.array_equal(with_clue.probability, steg(direction_deg=0, clue=CLUE).probability)
    removed = update_scenario(with_clue, direction_deg=90, direction_confidence=0, feedback=SILENT)
    assert np.array_equal(removed.probability, steg(clue=CLUE).probability)
    assert removed.case.direction_deg is None

    log = Log()
    update_scenario(removed, direction_deg=90, direction_confidence=0, feedback=log.feedback)
    assert log.warned("removes none")


@pytest.mark.parametrize(
    ("known", "blamed"),
    [
        ({"direction_confidence": 0.5}, "direction_deg"),
        ({"direction_deg": 400, "direction_confidence": 0}, "direction_deg"),
        ({"direction_deg": 40, "direction_confidence": 50}, "direction_confidence"),
    ],
)
def test_a_direction_that_cannot_count_is_refused_even_beside_flights(known, blamed):
    with pytest.raises(InputError) as refusal:
        update_scenario(steg(), FLOWN, DISC, **known, feedback=SILENT)
    assert refusal.value.parameter == blamed


@pytest.mark.slow
def test_without_its_data_the_map_is_made_from_its_features_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setenv("QSARENV_CACHE", str(tmp_path / "cache"))  # which has seen no other copy of the sample
    osm = Path(shutil.copy(sample.OSM_FILE, tmp_path))
    save_scenario(steg(osm=osm), tmp_path / "map")
    osm.unlink()
    log = Log()
    added = update_scenario(opened(tmp_path / "map"), clue=CLUE, feedback=log.feedback)
    known = steg(clue=CLUE)
    assert log.warned("is not at hand or has changed, so the map is made from the scenario's stored features")
    assert any("stored features" in warning for warning in added.origin.warnings)
    from_features = steg(clue=CLUE, osm=None, use_osm=False, layers=opened(tmp_path / "map").features)
    assert added.probability == pytest.approx(from_features.probability, rel=1e-4)
    mended = update_scenario(added, clue=CLUE, osm=sample.OSM_FILE, feedback=SILENT)
    assert np.array_equal(mended.probability, known.probability)
    assert mended.origin.warnings == known.origin.warnings


@pytest.mark.slow
def test_a_multiplier_and_own_layers_are_kept(tmp_path):
    barrier = np.tile(np.arange(400) < 200, (400, 1)).astype(float)
    raster = write_raster(tmp_path / "west.tif", barrier, geotransform=(maps.X - 6000, 30, 0, maps.Y + 6000, 0, -30))
    ground = [("linear", line((-900, -900), (-900, 900)))]
    added = update_scenario(build(ground, raster=raster), clue=maps.at(-300, 0), feedback=SILENT)
    assert added.probability == pytest.approx(build(ground, raster=raster, clue=maps.at(-300, 0)).probability, 1e-4)
    raster.unlink()
    with pytest.raises(InputError, match=r"which is not at hand or has changed\. Build it again"):
        update_scenario(added, clue=CLUE, feedback=SILENT)


def test_a_folder_of_version_1_takes_a_clue(tmp_path, qsarenv):
    stored = Path(__file__).parents[2] / "released" / "version-1" / "updated"
    before = opened(stored)
    clue = f"{before.ipp.lat + 0.001}, {before.ipp.lon}"
    qsarenv("update", stored, "--clue", clue, "--out", tmp_path)
    after = opened(tmp_path)
    assert len(after.origin.searches) == len(before.origin.searches) > 0
    assert (after.origin.model, after.profile) == (before.origin.model, before.profile)
    assert list(after.hypotheses()["kind"]) == ["clue"]


@pytest.mark.slow
def test_what_cannot_be_made_anew_is_refused(tmp_path, qsarenv):
    save_scenario(update_scenario(steg(), FLOWN, DISC, feedback=SILENT), tmp_path / "after")
    bare = shutil.copy(tmp_path / "after" / "probability.tif", tmp_path / "bare.tif")
    out = ["--out", tmp_path / "out"]
    assert "those flights are not stored" in qsarenv("update", bare, "--clue", CLUE, *out, status=1)
    assert "nothing new" in qsarenv("update", tmp_path / "after", *out, status=1)
    first = tmp_path / "after" / "first.tif"
    assert "has not been searched" in qsarenv("build", *PLACE, "--no-osm", "--searched", first, *out, status=1)
    with pytest.raises(InputError, match="raster from elsewhere"):
        update_scenario(maps.uniform(), clue=CLUE)
    with pytest.raises(InputError, match="how well the ground was seen"):
        update_scenario(maps.uniform(), FLOWN, feedback=SILENT)


def factors(scenario, east_m, north_m):
    why = explain_cell(scenario, maps.at(east_m, north_m), feedback=SILENT)
    assert why.probability == pytest.approx(value_at(scenario, east_m, north_m))
    assert why.mean_probability * why.factors["factor"].prod() == pytest.approx(why.probability)
    return why.factors.set_index("cause")


def test_each_factor_is_what_its_cause_changes():
    known = {"direction_deg": 0}
    clue = {"clue": maps.at(900, 300), "clue_confidence": 0.3}
    maps_in_turn = [build(), build(**known), build(**known, **clue)]
    maps_in_turn.append(update_scenario(maps_in_turn[-1], FLOWN, DISC, feedback=SILENT))
    values = [value_at(each, 600, 300) for each in maps_in_turn]
    why = factors(maps_in_turn[-1], 600, 300)
    causes = ["Direction", "Clues and hypotheses", "Earlier searches"]
    assert list(why["factor"][causes]) == pytest.approx(np.divide(values[1:], values[:-1]), rel=1e-3)
    assert why["factor"]["Features"] == pytest.approx(1, rel=1e-3)
    assert "a POD of 80% here" in why["detail"]["Earlier searches"]
    assert why["detail"]["Distance"].startswith("0.67 km")


@pytest.mark.parametrize("model", ["empirical", "calibrated", "paper"])
def test_the_features_factor_names_them(model):
    ground = [("linear", line((-2000, 600), (2000, 600))), ("field", shapely.box(-2000, -2000, 2000, 2000))]
    scenario = build(ground, model=model)
    on_trail, off_trail = (factors(scenario, 0, north_m).loc["Features"] for north_m in (600, -600))
    assert on_trail["factor"] / off_trail["factor"] == pytest.approx(
        value_at(scenario, 0, 600) / value_at(scenario, 0, -600)
    )
    assert ("trail or other line 0 m away" if model == "empirical" else "linear") in on_trail["detail"]
    assert off_trail["detail"].startswith("field")


@pytest.mark.slow
def test_why_a_cell_has_nothing_and_why_on_the_command_line(qsarenv, tmp_path):
    scenario = build([("sea", shapely.box(300, -3000, 3000, 3000))], hours_missing=0.2, cut_at_reach=True)
    assert factors(scenario, -1500, 0)["factor"]["Time missing"] == 0
    assert factors(build([("sea", shapely.box(300, -3000, 3000, 3000))]), 900, 0)["detail"]["Features"] == "in the sea"
    assert list(factors(maps.uniform(121), 0, 300).index) == ["The raster"]
    save_scenario(scenario, tmp_path)
    assert json.loads(qsarenv("why", tmp_path, "47.11, 9.58", "--json"))["probability"] == value_at(scenario, 0, 0)
    assert "lies off the map" in qsarenv("why", tmp_path, "47.2, 9.58", status=1)
    assert "lies off the map" in qsarenv("why", tmp_path, "-47.2, -170", status=1)


def test_the_features_are_compared_within_the_part_that_gives_the_most():
    lake = Hypothesis(in_degrees(shapely.box(-1200, -150, -900, 150)), 0.3, name="lake")
    scenario = build(hypotheses=[lake], clue=maps.at(1500, 0), clue_confidence=0.3)
    for east_m, words in [(-1050, "in hypothesis “lake”"), (0, "as far from the IPP"), (1500, "as far from clue 1")]:
        assert factors(scenario, east_m, 0)["detail"]["Features"].endswith(words)


@pytest.mark.slow
def test_an_update_says_that_it_removes_no_clue_or_lifts_the_cut():
    first, log = build(clue=CLUE, hours_missing=0.3, cut_at_reach=True), Log()
    update_scenario(first, clue="47.116, 9.588", clue_confidence=0, hours_missing=0.4, feedback=log.feedback)
    assert log.warned("No earlier clue matches the one at 47.11600° N")
    assert log.warned("no longer cut")


@pytest.mark.slow
@pytest.mark.parametrize("size", ["small", "medium"])
def test_a_map_that_grew_for_a_polygon_keeps_its_size(size):
    lake = Hypothesis(in_degrees(shapely.box(-1500, -150, -1200, 150)), 0.3)
    clue = {"clue": maps.at(900, 0), "clue_confidence": 0.3}
    later = update_scenario(steg(hypotheses=[lake], size=size), **clue, feedback=SILENT)
    assert np.array_equal(later.probability, steg(hypotheses=[lake], size=size, **clue).probability)


def test_a_later_subject_that_needs_the_terrain_says_how_to_give_it():
    with pytest.raises(InputError, match=r"needs the terrain, and the map was built without one\. Build it again"):
        update_scenario(steg(), hypotheses=[Hypothesis(CLUE, 0.3, subject="hiker")], feedback=SILENT)


def test_a_saved_map_without_features_takes_a_clue(tmp_path):
    known = {"use_osm": False, "subject": "dementia", "size": "medium", "feedback": SILENT}
    save_scenario(build_scenario("47.11, 9.58", **known), tmp_path, feedback=SILENT)
    later = update_scenario(load_scenario(tmp_path, feedback=SILENT), clue="47.115, 9.58", feedback=SILENT)
    at_once = build_scenario("47.11, 9.58", clue="47.115, 9.58", **known)
    assert later.probability == pytest.approx(at_once.probability, abs=1e-8)
