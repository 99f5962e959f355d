"""An assignment comes back as a track or as a POD. One POS counts everyone, once, and only for what was searched."""

from dataclasses import replace
from datetime import timedelta

import pytest
import shapely

from qsarenv.core import (
    InputError,
    Mission,
    Operation,
    assign_teams,
    coverage_map,
    export_mission,
    load_scenario,
    plan_paths,
    rank_segments,
    read_flights,
    sample_persons,
    save_scenario,
    score_paths,
    update_scenario,
)
from qsarenv.core.jobs.coverage import debrief
from qsarenv.core.values.feedback import SILENT
from support import maps
from support.ground import ALPHA, MAP_M2, NOON, REX, drawn, even_map, write_walk

MAP = even_map()
EAST, WEST = shapely.box(0, 0, 900, 900), shapely.box(-900, 0, 0, 900)
POA = 0.5 * 900**2 / MAP_M2
BOTH = drawn(EAST, WEST, drone=["Alpha", "Bravo"], searchers=[4, 2], call_sign=["Ground 1", None], hours=2)
WALK = shapely.LineString([(450, 200), (450, 700)])
# Four searchers side by side see 160 m to each side, with four of that swath's five sweep widths.
OF_THE_WALK = 0.5 * WALK.buffer(160).area / MAP_M2 * (1 - 2.718281828**-0.8)


def success(scenario):
    return Operation.of(scenario).figures()["cumulative_pos"]


def updated(scenario=MAP, paths=None, mission=None, feedback=SILENT, assignments=BOTH, **given):
    return update_scenario(scenario, paths, mission, assignments=assignments, **given, feedback=feedback)


@pytest.mark.parametrize(
    "reported", ["Alpha=60%", " alpha 1 = 0,6 ", "Ground 1=60 %, Bravo=0", ["Alpha=.6"], {"Alpha": 0.6}]
)
def test_a_reported_pod_clears_that_share_of_its_area_and_nothing_else(reported):
    after = updated(reported=reported)
    assert success(after) == pytest.approx(0.6 * POA)
    assert after.probability[45, 75] / after.probability[45, 45] == pytest.approx(0.4)


@pytest.mark.parametrize(
    ("reported", "message"),
    [
        ("Alpha=60", "as 60% or as 0.6"),
        ("Alpha=100%", "below 100%"),
        ("60%", "names no team"),
        ("Charlie=5%", "Name one of: Alpha 1, Bravo 1"),
        ("Alpha=5%; alpha=6%", "reports twice"),
    ],
)
def test_a_bad_report_is_refused(reported, message):
    with pytest.raises(InputError, match=message) as caught:
        updated(reported=reported)
    assert caught.value.parameter == "reported"


def test_a_team_with_two_assignments_says_which_it_reports():
    two = drawn(EAST, shapely.box(-450, 0, 0, 900))
    assert success(updated(assignments=two, reported="Alpha 2=50%")) == pytest.approx(POA / 4)
    with pytest.raises(InputError, match="several assignments"):
        updated(assignments=two, reported="Alpha=50%")


def test_drones_and_teams_count_together_in_every_job():
    line = drawn(shapely.LineString([(-1500, 450), (1500, 450)]), drone="Kite")
    mission = Mission(aircraft="ideal", altitude_m=50, fov_deg=90, pod=0.5)
    of_the_line = 0.5 * 0.5 * line.buffer(50).area[0] / MAP_M2
    expected = pytest.approx(of_the_line + 0.6 * POA * (1 - 0.5 * 100 / 900), rel=1e-3)
    given = {"assignments": BOTH[:1], "reported": "Alpha=60%", "feedback": SILENT}
    score = score_paths(MAP, line, mission, sample_persons(MAP, 20_000), **given)
    assert score.probability == expected
    assert score.persons_found_share == pytest.approx(score.search_area_share, rel=0.12)
    assert (list(score.drones["drone"]), score.length_km) == (["Kite", "Alpha"], 3)
    assert score.probability <= score.upper_bound
    assert score_paths(MAP, score.paths(), feedback=SILENT).probability == expected
    assert success(update_scenario(MAP, line, mission, **given)) == expected
    assert success(update_scenario(MAP, score.paths().assign(state="flown"), **given)) == expected
    assert coverage_map(MAP, line, mission, **given).cumulative_pos == expected
    assert rank_segments(MAP, BOTH[:1], **given)["pod"][0] == pytest.approx(0.6, abs=0.005)


def test_an_area_is_no_route_to_export_or_to_keep_out_of_a_zone(tmp_path):
    paths = plan_paths(MAP, "square", Mission(drones=1, battery_min=6), feedback=SILENT)
    far = drawn(shapely.box(1200, 0, 1700, 500))
    score = score_paths(MAP, paths, assignments=far, no_fly=far.buffer(50)[0], feedback=SILENT)
    assert not score.violations
    for given in (score, score.plan):
        assert [file.name for file in export_mission(given, tmp_path, "gpx")] == ["drone-1-sortie-1.gpx"]


def test_once_anything_has_begun_only_what_is_over_counts(log):
    paths = plan_paths(MAP, "square", Mission(drones=1, sorties=2, battery_min=6), feedback=SILENT)
    first, planned = (success(updated(paths=each, assignments=None)) for each in (paths[:1], paths))
    assert first < planned < success(updated(paths=paths))
    assert success(updated(paths=paths.assign(state=["flown", "tasked"]), feedback=log.feedback)) == pytest.approx(
        first
    )
    assert log.warned("not counted: Drone 1, sortie 2; Alpha's assignment 1; Bravo's assignment 1")
    assert success(updated(paths=paths, reported="Alpha=60%")) == pytest.approx(0.6 * POA)
    assert success(updated(assignments=BOTH.assign(state=["aborted", "done"], reported_pod=[None, 0.2]))) == (
        pytest.approx(0.2 * POA)
    )
    with pytest.raises(InputError, match="is over yet"):
        updated(paths=paths, assignments=BOTH.assign(state="under way"))


@pytest.mark.parametrize("name", ["alpha.gpx", "Ground_1 day 2.gpx", "track.gpx"])
@pytest.mark.parametrize("mission", [None, Mission(team=[{"name": "Kite"}, ALPHA, REX])])
def test_a_track_is_its_teams_and_stands_for_the_assignment(name, mission, tmp_path):
    after = updated(paths=write_walk(tmp_path / name, WALK), mission=mission, reported="Alpha=90%")
    assert success(after) == pytest.approx(OF_THE_WALK, rel=0.01)
    assert list(Operation.of(after).periods[0].plan.by_drone) == ["Alpha"]


@pytest.mark.parametrize("given", [{"assignments": BOTH}, {"mission": Mission(team=[ALPHA]), "assignments": None}])
def test_searchers_who_each_record_a_track_count_once_each(given, tmp_path, log):
    lines = [shapely.affinity.translate(WALK, 150 * at) for at in range(4)]
    walks = [write_walk(tmp_path / f"Alpha {name}.gpx", line) for name, line in zip("abcd", lines, strict=True)]
    # One searcher sees 64 m to each side, with half of that swath as the sweep width.
    of_one = 0.5 * WALK.buffer(64).area / MAP_M2 * (1 - 2.718281828**-0.5)
    after = updated(paths=walks, feedback=log.feedback, **given)
    assert success(after) == pytest.approx(4 * of_one, rel=0.01)
    assert log.warned("each counts for one searcher")
    assert coverage_map(after, feedback=SILENT).cumulative_pos == pytest.approx(success(after))


def test_a_dog_and_its_handler_find_no_more_than_the_dog_alone(tmp_path):
    collar = write_walk(tmp_path / "Rex collar.gpx", shapely.affinity.translate(WALK, 300))
    handler = write_walk(tmp_path / "Rex handler.gpx", WALK)
    dog = {"mission": Mission(team=[REX]), "assignments": None}
    alone, both = (updated(paths=paths, **dog) for paths in ([collar], [collar, handler]))
    assert success(both) / success(alone) == pytest.approx(2 * WALK.buffer(47.5).area / WALK.buffer(95).area, rel=0.01)
    assert coverage_map(both, feedback=SILENT).cumulative_pos == pytest.approx(success(both))


def test_tracks_that_follow_each_other_or_show_one_walk_count_for_the_whole_team(tmp_path):
    later = write_walk(tmp_path / "Alpha b.gpx", shapely.affinity.translate(WALK, 0, -1500), NOON + timedelta(hours=1))
    twice = [write_walk(tmp_path / f"Alpha {name}.gpx", WALK) for name in ("phone", "watch")]
    assert success(updated(paths=[*twice, later])) == pytest.approx(2 * OF_THE_WALK, rel=0.01)


def test_beside_a_log_an_assignment_that_is_only_planned_does_not_count(tmp_path):
    elsewhere = write_walk(tmp_path / "Alpha.gpx", shapely.affinity.translate(WALK, 0, -1500))
    assert success(updated(paths=elsewhere)) == pytest.approx(OF_THE_WALK, rel=0.01)


def test_a_track_imports_as_its_team(tmp_path):
    tracks = read_flights(write_walk(tmp_path / "Ground 1.gpx", WALK), team=[{"name": "Kite"}, ALPHA], feedback=SILENT)
    assert list(tracks["drone"]) == ["Alpha"]
    assert score_paths(MAP, tracks, feedback=SILENT).probability == pytest.approx(OF_THE_WALK, rel=0.01)
    assert debrief(MAP, [("file", tracks)], None, SILENT, BOTH).coverage.cumulative_pos == pytest.approx(
        OF_THE_WALK, rel=0.01
    )


def test_a_track_and_a_report_count_once_in_whichever_period_they_come(tmp_path):
    walk = write_walk(tmp_path / "Alpha.gpx", WALK)
    by_report = updated(reported="Alpha=90%")
    assert success(updated(by_report, walk, reported="Alpha=90%")) == pytest.approx(OF_THE_WALK, rel=0.01)
    with pytest.raises(InputError, match="has counted by its POD"):
        score_paths(by_report, walk, Mission(team=[ALPHA]), feedback=SILENT)
    by_track = updated(paths=walk, mission=Mission(team=[ALPHA]), assignments=None)
    later = updated(by_track, reported="Alpha=90%; Bravo=50%")
    assert success(later) == pytest.approx(OF_THE_WALK + 0.5 * POA, rel=0.01)


def test_a_track_of_another_day_counts_beside_the_report(tmp_path):
    by_report = updated(assignments=BOTH.assign(start=NOON.isoformat()), reported="Alpha=50%")
    walk = write_walk(tmp_path / "Alpha.gpx", WALK, NOON + timedelta(days=1))
    later = updated(by_report, walk, Mission(team=[ALPHA]), assignments=None)
    assert success(later) == pytest.approx(0.5 * POA + 0.5 * OF_THE_WALK, rel=0.01)


def test_the_history_keeps_assignments_and_counts_each_once(steg, tmp_path):
    first = load_scenario(steg, feedback=SILENT)
    holed = BOTH.set_geometry([maps.around_ipp(each) for each in (EAST - shapely.box(99, 99, 500, 500), WEST)])
    after = updated(first, assignments=holed, reported="Alpha=60%")
    save_scenario(after, tmp_path / "after", feedback=SILENT)
    stored = load_scenario(tmp_path / "after", feedback=SILENT)
    assert coverage_map(stored, feedback=SILENT).cumulative_pos == pytest.approx(success(after))
    with pytest.raises(InputError, match="count once"):
        updated(stored, assignments=holed[:1], reported="Alpha=60%")
    reports = {"assignments": holed, "reported": "Alpha=60%; Bravo=30%"}
    assert success(updated(stored, **reports)) == pytest.approx(success(updated(first, **reports)))
    with pytest.raises(InputError, match="is over yet"):
        updated(stored, assignments=holed, reported="Alpha=60%")
    with_clue = {"clue": "47.112, 9.585", "assignments": None}
    in_order = updated(updated(first, **with_clue), assignments=holed, reported="Alpha=60%")
    assert success(updated(stored, **with_clue)) == pytest.approx(success(in_order), rel=1e-3)


def test_a_second_search_of_a_segment_has_the_next_number_and_counts_too():
    after = updated(reported="Alpha=50%")
    again = assign_teams(replace(after), Mission(team=[ALPHA]), 2, segments=BOTH[:1], feedback=SILENT)
    assert list(again["sortie"]) == [2]
    assert success(updated(after, assignments=again, reported="Alpha=50%")) == pytest.approx(0.75 * POA)
