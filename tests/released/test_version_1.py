"""Files of format version 1, as the first release wrote them. They are never remade, and must always open."""

import json
from pathlib import Path

import geopandas as gpd
import pytest

from qsarenv.core import build_scenario, load_scenario, sample_persons, score_paths
from qsarenv.core.cli import main
from qsarenv.core.values.feedback import SILENT
from support.old_calls import numbers

STORED = Path(__file__).parent / "version-1"


def test_the_profile_opens():
    profile = build_scenario("47.11, 9.58", use_osm=False, profile=STORED / "profile.csv", feedback=SILENT).profile
    assert (profile.name, profile.source, profile.sample_size) == ("made up", "for tests only", 12)
    assert profile.radii_km == pytest.approx((0.2, 0.4, 0.6, 1.2))
    assert (profile.weights["linear"], profile.weights["water"]) == (40, 8)


def test_the_scenario_opens_whole():
    scenario = load_scenario(STORED / "scenario")
    assert (scenario.ipp.lat, scenario.ipp.lon, scenario.radius_m, scenario.grid.cell_m) == (47.11, 9.58, 600, 30)
    assert (scenario.profile.name, scenario.origin.model) == ("made up", "calibrated")
    assert scenario.total == pytest.approx(0.75147, abs=1e-6)
    assert scenario.cut("small").radius_m == 200
    features = scenario.features
    assert list(features["class"]) == ["linear"]
    assert len(sample_persons(scenario, 5, features=features)) == 5


def test_the_paths_keep_their_sorties():
    score = score_paths(load_scenario(STORED / "scenario"), gpd.read_file(STORED / "paths.geojson"))
    assert (len(score.drones), score.duration_min) == (1, pytest.approx(2 * 100 / 60 + 5, abs=0.01))


def test_the_updated_folder_goes_on_from_its_first_map(tmp_path, capsys):
    paths = str(STORED / "paths.geojson")
    assert main(["update", str(STORED / "updated"), paths, "--pod", "0.5", "--out", str(tmp_path / "again")]) == 0
    assert "spread evenly" not in capsys.readouterr().err
    assert main(["update", str(STORED / "scenario"), paths, "--pod", "0.75", "--out", str(tmp_path / "once")]) == 0
    again, once = (load_scenario(tmp_path / name) for name in ("again", "once"))
    assert again.probability == pytest.approx(once.probability, rel=1e-5)


@pytest.mark.slow
def test_the_papers_drone_gives_every_number_that_it_gave():
    """The first release made numbers.json."""
    released = json.loads((Path(__file__).parent / "numbers.json").read_text())
    now = numbers()
    assert [name for name, values in released.items() if now[name] != pytest.approx(values, rel=1e-6)] == []
