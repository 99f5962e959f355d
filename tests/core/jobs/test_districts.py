"""A district's scenarios, its index and its bases."""

import shutil

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from qsarenv.core import (
    InputError,
    Mission,
    build_district,
    build_scenario,
    load_scenario,
    rank_bases,
    rank_launch_sites,
)
from qsarenv.core.jobs import osm
from qsarenv.core.planning import launch_ranking
from qsarenv.core.values import sample
from qsarenv.core.values.errors import OutputError
from qsarenv.core.values.feedback import SILENT
from support.log import Log
from support.maps import CRS, X, Y

BARE = {"subject": "dementia", "size": "small", "use_osm": False, "feedback": SILENT}
STEG = {"climate": "temperate", "size": "small", "osm": sample.OSM_FILE, "elevation": sample.ELEVATION_FILE}
WALKER = Mission(aircraft="ideal", budget_m=1000)


def points(*east_m, **fields):
    return gpd.GeoDataFrame(fields, geometry=[shapely.Point(X + each, Y) for each in east_m], crs=CRS)


@pytest.mark.slow
def test_each_is_the_scenario_of_one_build_from_one_reading_and_bad_points_cost_nothing(tmp_path, monkeypatch):
    table = tmp_path / "heads.csv"
    table.write_text("Trail,lat,lon\nFar,48,2\nA,47.11,9.58\nTypo,47.x,9.58\nB,47.115,9.57\nPole,89.9,0\n")
    readings, read = [], osm.read_elements
    monkeypatch.setattr(osm, "read_elements", lambda *arguments: readings.append(1) or read(*arguments))
    log = Log()
    index = build_district(table, tmp_path / "d", name_field="Trail", **STEG, feedback=log.feedback)
    assert (index["name"].tolist(), len(readings)) == (["A", "B"], 1)
    assert all(log.warned(f"“{name}” is left out") for name in ("Far", "Typo", "Pole"))
    assert pd.read_csv(tmp_path / "d" / "sites.csv")["status"].tolist() == ["failed", "built"] * 2 + ["failed"]
    for row, ipp in zip(index.itertuples(), ["47.11, 9.58", "47.115, 9.57"], strict=True):
        alone = build_scenario(ipp, **STEG, feedback=SILENT)
        stored = load_scenario(tmp_path / "d" / row.scenario, feedback=SILENT)
        assert np.array_equal(stored.probability, alone.probability)
        assert np.array_equal(stored.elevation, alone.elevation, equal_nan=True)
        assert stored.landscape.hazards.text == alone.landscape.hazards.text
        assert shapely.hausdorff_distance(row.geometry, alone.search_area) < 0.1


@pytest.mark.slow
def test_awkward_names_and_clashing_fields_lose_nothing(tmp_path):
    names = ["Coll", "coll", "Coll (2)", None, "../a:b", "NUL", "index.gpkg", "é" * 200]
    layer = points(*range(0, 800, 100), trail=names, name=list("abcdefgh"), Size=range(8), fid=[1] * 8)
    build_district(layer, tmp_path, name_field="trail", **BARE)
    index = gpd.read_file(tmp_path / "index.gpkg")
    folders = ["Coll", "coll (3)", "Coll (2)", "Site 4", "a b", "_NUL", "index.gpkg (2)", "é" * 40]
    assert index["scenario"].tolist() == folders
    assert index["name"].tolist() == [name or "Site 4" for name in names]
    assert (index["name_2"].tolist(), index["Size_2"].tolist()) == (list("abcdefgh"), list(range(8)))
    east_m = [load_scenario(tmp_path / each, feedback=SILENT).ipp_xy[0] - X for each in folders]
    assert east_m == pytest.approx(range(0, 800, 100), abs=0.01)


@pytest.mark.slow
def test_a_second_run_builds_what_has_moved_and_refuses_other_data(tmp_path):
    build_district(points(0, 500, name=["A", "B"]), tmp_path, **BARE)
    before = (tmp_path / "A" / "probability.tif").stat().st_mtime_ns
    assert len(build_district(points(0, 900, name=["A", "B"]), tmp_path, **BARE)) == 2
    assert (tmp_path / "A" / "probability.tif").stat().st_mtime_ns == before
    assert load_scenario(tmp_path / "B", feedback=SILENT).ipp_xy[0] == pytest.approx(X + 900, abs=0.01)
    for change in ({"subject": "despondent"}, {"hazards": points(50, height=[40])}):
        with pytest.raises(OutputError, match="other settings"):
            build_district(points(0, name=["A"]), tmp_path, **BARE | change)


@pytest.mark.slow
def test_a_moved_district_gives_the_best_base_for_each_scenario_and_for_all(tmp_path, qsarenv):
    layer = points(0, 20_000, 40_000, 90_000, name=list("ABCD"), calls=[1, 3, 0, 1])
    index = build_district(layer, tmp_path / "old", **BARE)
    candidates = points(0, 20_100, 40_000, name=["at A", "at B", "at C"])
    log = Log()
    sites, bases = rank_bases(index, WALKER, candidates, weight_field="calls", feedback=log.feedback)
    assert sites["name"].tolist() == ["at B", "at A", "at C"]
    assert bases["base"].tolist() == ["at A", "at B", "at C", ""]
    assert log.warned("No base reaches “D”")
    maps = [load_scenario(tmp_path / "old" / name, feedback=SILENT) for name in "ABC"]
    alone = [rank_launch_sites(each, WALKER, candidates, feedback=SILENT)["probability"][0] for each in maps]
    assert bases["probability"].tolist() == pytest.approx([*alone, 0])
    assert bases["from_rank_1"].tolist() == pytest.approx([0, alone[1], 0, 0])
    assert sites["probability"].tolist() == pytest.approx([3 / 5 * alone[1], alone[0] / 5, 0])

    shutil.move(tmp_path / "old", tmp_path / "new")
    candidates.to_file(tmp_path / "own.gpkg")
    words = ["launch", "--district", tmp_path / "new", "--candidates", tmp_path / "own.gpkg", "--aircraft", "ideal"]
    words += ["--budget-km", 1, "--bases", tmp_path / "bases.gpkg", "--out", tmp_path / "sites.gpkg"]
    qsarenv(*words, "--weight-field", "calls")
    assert gpd.read_file(tmp_path / "bases.gpkg")["probability"].tolist() == pytest.approx([*alone, 0])
    assert "“A” has no number" in qsarenv(*words, "--weight-field", "name", status=1)
    assert "There is no field “cals”" in qsarenv(*words, "--weight-field", "cals", status=1)
    shutil.copytree(tmp_path / "new" / "A", tmp_path / "new" / "B", dirs_exist_ok=True)
    with pytest.raises(InputError, match="built for another point"):
        rank_bases(tmp_path / "new", WALKER, candidates, feedback=SILENT)


@pytest.mark.slow
def test_a_short_list_of_many_sites_holds_each_scenario_s_best(tmp_path, qsarenv, monkeypatch):
    points(0, -600).to_file(tmp_path / "heads.gpkg")
    words = ["--subject", "dementia", "--size", "small", "--osm", sample.OSM_FILE, "--out", tmp_path / "d"]
    qsarenv("district", tmp_path / "heads.gpkg", *words)
    maps = [load_scenario(tmp_path / "d" / f"Site {number}", feedback=SILENT) for number in (1, 2)]
    alone = np.array([rank_launch_sites(each, WALKER, feedback=SILENT)["probability"][0] for each in maps])
    monkeypatch.setattr(launch_ranking, "_MOST_FOR_ALL", 1)
    _, bases = rank_bases(tmp_path / "d", WALKER, feedback=SILENT)
    assert (bases["probability"] >= alone - 1e-9).all()
