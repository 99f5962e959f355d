"""One team table serves Python, the command line and the algorithms alike."""

import json

import geopandas as gpd
import pandas as pd
import pyogrio
import pytest
import shapely
from qgis.core import QgsProcessingException, QgsProcessingFeatureSourceDefinition, QgsVectorLayer

from qsarenv.core import (
    SAMPLE_ELEVATION,
    SAMPLE_OSM,
    Mission,
    build_scenario,
    export_mission,
    load_scenario,
    plan_paths,
    read_team,
    save_scenario,
    score_paths,
)
from qsarenv.core.cli import main
from qsarenv.core.cli.catalogue import COMMANDS
from qsarenv.core.values.feedback import SILENT
from support.algorithms import algorithm, column, memory_layer, run, untouched
from support.inspector import faults_in, sorties_in

pytestmark = pytest.mark.filterwarnings("ignore::qsarenv.core.SearchWarning")

TEAM = """Name;Aircraft;Altitude (m);Speed (m/s);Battery (min);Batteries;Lat;Lon
Kite;M3T;60,5;6,5;6;2;47,11;9,58
Käuzchen;ours.csv;100;12;8;1;47,112;9,58
"""
OURS = "name,battery_min,climb_mps,descent_mps,camera\nBig quad,20,5,4,M3T-thermal\n"
ROWS = {"Kite": (60.5, 6.5, 6, (6, 6)), "Käuzchen": (100, 12, 8, (5, 4))}
FLOWN = [("Kite", 1), ("Kite", 2), ("Käuzchen", 1)]


@pytest.fixture(scope="module")
def hills(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hills")
    given = {"osm": SAMPLE_OSM, "elevation": SAMPLE_ELEVATION, "climate": "temperate", "size": "small"}
    save_scenario(build_scenario("47.11, 9.58", **given, feedback=SILENT), folder, feedback=SILENT)
    return folder


@pytest.fixture
def team(tmp_path):
    """The table names an aircraft table that lies beside it, and not in the working directory."""
    (tmp_path / "ours.csv").write_text(OURS)
    (tmp_path / "team.csv").write_text(TEAM, encoding="utf-8")
    return tmp_path / "team.csv"


def edited(paths):
    """The last line turns home after half of its vertices."""
    xy = shapely.get_coordinates(paths.geometry.iloc[-1])
    paths.loc[paths.index[-1], "geometry"] = shapely.LineString([*xy[: len(xy) // 2], xy[0]])
    return paths


def edit(file):
    edited(gpd.read_file(file, layer=0)).to_file(file)


def in_python(hills, team, folder, _capsys):
    scenario, mission = load_scenario(hills), Mission(team=read_team(team))
    paths = edited(plan_paths(scenario, "square", mission))
    export_mission(paths, folder, "plan", mission, scenario=scenario)
    score = score_paths(scenario, paths, mission)
    return score.probability, score.length_km, score.duration_min


def on_the_command_line(hills, team, folder, capsys):
    plan = folder.with_suffix(".gpkg")

    def command(*words):
        assert main([*map(str, words), "--team", str(team)]) == 0
        return capsys.readouterr().out

    command("plan", hills, "--planner", "square", "--out", plan)
    edit(plan)
    command("export", plan, "--scenario", hills, "--format", "plan", "--out", folder)
    score = json.loads(command("score", hills, plan, "--json"))
    return score["probability"], score["length_km"], score["duration_min"]


def in_processing(hills, team, folder, _capsys):
    given = {"MAP": str(hills / "probability.tif"), "TEAM": QgsVectorLayer(str(team))}
    plan = str(folder.with_suffix(".gpkg"))
    run("planpaths", untouched("planpaths") | given | {"PLANNER": "square", "OUTPUT": plan})
    edit(plan)
    run("exportmission", untouched("exportmission") | given | {"PATHS": plan, "FORMAT": "plan", "OUTPUT": str(folder)})
    score = run("scorepaths", untouched("scorepaths") | given | {"PATHS": plan})
    return score["PROBABILITY"], score["LENGTH_KM"], score["DURATION_MIN"]


@pytest.mark.slow
def test_two_unlike_drones_go_through_plan_edit_score_and_export_in_each_front_end(hills, team, tmp_path, capsys):
    scores, files = [], []
    for front_end in (in_python, on_the_command_line, in_processing):
        folder = tmp_path / front_end.__name__
        scores.append(front_end(hills, team, folder, capsys))
        files.append({file.name: file.read_bytes() for file in folder.iterdir()})
    assert scores[1:] == [pytest.approx(scores[0], rel=1e-9)] * 2
    assert files[1:] == [files[0]] * 2

    sorties = sorties_in(folder, SAMPLE_ELEVATION)
    assert [(each.drone, each.number) for each in sorties] == FLOWN
    for name, (altitude_m, speed_mps, battery_min, rates_mps) in ROWS.items():
        for sortie in (each for each in sorties if each.drone == name):
            assert sortie.above_ground_m == pytest.approx(altitude_m, abs=5)
        items = json.loads(files[0][f"drone-{name}-sortie-1.plan"])["mission"]["items"]
        assert [item["params"][1] for item in items if item["command"] == 178] == [speed_mps]
        figures = {"usable_min": 0.8 * battery_min, "speed_mps": speed_mps, "rates_mps": rates_mps}
        assert not [fault for fault in faults_in(folder, SAMPLE_ELEVATION, **figures) if name in fault]
    planned = plan_paths(load_scenario(hills), "square", Mission(team=read_team(team)))
    assert scores[0][1] < planned["length_km"].sum() - 0.1


def planned_for(steg, table):
    given = {"MAP": str(steg / "probability.tif"), "PLANNER": "square", "BUDGET_KM": 0.5, "SIZE": "small"}
    layer = run("planpaths", given | {"TEAM": table})["OUTPUT"]
    fields = ("drone", "sortie", "aircraft", "altitude_m", "speed_mps", "budget_min", "launch_lat")
    return [tuple(feature[field] for field in fields) for feature in layer.getFeatures()]


def selection(project, layer, count):
    project.addMapLayer(layer)
    layer.selectByIds(sorted(layer.allFeatureIds())[-count:])
    return QgsProcessingFeatureSourceDefinition(layer.id(), selectedFeaturesOnly=True)


@pytest.mark.slow
def test_a_layer_gives_the_team_of_its_file(steg, team, project):
    expected = planned_for(steg, str(team))
    assert [row[:2] for row in expected] == FLOWN
    assert [row[2:5] for row in expected[1:]] == [("M3T", 60.5, 6.5), ("Big quad", 100, 12)]

    table = pd.read_csv(team, sep=";", decimal=",")
    book, package = team.with_suffix(".xlsx"), team.with_suffix(".gpkg")
    for file in (book, package):
        pyogrio.write_dataframe(table[:1], file, layer="other")
        pyogrio.write_dataframe(table, file, layer="ours", append=file == book)
    points = gpd.GeoDataFrame(table.drop(columns=["Lat", "Lon"]), geometry=gpd.points_from_xy(table.Lon, table.Lat))
    points.set_crs(4326).to_crs(2056).to_file(package, layer="points")
    text = f"{team.as_uri()}?type=csv&delimiter=;&detectTypes=yes"
    layers = [
        QgsVectorLayer(str(team)),
        QgsVectorLayer(f"{text}&geomType=none", "team", "delimitedtext"),
        QgsVectorLayer(f"{text}&decimalPoint=,&xField=Lon&yField=Lat&crs=EPSG:4326", "team", "delimitedtext"),
        *(QgsVectorLayer(f"{file}|layername=ours") for file in (book, package)),
        QgsVectorLayer(f"{package}|layername=points"),
    ]
    ways = [f"{book}|ours", f"{package}|layername=ours", *layers, *(selection(project, each, 2) for each in layers)]
    for way in ways:
        assert planned_for(steg, way) == [pytest.approx(row, abs=1e-6) for row in expected], way


def test_selected_rows_and_unsaved_edits_count(steg, team, project):
    assert [row[0] for row in planned_for(steg, selection(project, QgsVectorLayer(str(team)), 1))] == ["Käuzchen"]
    layer = QgsVectorLayer(str(team))
    layer.startEditing()
    layer.deleteFeature(2)
    assert [row[0] for row in planned_for(steg, layer)] == ["Kite", "Kite"]


def test_a_layers_number_with_three_decimals_is_not_taken_for_thousands(steg):
    layer = memory_layer("None?field=name:string&field=altitude_m:double&field=batteries:boolean", ("", "A", 60.125, 1))
    assert [(row[0], row[3]) for row in planned_for(steg, layer)] == [("A", 60.125)]


def test_a_wrong_table_is_blamed_on_its_parameter(steg, team):
    team.write_text("name,altitute_m\nKite,60\n")
    with pytest.raises(QgsProcessingException, match=r"Team table \[TEAM\]: .*altitute_m"):
        planned_for(steg, QgsVectorLayer(str(team)))


@pytest.mark.parametrize("name", ["team.csv", "ours.csv"])
def test_no_output_replaces_the_teams_tables(steg, team, capsys, name):
    target = team.with_name(name)
    before = target.read_bytes()
    given = {"MAP": str(steg / "probability.tif"), "PLANNER": "square", "BUDGET_KM": 0.5, "OUTPUT": str(target)}
    for table in (str(team), QgsVectorLayer(str(team))):
        with pytest.raises(QgsProcessingException, match="also an input"):
            run("planpaths", given | {"TEAM": table})
    words = ["plan", steg, "--planner", "square", "--budget-km", 0.5, "--team", team, "--out", target]
    assert main(list(map(str, words))) == 1
    assert "also an input" in capsys.readouterr().err
    assert target.read_bytes() == before


def test_whatever_takes_an_aircraft_takes_a_team_but_the_benchmark_and_the_batterys_fit():
    for name, command in COMMANDS.items():
        keys = {each.key for each in command.parameters}
        if "aircraft" not in keys:
            assert ("team" in keys) == (name in ("assign", "import", "pack")), name
            continue
        assert ("team" in keys) == (name not in ("benchmark", "battery")), name
        if command.algorithm:
            has = algorithm(command.algorithm).parameterDefinition
            assert bool(has("TEAM")) == (bool(has("AIRCRAFT")) and name not in ("benchmark", "battery")), name


@pytest.mark.parametrize("name", ["compareplanners", "updateprobability", "coveragemap", "ranksegments"])
def test_the_other_algorithms_give_each_line_its_row(working, tmp_path, name):
    lines = [("LineString (9.58 47.11, 9.585 47.11)", "B"), ("LineString (9.58 47.112, 9.581 47.112)", "A")]
    paths = memory_layer("LineString?crs=EPSG:4326&field=drone:string", *lines)
    given = {key: value for key, value in working[name].items() if key not in ("POD", "CAMERA")} | {"PATHS": paths}
    if name == "compareplanners":
        given |= {"PATHS": [paths], "PLANNERS": [], "REPORT": None}
    if name == "ranksegments":
        around = memory_layer("Polygon?crs=EPSG:4326", shapely.box(9.57, 47.1, 9.59, 47.12).wkt)
        given |= {"SEGMENTS": around, "SEGMENTS_FILE": None}

    def found(pod_of_a, pod_of_b):
        (tmp_path / "team.csv").write_text(f"name,pod\nA,{pod_of_a}\nB,{pod_of_b}\n")
        results = run(name, given | {"TEAM": str(tmp_path / "team.csv")})
        if name == "ranksegments":
            return sum(filter(None, column(results["OUTPUT"], "pod")))
        return results.get("CUMULATIVE_POS") or results["BEST_PROBABILITY"]

    assert found(0.1, 0.9) > found(0.9, 0.1)


def test_the_drones_of_several_files_keep_their_rows(steg, team, tmp_path):
    scenario, mission = load_scenario(steg, "small"), Mission(team=read_team(team), budget_m=500)
    paths = plan_paths(scenario, "square", mission)
    files = [tmp_path / f"{name}.gpkg" for name in ROWS]
    for file in files:
        paths[paths["drone"] == file.stem].to_file(file)
    assert list(score_paths(scenario, files, mission).drones["drone"]) == list(ROWS)
