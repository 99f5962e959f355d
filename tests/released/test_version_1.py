"""Files of format version 1, as the first release wrote them. They are never remade, and must always open."""

from pathlib import Path

import geopandas as gpd
import pytest

from qsarenv.core import load_scenario, sample_persons, score_paths
from qsarenv.core.cli import main
from qsarenv.core.files.folders.scenarios import load_features
from qsarenv.core.files.tables.profiles import read_profile
from qsarenv.core.values.feedback import SILENT

STORED = Path(__file__).parent / "version-1"


def test_the_profile_opens():
    profile = read_profile(STORED / "profile.csv")
    assert (profile.name, profile.source, profile.sample_size) == ("made up", "for tests only", 12)
    assert profile.radii_km == pytest.approx((0.2, 0.4, 0.6, 1.2))
    assert (profile.weights["linear"], profile.weights["water"]) == (40, 8)


def test_the_scenario_opens_whole():
    scenario = load_scenario(STORED / "scenario")
    assert (scenario.ipp.lat, scenario.ipp.lon, scenario.radius_m, scenario.grid.cell_m) == (47.11, 9.58, 600, 30)
    assert (scenario.profile.name, scenario.origin.model) == ("made up", "calibrated")
    assert scenario.total == pytest.approx(0.75147, abs=1e-6)
    assert scenario.cut("small").radius_m == 200
    features = load_features(STORED / "scenario", scenario, SILENT)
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
