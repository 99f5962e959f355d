"""A search goes to CalTopo and comes back. The files are judged as plain JSON, with pyproj and shapely."""

import json
from copy import deepcopy
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyproj
import pytest
import shapely
from shapely.geometry import shape

from qsarenv.core import (
    Hypothesis,
    InputError,
    Mission,
    assign_teams,
    export_caltopo,
    load_scenario,
    mark_sorties,
    plan_paths,
    read_caltopo,
    read_flights,
    score_paths,
    update_scenario,
)
from qsarenv.core.cli import main
from qsarenv.core.jobs.assignments import refigured
from qsarenv.core.values.feedback import SILENT, Feedback

SAMPLE = Path(__file__).parents[2] / "support" / "logs" / "caltopo-assignments.json"
MARKUP = '<b>"Kø" & [% 1 %] \\'
START = "2027-06-21T10:00:00+02:00"
AREA = shapely.box(9.574, 47.111, 9.578, 47.114)


@pytest.fixture(scope="module")
def scenario(steg):
    clue = Hypothesis("47.113, 9.583", 0.4, name=MARKUP, is_clue=True, radius_m=25)
    return update_scenario(load_scenario(steg, feedback=SILENT), clues=[clue], feedback=SILENT)


@pytest.fixture(scope="module")
def paths(scenario):
    team = [{"name": MARKUP, "aircraft": "M3T", "battery_min": 5, "batteries": 2, "call_sign": "Air: 1"}]
    return plan_paths(scenario, "square", Mission(team=team, start=START), feedback=SILENT)


@pytest.fixture(scope="module")
def assignments(scenario):
    rows = {
        "drone": ["Alpha", "Rex", "Alpha"],
        "team_kind": ["foot", "dog", "foot"],
        "call_sign": ["Terra 1", MARKUP, "Terra 1"],
        "radio_channel": ["155.160", None, "155.160"],
        "searchers": [4, 1, 4],
        "sweep_width_m": [40, 95.5, 40],
        "hours": [2.5, 1, 3],
        "start": START,
        "state": ["flown", "under way", "aborted"],
        "reported_pod": [0.62, None, 0.05],
        "segment": [None, "K-7", None],
    }
    holed = shapely.box(9.58, 47.105, 9.584, 47.108).difference(shapely.box(9.581, 47.106, 9.582, 47.107))
    shapes = [AREA, holed, shapely.LineString([(9.58, 47.11), (9.585, 47.112)])]
    return refigured(scenario, gpd.GeoDataFrame(rows, geometry=shapes, crs=4326), feedback=SILENT)


def features_in(file):
    return json.loads(Path(file).read_text())["features"]


def titled(features, title):
    (found,) = [each for each in features if each["properties"]["title"] == title]
    return found


def written(tmp_path, *features):
    file = tmp_path / "theirs.json"
    file.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return file


def assignment(**properties):
    rim = [[lon, lat, 1400.5, 0] for lon, lat in AREA.exterior.coords]
    usual = {"class": "Assignment", "title": "AA 101", "letter": "AA", "number": "101", "status": "COMPLETED"}
    return {"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [rim]}, "properties": usual | properties}


def poa_of(scenario, area):
    """The probability in an area that is given in degrees, from points 3 m apart."""
    grid, outline = scenario.grid, gpd.GeoSeries([area], crs=4326).to_crs(scenario.crs)[0]
    west, south, east, north = outline.bounds
    x, y = np.meshgrid(np.arange(west + 1.5, east, 3), np.arange(south + 1.5, north, 3))
    x, y = (each[shapely.contains_xy(outline, x, y)] for each in (x, y))
    rows, columns = ((grid.bounds[3] - y) // grid.cell_m).astype(int), ((x - grid.bounds[0]) // grid.cell_m).astype(int)
    return scenario.probability[rows, columns].sum() * (3 / grid.cell_m) ** 2


def test_the_map_has_everything_in_folders(scenario, paths, assignments, tmp_path):
    features = features_in(export_caltopo(scenario, tmp_path / "map.json", paths, assignments, feedback=SILENT))
    folders = {each["id"]: each["properties"]["title"] for each in features if each["properties"]["class"] == "Folder"}
    held = {
        (each["properties"]["title"], each["properties"]["class"], folders[each["properties"]["folderId"]])
        for each in features
        if each["geometry"] and not each["properties"]["title"].startswith("Likeliest")
    }
    tasks = ("Alpha 1", "Alpha 2", "Rex 1", f"{MARKUP} 1", f"{MARKUP} 2")
    assert held == {
        ("IPP", "Marker", "Case"),
        (MARKUP, "Clue", "Case"),
        ("Launch", "Marker", "Period 1"),
        *((title, "Assignment", "Period 1") for title in tasks),
    }
    assert len({each["id"] for each in features}) == len(features)
    assert titled(features, "Launch")["geometry"]["coordinates"] == pytest.approx([9.58, 47.11], abs=1e-6)
    kinds = [[titled(features, title)["properties"][name] for name in ("resourceType", "status")] for title in tasks]
    assert kinds == [["GROUND", "COMPLETED"]] * 2 + [["DOG", "INPROGRESS"]] + [["AIR", "DRAFT"]] * 2


def test_each_likeliest_area_has_the_poa_of_its_title_and_is_likelier_than_the_map(scenario, tmp_path):
    features = features_in(export_caltopo(scenario, tmp_path / "map.json", feedback=SILENT))
    areas = [each for each in features if each["properties"]["title"].startswith("Likeliest")]
    assert 2 <= len(areas) <= 24
    for each in areas:
        area = shape(each["geometry"])
        poa, area_m2 = poa_of(scenario, area), abs(pyproj.Geod(ellps="WGS84").geometry_area_perimeter(area)[0])
        assert area.is_valid and not area.interiors
        assert float(each["properties"]["title"].split()[-1][:-1]) == pytest.approx(100 * poa, abs=0.15)
        assert poa / area_m2 > 2 * scenario.total / scenario.search_area.area


def test_our_map_comes_back_whole(scenario, paths, assignments, tmp_path):
    marked = mark_sorties(paths, {f"{MARKUP}/1": 0.4, f"{MARKUP}/2": "tasked"})
    back = read_caltopo(export_caltopo(scenario, tmp_path / "map.json", marked, assignments, feedback=SILENT))
    assert back.tracks.empty
    assert back.states == {f"{MARKUP}/1": 0.4, f"{MARKUP}/2": "tasked"}
    assert back.clues.iloc[0].tolist()[:3] == [MARKUP, 0.4, 25]
    assert back.clues.geometry[0].coords[0] == (9.583, 47.113)
    for ours, theirs in ((marked, back.sorties), (assignments, back.assignments)):
        shared = [name for name in theirs if name in ours and name != "geometry"]
        assert len(shared) >= 12
        pd.testing.assert_frame_equal(theirs[shared], ours[shared], check_dtype=False, atol=1e-4)
        assert ours.hausdorff_distance(theirs.to_crs(ours.crs)).max() < 0.02


def test_their_map_keeps_every_property_and_changes_only_where_we_did(scenario, tmp_path):
    unused = {"priority": "HIGH", "cluePOD": "LOW", "preparedBy": "Plans", "teamSize": 0, "x": {"new": [1, None]}}
    theirs = [
        {"type": "Feature", "id": "f", "geometry": None, "properties": {"class": "Folder", "title": "Day one"}},
        assignment(status="PREPARED", description="Mind the bull.\nStart: at the hut", folderId="f", **unused),
        assignment(title="K9 north", letter="", number="", resourceType="DOG_AREA", timeAllocated="2 hrs"),
        *json.loads(SAMPLE.read_text())["features"],
    ]
    file = written(tmp_path, *theirs)
    back = read_caltopo(file, feedback=SILENT)
    knowing = update_scenario(scenario, clues=back.clues, feedback=SILENT)
    again = export_caltopo(knowing, tmp_path / "again.json", None, back.assignments, onto=file, feedback=SILENT)
    assert features_in(again)[: len(theirs)] == theirs
    assert len(read_caltopo(again, feedback=SILENT).assignments) == len(back.assignments) == 4

    done = back.assignments.copy()
    done.loc[0, "reported_pod"] = 0.55
    changed = export_caltopo(knowing, tmp_path / "changed.json", None, done, onto=again, feedback=SILENT)
    expected = features_in(again)
    expected[1]["properties"] |= {
        "status": "COMPLETED",
        "description": "Mind the bull.\nStart: at the hut\nReported POD: 55%",
    }
    assert sorted(features_in(changed), key=json.dumps) == sorted(expected, key=json.dumps)


def test_a_real_export_stays_as_it_is(scenario, shared_data, tmp_path):
    file = shared_data / "flights" / "caltopo-folder.json"
    again = features_in(export_caltopo(scenario, tmp_path / "again.json", onto=file, feedback=SILENT))
    assert again[: len(features_in(file))] == features_in(file)
    assert read_caltopo(file, feedback=SILENT).tracks.empty, "its lines were drawn"


def test_their_later_news_is_not_undone(scenario, assignments, tmp_path):
    planned = assignments.iloc[:1].assign(state="planned", reported_pod=None)
    features = features_in(export_caltopo(scenario, tmp_path / "ours.json", None, planned, feedback=SILENT))
    theirs = titled(features, "Alpha 1")["properties"]
    theirs |= {"status": "COMPLETED", "description": theirs["description"] + "45% in thick brush"}
    onto = written(tmp_path, *features)
    again = export_caltopo(scenario, tmp_path / "again.json", None, planned, onto=onto, feedback=SILENT)
    assert titled(features_in(again), "Alpha 1")["properties"] == theirs
    assert read_caltopo(again, feedback=SILENT).completed["reported_pod"].tolist() == [0.45]


def test_an_unfinished_assignment_is_a_task_and_no_track(scenario):
    back = read_caltopo(SAMPLE, feedback=SILENT)
    assert back.tracks["length_km"].tolist() == pytest.approx([0.860], abs=0.001)
    assert back.clues["name"].tolist() == ["clue 1"]
    assert back.assignments[["drone", "state"]].to_numpy().tolist() == [["AA", "tasked"], ["AB", "planned"]]
    assert back.completed.empty
    with pytest.raises(InputError, match="No sortie or assignment is over yet"):
        update_scenario(scenario, assignments=back.assignments, feedback=SILENT)


def test_an_unfinished_assignment_clears_no_ground_once_it_has_new_figures(scenario, tmp_path):
    back = read_caltopo(written(tmp_path, assignment(status="DRAFT")), feedback=SILENT)
    redrawn = assign_teams(scenario, Mission(), redrawn=back.assignments, feedback=SILENT)
    with pytest.raises(InputError, match="No sortie or assignment is over yet"):
        update_scenario(scenario, assignments=redrawn, feedback=SILENT)


@pytest.mark.parametrize(
    ("properties", "pod", "is_warned"),
    [
        ({"description": "reported pod : 60 %"}, 0.6, False),
        ({"description": "Reported POD: 0,35", "unresponsivePOD": "HIGH"}, 0.35, False),
        ({"description": "Thick brush. POD 40%"}, 0.4, False),
        ({"description": "Aim for POD 80%", "unresponsivePOD": "MEDIUM", "responsivePOD": "HIGH"}, 0.5, True),
        ({"description": "Planned POD: 70%\nReported POD: ", "unresponsivePOD": "LOW"}, 0.25, True),
        ({}, 0.25, True),
    ],
)
def test_a_completed_assignment_counts_with_its_pod(scenario, tmp_path, properties, pod, is_warned):
    warnings = []
    file = written(tmp_path, assignment(**properties), assignment(letter="AB", status="INPROGRESS", **properties))
    back = read_caltopo(file, feedback=Feedback(warn=warnings.append, info=SILENT.info))
    assert back.completed["reported_pod"].tolist() == [pod]
    assert bool(warnings) == is_warned
    after = update_scenario(scenario, assignments=back.assignments, feedback=SILENT)
    assert after.origin.success == pytest.approx(pod * poa_of(scenario, AREA), rel=0.04)


def test_the_next_export_counts_nothing_twice(scenario, paths, assignments, tmp_path):
    first = export_caltopo(scenario, tmp_path / "first.json", paths, assignments, feedback=SILENT)
    back = read_caltopo(first, scenario, feedback=SILENT)
    assert back.clues.empty and len(back.completed) == 2
    after = update_scenario(scenario, assignments=back.assignments, feedback=SILENT)
    for number, more in enumerate(({}, {"assignments": assignments}, {"assignments": assignments, "onto": first})):
        second = export_caltopo(after, tmp_path / f"{number}.json", feedback=SILENT, **more)
        assert len(read_caltopo(second, feedback=SILENT).completed) == 2
        assert read_caltopo(second, after, feedback=SILENT).completed.empty
        titles = [each["properties"]["title"] for each in features_in(second) if not each["geometry"]]
        assert {"Period 1", "Period 2"} <= set(titles)


def test_a_team_s_track_counts_in_place_of_its_pod(scenario, tmp_path):
    walked = [[9.5745 + 1e-5 * step, 47.112, 1400, 1749907200000 + 1000 * step] for step in range(300)]
    track = {
        "geometry": {"type": "LineString", "coordinates": walked},
        "properties": {"class": "AppTrack", "title": "x"},
    }
    back = read_caltopo(written(tmp_path, assignment(unresponsivePOD="HIGH"), track), feedback=SILENT)
    assert back.tracks["drone"].tolist() == ["AA"]
    score = score_paths(scenario, back.tracks, assignments=back.assignments, feedback=SILENT)
    assert 0 < score.probability < 0.75 * poa_of(scenario, AREA)


def test_import_flights_says_that_it_leaves_a_completed_assignment_out(tmp_path):
    warnings = []
    file = written(tmp_path, assignment(), *features_in(SAMPLE))
    read_flights(file, feedback=Feedback(warn=warnings.append, info=SILENT.info))
    assert any("completed assignments" in text for text in warnings)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"properties": assignment(description="Reported POD: 60")["properties"]}, "AA 101.*such as 60%"),
        ({"properties": assignment(description="Reported POD: 100%")["properties"]}, "below 100%"),
        ({"properties": assignment(description="East POD 30%. West POD 60%")["properties"]}, "several PODs"),
        ({"properties": assignment(description="Speed (m/s): slow")["properties"]}, "needs a number"),
        ({"properties": assignment(status="LOST")["properties"]}, "status “LOST”"),
        ({"properties": {"title": "AA"}}, "Export it from there"),
        ({"geometry": None}, "no shape"),
        ({"geometry": {"type": "Polygon", "coordinates": [[[1, 2]]]}}, "no shape"),
        ({"geometry": {"type": "Point", "coordinates": [1, 2]}}, "a line or a polygon"),
        ({"geometry": {"type": "LineString", "coordinates": [[5e5, 5e6], [5e5, 5.1e6]]}}, "no longitudes"),
    ],
)
def test_what_cannot_be_read_is_refused_by_its_title(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        read_caltopo(written(tmp_path, assignment() | deepcopy(change)), feedback=SILENT)


def test_their_export_is_never_overwritten(scenario, tmp_path):
    file = written(tmp_path, assignment())
    with pytest.raises(Exception, match="input"):
        export_caltopo(scenario, file, onto=file, feedback=SILENT)
    assert features_in(file) == [assignment()]


def test_the_commands_make_the_round_trip(steg, paths, assignments, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    paths.to_file("paths.gpkg")
    assignments.iloc[:2].to_file("teams.gpkg")
    export = ["export", "paths.gpkg", "--assignments", "teams.gpkg", "--out", "out", "--scenario", str(steg)]
    assert main([*export, "--format", "gpx"]) and "only for the format caltopo" in capsys.readouterr().err
    assert main([*export, "--format", "caltopo", "--altitude-m", "50"]) and "--altitude-m" in capsys.readouterr().err
    assert not main([*export, "--format", "caltopo"])
    assert not main(["caltopo", "out/caltopo.json", "--scenario", str(steg), "--out", "back"])
    assert "Assignments: 2, of which 1 completed. Sorties: 2." in capsys.readouterr().out
    before = load_scenario(steg, feedback=SILENT)
    assert not main(["update", str(steg), "--assignments", "back/assignments.gpkg", "--out", "next"])
    after = load_scenario("next", feedback=SILENT)
    assert after.origin.success == pytest.approx(0.62 * poa_of(before, AREA), rel=0.04)

    assert not main(["export", "teams.gpkg", "--scenario", str(steg), "--format", "caltopo", "--out", "teams.json"])
    assert read_caltopo("teams.json", feedback=SILENT).assignments["drone"].tolist() == ["Alpha", "Rex"]
