"""What counts in the dark: in scores, live figures, searches in steps, updates and logs."""

import json
from dataclasses import replace
from datetime import timedelta, timezone

import geopandas as gpd
import numpy as np
import pytest
import shapely

from qsarenv.core import (
    InputError,
    Mission,
    Search,
    coverage_map,
    export_mission,
    load_scenario,
    read_flights,
    save_scenario,
    score_paths,
    update_scenario,
)
from qsarenv.core.cli import main
from qsarenv.core.files.staging import staged
from qsarenv.core.files.vectors.vector import save_layer
from qsarenv.core.operation import operation
from qsarenv.core.scoring.bound import bound_over_time
from qsarenv.core.scoring.live import LiveScore
from qsarenv.core.sensing.notes import DAYLIGHT
from qsarenv.core.values.feedback import SILENT
from support import maps
from support.light import DAWN, DUSK, SUNSET, before_dusk
from support.log import Log
from support.log_files import northward
from support.maps import X, Y

MAP = maps.uniform(140)
LINE = np.array([(X - 1800, Y), (X + 1800, Y)])
PERSONS = [(X + east_m, Y) for east_m in range(-1750, 1800, 50)]


def scored(mission, paths=LINE, feedback=SILENT):
    return score_paths(MAP, paths, mission, PERSONS, feedback=feedback)


def test_a_colour_camera_counts_until_dusk():
    by_day, cut = scored(before_dusk(60)), scored(before_dusk(3))
    flight = cut.plan.flights[0]
    lit_m = 10 * (180 - flight.take_off_s)
    assert by_day.probability == scored(Mission(camera="M3T-wide")).probability
    for figure in ("probability", "area_km2", "upper_bound"):
        assert getattr(cut, figure) / getattr(by_day, figure) == pytest.approx(lit_m / 3600, abs=0.03)
    assert cut.probability <= cut.upper_bound
    assert cut.swath().area.sum() / by_day.swath().area.sum() == pytest.approx(lit_m / 3600, abs=0.03)
    is_early = by_day.persons["time_min"] < 3
    assert ((cut.persons["status"] == "found") == is_early).all()
    assert 0 < cut.persons_found < by_day.persons_found
    [violation] = cut.violations
    assert (violation.rule, violation.figure) == ("light", pytest.approx(flight.time_s[-1] / 60 - 3))


def test_it_counts_from_dawn():
    score = scored(Mission(camera="M3T-wide", start=DAWN - timedelta(minutes=3)))
    assert score.persons["time_min"].min() >= 3
    assert 0.45 < score.probability / scored(before_dusk(60)).probability < 0.6


def test_at_night_it_finds_nothing_and_is_not_exported(tmp_path):
    score = scored(before_dusk(-60))
    assert (score.probability, score.persons_found, score.area_km2, score.upper_bound) == (0, 0, 0, 0)
    assert score.swath().is_empty.all()
    assert not coverage_map(MAP, score, feedback=SILENT).pod.any()
    assert update_scenario(MAP, score, feedback=SILENT).origin.success == pytest.approx(0, abs=1e-6)
    assert bound_over_time(MAP, before_dusk(-60))["probability"].max() < 0.001
    options = {"level_ground": True, "hazards": "none", "feedback": SILENT}
    with pytest.raises(InputError, match=r"in the dark.* M3T-thermal, or start at dawn: 07:29 on 2027-01-16"):
        export_mission(score, tmp_path, "wpml", **options)
    [briefing] = export_mission(score, tmp_path, "wpml", Mission(start=SUNSET), **options).sorties
    assert (briefing.take_off, briefing.take_off.tzinfo) == (SUNSET, SUNSET.tzinfo)
    assert (briefing.landing - SUNSET) / timedelta(minutes=1) == pytest.approx(briefing.flight_min, abs=0.02)


@pytest.mark.parametrize("settings", [{"aircraft": "M3T"}, {"aircraft": "ideal", "camera": "M3T-wide"}])
def test_a_thermal_camera_and_the_papers_drone_mind_no_light(settings, log):
    night = scored(before_dusk(-60, **settings))
    assert (night.probability, night.violations) == (scored(Mission(**settings), feedback=log.feedback).probability, [])
    assert DAYLIGHT not in log.details


def test_a_team_on_foot_has_the_nights_sweep_width():
    log = Log()
    day, night = scored(Mission(camera="foot"), feedback=log.feedback), scored(Mission(camera="foot-night"))
    assert log.details.count(DAYLIGHT) == 1
    assert scored(before_dusk(-60, camera="foot")).probability == night.probability
    across = scored(before_dusk(25, camera="foot"))  # a third of 75 minutes
    assert across.probability == pytest.approx(day.probability / 3 + night.probability * 2 / 3, rel=0.04)
    assert across.swath().area.sum() == pytest.approx(1200 * 128 + 2400 * 44, rel=0.06)
    assert (across.violations, across.probability <= across.upper_bound) == ([], True)


@pytest.mark.parametrize("mission", [before_dusk(3), before_dusk(1), before_dusk(25, camera="foot")])
def test_live_figures_agree(mission):
    bend = [(X - 1800, Y), (X - 900, Y), (X + 1800, Y + 300)]
    plan = scored(mission, bend[:2]).plan
    figures = LiveScore(MAP, plan, mission).with_leg(np.array(bend[1:]), plan.flights[0])
    whole = scored(mission, bend)
    in_20_m = scored(Mission(camera=mission.camera), bend).probability * 0.02 / whole.length_km
    assert figures.probability == pytest.approx(whole.probability, abs=in_20_m)  # times are good to 2 s


@pytest.mark.parametrize("camera", ["M3T-wide", "foot"])
def test_a_search_in_steps_agrees_and_lands_by_dusk(camera):
    search = Search(MAP, before_dusk(6, camera=camera, drones=1), PERSONS, feedback=SILENT)
    statuses = [search.move(1, (X + east_m, Y + 10)).status for east_m in (600, 1900)]
    score = scored(None, search.paths())
    assert (search.probability, search.persons_found) == (pytest.approx(score.probability), score.persons_found)
    assert statuses == ["flown", "flown" if camera == "foot" else "cut"]
    assert (5.5 < score.duration_min <= 6) == (camera != "foot")


@pytest.mark.parametrize("extension", ["gpkg", "geojson", "shp", "gpx", "csv", "kml"])
@pytest.mark.parametrize("zone", ["Europe/Vaduz", "UTC+1", "UTC"])
def test_the_start_survives_a_file(tmp_path, extension, zone):
    score = scored(before_dusk(3, time_zone=zone))
    with staged([]) as staging:
        save_layer(score.paths(), tmp_path / f"plan.{extension}", staging, feedback=SILENT)
    again = scored(None, tmp_path / f"plan.{extension}")
    assert (again.plan.start, again.plan.start.tzinfo) == (score.plan.start, score.plan.start.tzinfo)
    assert again.probability == pytest.approx(score.probability, rel=0.01)
    assert not again.plan.flights[0].is_log
    if extension == "geojson":
        assert gpd.read_file(tmp_path / "plan.geojson")["take_off"][0] == score.paths()["take_off"][0]


def test_the_start_survives_an_export_for_looking_at(tmp_path):
    score = scored(before_dusk(30))
    for format in ("gpx", "kml"):
        files = export_mission(score, tmp_path / format, format, feedback=SILENT)
        assert scored(None, list(files)).plan.start == score.plan.start


def test_a_start_in_a_field_needs_its_zone_unless_it_is_a_note():
    notes = gpd.GeoDataFrame({"start": ["car park"]}, geometry=[shapely.LineString(LINE)], crs=maps.CRS)
    assert scored(None, notes).plan.start is None
    with pytest.raises(InputError, match="Write a date, a time and an offset"):
        scored(None, scored(before_dusk(3)).paths().assign(start="2027-01-15 23:00"))


def test_the_command_line_gives_the_times(steg, tmp_path, capsys):
    out = str(tmp_path / "plan.gpkg")
    start = ["--start", "2027-01-15 17:20", "--time-zone", "Europe/Vaduz"]
    team = ["--aircraft", "M3E", "--drones", "1", "--planner", "square"]
    assert main(["plan", str(steg), *team, *start, "--out", out, "--verbose"]) == 0
    said = "".join(capsys.readouterr())
    assert "Drone 1 flies from 17:20 to 17:3" in said
    assert said.count("Sunset 16:59, dusk 17:33 (Europe/Vaduz)") == 1
    assert gpd.read_file(out)["take_off"][0] == "at 17:20 on 2027-01-15"
    assert main(["score", str(steg), out, "--json", "--time-zone", "UTC"]) == 0
    figures = json.loads(capsys.readouterr().out)
    assert (figures["dusk"], figures["time_zone"], figures["violations"]) == ("2027-01-15T16:33:00+00:00", "UTC", [])
    assert main(["score", str(steg), out, "--json", "--start", "2027-01-15T17:00Z"]) == 0
    assert json.loads(capsys.readouterr().out)["probability"] == 0


def log_from(folder, first, heading="time(utc)"):
    """Two minutes to the north at 10 m/s."""
    times = [(first + timedelta(seconds=second)).isoformat() for second in range(121)]
    return read_flights([northward(folder, heading, times)], feedback=SILENT)


def test_a_log_counts_by_its_own_times(tmp_path, log):
    seen = {"camera": "M3T-wide", "altitude_m": 80}
    noon = before_dusk(300, **seen)
    by_day = scored(Mission(**seen), log_from(tmp_path, noon.start.astimezone(timezone.utc)))
    across = log_from(tmp_path, (DUSK - timedelta(minutes=1)).astimezone(timezone.utc))
    for mission in (Mission(**seen), noon):
        score = scored(mission, across, log.feedback)
        assert log.warned("no credit for its 1.0 min in the dark")
        assert score.probability / by_day.probability == pytest.approx(0.5, abs=0.04)
        assert score.swath().area.sum() / by_day.swath().area.sum() == pytest.approx(0.5, abs=0.04)
        assert score.violations == []
    undated = read_flights([northward(tmp_path, "time(s)", range(121))], feedback=SILENT)
    assert scored(before_dusk(1, **seen), undated).probability == pytest.approx(score.probability, rel=0.01)
    local = log_from(tmp_path, DUSK.replace(tzinfo=None) - timedelta(minutes=1), "datetime(local)")
    assert scored(noon, local).probability == pytest.approx(score.probability, rel=0.01)


@pytest.mark.parametrize("knows_light", [True, False])
def test_a_stored_history_gives_the_map_that_it_stored(tmp_path, monkeypatch, knows_light):
    """Without the light, the flights are stored as in format version 2: with their dates, and without a start."""
    flown = log_from(tmp_path, (DUSK - timedelta(minutes=1)).astimezone(timezone.utc))
    with monkeypatch.context() as patch:
        if not knows_light:
            patch.setattr(operation, "_with_known_detection", lambda plan, _: without_start(plan))
        after = update_scenario(MAP, flown, Mission(camera="M3T-wide", altitude_m=80), feedback=SILENT)
    save_scenario(after, tmp_path / "after", feedback=SILENT)
    opened = load_scenario(tmp_path / "after", feedback=SILENT)
    assert (opened.history.plans[0].start is not None) == knows_light
    assert coverage_map(opened, feedback=SILENT).cumulative_pos == pytest.approx(after.origin.success, rel=1e-4)


def without_start(plan):
    flights = (replace(each, resource=replace(each.resource, start=None)) for each in plan.flights)
    return replace(plan, flights=tuple(flights))
