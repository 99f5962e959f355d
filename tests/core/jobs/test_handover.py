"""A case goes to another machine in one file."""

import json
import random
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import geopandas as gpd
import numpy as np
import pytest
import shapely

from qsarenv.core import (
    SAMPLE_OSM,
    InputError,
    Mission,
    Operation,
    assign_teams,
    build_scenario,
    load_scenario,
    mark_sorties,
    pack_case,
    plan_paths,
    read_team,
    save_scenario,
    score_paths,
    unpack_case,
    update_scenario,
)
from qsarenv.core.files import handover
from qsarenv.core.values.errors import OutputError
from support.rasters import write_raster

pytestmark = pytest.mark.filterwarnings("ignore::qsarenv.core.SearchWarning")

TRACK = Path(__file__).parents[2] / "support" / "track.gpx"
CLUE = {"clue": "47.112, 9.583", "clue_confidence": 0.4}
SECRET = "private-folder-of-the-first"


def layer(shape, **fields):
    return gpd.GeoDataFrame({key: [value] for key, value in fields.items()}, geometry=[shape], crs=4326)


@pytest.fixture(scope="module")
def sent(tmp_path_factory):
    """A case with a part of each kind. The folder and the cache of the machine that packed it are gone."""
    root = tmp_path_factory.mktemp("handover")
    home = root / SECRET
    (home / "photos" / "aux").mkdir(parents=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QSARENV_CACHE", str(home / "cache"))
        osm = Path(shutil.copy(SAMPLE_OSM, home))
        heights = 1300 + np.add.outer(np.arange(120), np.arange(120)).astype("float32")
        write_raster(home / "dem.tif", heights, geotransform=(541_000, 50, 0, 5_220_500, 0, -50))
        place = {"subject": "dementia", "size": "medium", "terrain": "mountainous", "climate": "temperate"}
        names = {"incident": "Steg 14", "description": "Grey coat", "time_zone": "Europe/Vaduz"}
        save_scenario(build_scenario("47.11, 9.58", osm=osm, elevation=home / "dem.tif", **place, **names), home / "1")
        first = load_scenario(home / "1")
        (home / "ours.csv").write_text("name,battery_min,climb_mps,descent_mps\nOurs,30,5,4\n")
        (home / "team.csv").write_text(
            "name,kind,aircraft,camera,budget_km,sweep_width_m,call_sign,pilot\n"
            f"Kite,drone,{home / 'ours.csv'},M3T-thermal,2,,,first shift\nRex,dog,,,,80,K9,\n"
        )
        plan = plan_paths(first, "spiral", Mission(team=read_team(home / "team.csv")[:1]))
        save_scenario(update_scenario(first, mark_sorties(plan, "Kite/1=40%")), home / "2")
        second = load_scenario(home / "2")
        lines = score_paths(second, plan).paths().assign(state="tasked", elevation_file=str(home / "1/elevation.tif"))
        lines.to_file(home / "evening.gpkg")
        layer(shapely.box(9.57, 47.10, 9.572, 47.102), name="Quarry").to_file(home / "zones.shp")
        shutil.copy(TRACK, home / "photos" / "aux" / "12:30.gpx")
        areas = assign_teams(second, Mission(team=read_team(home / "team.csv")), 2)
        pack_case(
            second,
            root / "case.zip",
            paths=home / "evening.gpkg",
            assignments=areas,
            logs=[shutil.copy(TRACK, home), home / "photos"],
            team=home / "team.csv",
            no_fly=home / "zones.shp",
            hazards={"cable": layer(shapely.LineString([(9.58, 47.1), (9.59, 47.1)]), source=str(home / "a.kml"))},
            segments={"A/B": layer(shapely.box(9.58, 47.11, 9.582, 47.112), name="A")},
            earlier={"period 1": home / "1"},
            settings={"osm": str(osm), "zones": [str(home / "zones.shp")], "folder": str(home), "wind_mps": 7},
        )
        expected = SimpleNamespace(
            file=root / "case.zip",
            record=second.record,
            pos=score_paths(second, home / "evening.gpkg", assignments=areas).probability,
            with_clue=update_scenario(second, **CLUE).probability,
            team=read_team(home / "team.csv"),
        )
    shutil.rmtree(home)
    return expected


@pytest.fixture
def received(sent, tmp_path, monkeypatch):
    monkeypatch.setenv("QSARENV_CACHE", str(tmp_path / "cache"))
    return unpack_case(sent.file, tmp_path / "received")


def members_of(file):
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members, file):
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file


def test_no_byte_of_any_member_names_a_folder_of_the_first_machine(sent):
    members = members_of(sent.file) | {"the zip itself": sent.file.read_bytes()}
    folders = [SECRET, str(sent.file.parent), str(Path(SAMPLE_OSM).parent), "/tmp/"]
    needles = [folder.encode(encoding) for folder in folders for encoding in ("utf-8", "utf-16-le")]
    assert len(members) > 20
    assert [(name, needle) for name, data in members.items() for needle in needles if needle in data] == []


def test_every_part_arrives(sent, received):
    scenario = load_scenario(received.scenario)
    assert scenario.record == received.record == sent.record
    (period,) = Operation.of(scenario).periods
    assert [each.flown_share for each in period.flights] == [0.4]
    assert read_team(received.team) == sent.team
    assert "first shift" in received.team.read_text()
    assert set(gpd.read_file(received.paths["evening"])["state"]) == {"tasked"}
    assert received.logs["track"].read_bytes() == TRACK.read_bytes()
    assert (received.logs["photos"] / "_aux" / "12_30.gpx").read_bytes() == TRACK.read_bytes()
    assert gpd.read_file(received.no_fly["zones"])["name"].tolist() == ["Quarry"]
    assert gpd.read_file(received.hazards["cable"])["source"].tolist() == ["a.kml"]
    assert gpd.read_file(received.segments["A/B"])["name"].tolist() == ["A"]
    assert not load_scenario(received.earlier["period 1"]).origin.searches
    assert Path(received.settings["osm"]).read_bytes() == Path(SAMPLE_OSM).read_bytes()
    assert gpd.read_file(received.settings["zones"][0])["name"].tolist() == ["Quarry"]
    assert (received.settings["folder"], received.settings["wind_mps"]) == ("", 7)


def test_the_next_steps_give_what_they_gave_on_the_first_machine(sent, received, log, qsarenv, tmp_path):
    qsarenv("export", received.paths["evening"], "--format", "plan", "--out", tmp_path / "missions")
    assert list((tmp_path / "missions").glob("*.plan"))
    scenario = load_scenario(received.scenario)
    score = score_paths(scenario, received.paths["evening"], assignments=received.assignments["assignments"])
    assert score.probability == pytest.approx(sent.pos, rel=1e-9)
    np.testing.assert_allclose(
        update_scenario(scenario, **CLUE, feedback=log.feedback).probability, sent.with_clue, rtol=1e-6
    )
    assert not log.warned("not at hand")


def test_a_case_can_be_handed_on_again(sent, received, tmp_path):
    groups = {
        name: getattr(received, name)
        for name in ("paths", "assignments", "logs", "team", "no_fly", "earlier", "settings")
    }
    pack_case(load_scenario(received.scenario), tmp_path / "again.zip", **groups)
    again = members_of(tmp_path / "again.zip")
    assert set(members_of(sent.file)) - set(again) == {"hazards/cable.gpkg", "segments/A_B.gpkg"}
    assert not [name for name, data in again.items() if str(tmp_path).encode() in data]


def test_a_file_that_a_map_of_format_version_2_names_by_its_path_is_missed_by_its_name_alone(tmp_path, log):
    old = load_scenario(Path(__file__).parents[2] / "released" / "version-2" / "searched")
    old = replace(old, data_files=replace(old.data_files, canopy=(f"/{SECRET}/trees.tif",)))
    pack_case(old, tmp_path / "case.zip", feedback=log.feedback)
    assert log.warned("“trees.tif” is not at hand")
    assert not [name for name, data in members_of(tmp_path / "case.zip").items() if SECRET.encode() in data]


def test_unpacking_replaces_nothing(sent, tmp_path):
    (tmp_path / "team").mkdir()
    (tmp_path / "team" / "team.csv").write_text("mine")
    with pytest.raises(OutputError, match="is there already"):
        unpack_case(sent.file, tmp_path)
    assert [(each.name, each.read_text()) for each in tmp_path.rglob("*") if each.is_file()] == [("team.csv", "mine")]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    file = tmp_path_factory.mktemp("small") / "small.zip"
    pack_case(build_scenario("47.11, 9.58", use_osm=False, subject="dementia", size="small"), file, logs=TRACK)
    return file


def index_with(members, **changes):
    return {"case.json": json.dumps(json.loads(members["case.json"]) | changes)}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        *((lambda _, name=name: {name: "x"}, "no name for a file") for name in ("../x", "a/../../x", "C:x", "a\\b")),
        (lambda _: {"logs/nul.gpx": "x"}, "no name for a file"),
        (lambda _: {"LOGS/Track.gpx": "x"}, "have one name"),
        (lambda _: {"case.json": None}, "has no case.json"),
        (lambda _: {"case.json": "[]"}, "damaged"),
        (lambda _: {"case.json": " " * (2**25 + 1)}, "more than 32 MB"),
        (lambda _: {"logs/track.gpx": None}, "logs/track.gpx is missing"),
        (lambda _: {"scenario/probability.tif": None}, "probability.tif is missing"),
        (lambda members: index_with(members, format_version=99), "later release"),
        (lambda members: index_with(members, settings={"osm": {"packed_as": "../x"}}), "no name for a file"),
        (lambda members: index_with(members, groups={"logs": {"a": "../x"}}), "no name for a file"),
    ],
)
def test_an_odd_archive_is_refused_and_leaves_nothing(small, tmp_path, change, message):
    members = members_of(small)
    odd = zipped({name: data for name, data in (members | change(members)).items() if data}, tmp_path / "odd.zip")
    with pytest.raises(InputError, match=message):
        unpack_case(odd, tmp_path / "a" / "b" / "out")
    assert list(tmp_path.iterdir()) == [odd]


def test_a_damaged_archive_is_refused_or_arrives_whole(small, tmp_path):
    whole, members = small.read_bytes(), members_of(small)
    del members["case.json"]
    chance = random.Random(1)
    refused = 0
    for trial in range(60):
        data = bytearray(whole)
        at = chance.randrange(len(data) - 600 if trial % 2 else 0, len(data))  # the list of files is at the end
        data[at:] = b"" if trial % 10 == 0 else [data[at] ^ chance.randrange(1, 256), *data[at + 1 :]]
        (tmp_path / "damaged.zip").write_bytes(data)
        out = tmp_path / str(trial)
        try:
            unpack_case(tmp_path / "damaged.zip", out)
        except InputError:
            refused += 1
            assert not out.exists()
        else:
            assert {name: (out / name).read_bytes() for name in members} == members
    assert refused > 30


@pytest.mark.parametrize(("limit", "value"), [("_MOST_BYTES", 500), ("_MOST_MEMBERS", 2)])
def test_the_limits_hold_for_packing_and_for_unpacking(small, steg, tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(handover, limit, value)
    with pytest.raises(InputError, match="holds more than"):
        unpack_case(small, tmp_path / "out")
    with pytest.raises(InputError, match="holds more than"):
        pack_case(load_scenario(steg, size="small"), tmp_path / "case.zip", logs=TRACK)
    assert not list(tmp_path.iterdir())


def test_the_commands_pack_and_unpack(qsarenv, steg, tmp_path):
    assert "no file" in qsarenv("pack", steg, "--logs", tmp_path / "a.gpx", "--out", tmp_path / "case.zip", status=1)
    qsarenv("pack", steg, "--logs", TRACK, "--out", tmp_path / "case.zip")
    printed = qsarenv("unpack", tmp_path / "case.zip", "--out", tmp_path / "out")
    assert f"Logs: {tmp_path / 'out' / 'logs' / 'track.gpx'}" in printed
    assert load_scenario(tmp_path / "out" / "scenario").fingerprint == load_scenario(steg).fingerprint
