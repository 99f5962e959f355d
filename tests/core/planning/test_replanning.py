"""Planning what is left of a search, judged by the layers alone and by the rules of safe flight."""

from dataclasses import replace
from datetime import timedelta
from itertools import combinations

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from shapely.ops import substring

from qsarenv.core import (
    InputError,
    Mission,
    export_mission,
    mark_sorties,
    plan_paths,
    read_flights,
    replan_paths,
    score_paths,
    update_scenario,
)
from qsarenv.core.geo.projection import to_position
from qsarenv.core.values.feedback import SILENT
from support.sorties import MAP, START, TEAM, line_of, small_plan, write_log

IPP = shapely.Point(MAP.ipp_xy)
AREA = shapely.box(IPP.x + 300, IPP.y - 600, IPP.x + 600, IPP.y - 300)


@pytest.fixture(scope="module")
def paths():
    return small_plan()


def again(paths, mission=None, scenario=MAP, **keywords):
    return replan_paths(scenario, paths, mission, **{"now": 5, "effort": 0.05, "feedback": SILENT} | keywords)


def new_in(paths):
    return paths[(paths["state"] == "planned") & (paths.length > 0)]


def pos(scenario, paths):
    return score_paths(scenario, paths, feedback=SILENT).probability


def share_seen(area, lines, swath_m=70):
    return shapely.union_all([line.buffer(swath_m / 2) for line in lines]).intersection(area).area / area.area


def states_at(paths, minute, rng):
    """What has become of each sortie by then. One in three of those in the air is aborted where it was a while ago."""
    states = {}
    for row in paths[(paths["start_min"] < minute) & (paths.length > 0)].itertuples():
        share = (minute - row.start_min) / row.flight_min
        if row.state in ("planned", "under way"):
            states[f"{row.drone}/{row.sortie}"] = "flown" if share >= 1 else rng.choice(["under way", "tasked"])
            if 0.4 < share < 1 and rng.random() < 1 / 3:
                states[f"{row.drone}/{row.sortie}"] = float(share / 3)
    return states


def assert_safe(before, after, minute, batteries):
    """The rules, and by the layer alone: what is kept, the batteries, the times, and the distance between routes."""
    assert not score_paths(MAP, after, feedback=SILENT).violations
    for row in before[before["state"] != "planned"].itertuples():
        [kept] = after[(after["drone"] == row.drone) & (after["sortie"] == row.sortie)].itertuples()
        assert kept.geometry.equals_exact(row.geometry, 1e-6)
        assert kept.start_min == pytest.approx(row.start_min)
    assert (new_in(after)["start_min"] >= minute).all()
    for _, own in after[after.length > 0].groupby("drone"):
        assert len(own) <= batteries
        assert ((own["start_min"] - (own["start_min"] + own["flight_min"]).shift()).dropna() > 5 - 1e-3).all()

    flying = after[after["state"].isin(["planned", "under way"]) & (after.length > 0)]
    for one, other in combinations(flying.itertuples(), 2):
        if one.drone == other.drone:
            continue
        pad = shapely.Point(one.geometry.coords[0])
        if pad.distance(shapely.Point(other.geometry.coords[0])) > 1:
            assert one.geometry.distance(other.geometry) >= 30
            continue
        assert not one.geometry.difference(pad.buffer(100)).dwithin(other.geometry, 30)
        assert not other.geometry.difference(pad.buffer(100)).dwithin(one.geometry, 30)
        events = [[each.start_min, each.start_min + each.flight_min] for each in (one, other)]
        assert np.abs(np.subtract.outer(*events)).min() >= 0.5 - 1e-3


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_any_turn_of_events_leaves_a_safe_plan(seed):
    rng = np.random.default_rng(seed)
    team = [{"name": name, "aircraft": "M30T", "batteries": 3} for name in ("A", "B", "C")[: rng.integers(2, 4)]]
    if seed % 3 == 1:
        team[0]["launch"] = to_position(IPP.x - 250, IPP.y + 150, MAP.crs)
    paths = small_plan(["lawnmower", "square", "greedy", "optimised", "contour", "spiral"][seed], team=team)
    minute, failed = 0.0, []
    for _ in range(2):
        minute += rng.uniform(4, 12)
        marked = mark_sorties(paths, states_at(paths, minute, rng))
        wind = Mission(wind_mps=rng.uniform(0, 8), wind_from_deg=rng.uniform(0, 360))
        area = shapely.Point(MAP.ipp_xy + rng.uniform(-400, 400, 2)).buffer(150) if rng.random() < 0.4 else None
        fails = ["B"] if not failed and area is None and rng.random() < 0.4 else []
        failed += fails
        paths = again(marked, wind, now=minute, failed=fails, area=area)

        assert_safe(marked, paths, minute, batteries=3)
        assert new_in(paths)["wind_mps"].tolist() == pytest.approx([wind.wind_mps] * len(new_in(paths)))
        assert not score_paths(MAP, paths, wind, feedback=SILENT).violations
        assert len(new_in(paths))
        assert not set(new_in(paths)["drone"]) & set(failed)


@pytest.mark.parametrize("planner", ["lawnmower", "greedy", "optimised"])
def test_what_was_seen_is_not_flown_again(planner):
    paths = small_plan(planner, team=[TEAM[0]], pod=1)
    after = again(paths, states="Hawk/1=60%")
    flown = substring(line_of(paths, "Hawk", 1), 0, 0.6, normalized=True)
    [new] = new_in(after).geometry
    assert new.intersection(flown.buffer(15)).length < 0.3 * flown.length


def test_a_clue_draws_the_new_sorties(paths):
    y, x = np.mgrid[-40:41, -40:41]
    moved = replace(MAP, probability=0.9 * (peak := np.exp(-((x - 18) ** 2 + y**2) / 30)) / peak.sum())
    marked = mark_sorties(paths, "Hawk/1=flown; Kite/1=flown")
    assert pos(moved, again(marked, scenario=moved)) > 3 * pos(moved, marked)


def test_the_plan_remembers_the_wind_a_failure_and_spare_batteries(paths):
    first = again(paths, Mission(wind="6 m/s from W"), batteries=3, states="Hawk/1=40%; Kite/1=40%", failed="kite")
    second = again(first, Mission(team=[{"name": "Hawk"}, TEAM[1], {"name": "Owl", "battery_min": 10}]))
    assert new_in(second)[["drone", "wind_mps"]].to_numpy().tolist() == [["Hawk", 6], ["Hawk", 6], ["Owl", 6]]


def test_batteries_that_the_first_plan_did_not_need_are_still_there():
    paths = plan_paths(MAP, "lawnmower", Mission(drones=1, sorties=3, battery_min=10), within=AREA, feedback=SILENT)
    assert len(paths) == 1
    assert len(new_in(again(paths, states="1/1=flown", anywhere=True))) == 2


def test_tasked_sorties_are_under_way_by_the_clock_or_withdrawn(paths, log):
    tasked = mark_sorties(paths, {f"{row.drone}/{row.sortie}": "tasked" for row in paths.itertuples()})
    after = again(tasked, now="10:06", feedback=log.feedback)
    assert after["state"].tolist() == ["under way", "planned"] * 2
    assert any("Withdrawn: Hawk/2, Kite/2" in text for text in log.warnings)


def test_a_sortie_that_is_overdue_is_told(paths, log):
    again(paths, states="Hawk/1=under way", planner="square", feedback=log.feedback)
    assert not log.warned("past the landing time")
    after = again(paths, states="Hawk/1=under way", now=20, planner="square", feedback=log.feedback)
    assert log.warned("past the landing time, so taken to land now: Hawk/1")
    assert after["start_min"][1] >= 25


def test_the_pilots_are_told_only_of_what_is_still_to_fly(tmp_path, log):
    paths = small_plan(team=[TEAM[0], {"name": "Owl", "aircraft": "Mini 4 Pro"}], wind="3 m/s from W")
    after = again(paths, Mission(wind="5 m/s from N"), states="Hawk/1=flown; Owl/1=flown", now=15)
    ground = {"scenario": MAP, "level_ground": True, "hazards": "none", "feedback": log.feedback}
    notes = export_mission(after, tmp_path, "wpml", **ground).notes.read_text()
    assert "5 m/s (18 km/h)" in notes
    assert "3 m/s (11 km/h)" not in notes
    assert not log.warned("Owl gets no files")
    with pytest.raises(InputError, match="M30T"):
        export_mission(after, tmp_path, "djifly", **ground)


def test_a_wind_that_a_sortie_in_the_air_cannot_bear_is_told(paths, log):
    again(paths, Mission(wind="calm"), states="Hawk/1=under way", feedback=log.feedback)
    assert not log.warned("Tell the pilot")
    again(paths, Mission(wind="11 m/s from W"), states="Hawk/1=under way", feedback=log.feedback)
    assert log.warned("Hawk, sortie 1 is in the air, and a wind of 11 m/s")


def test_ground_that_a_team_has_reported_is_left_alone(paths):
    cells = {"drone": "Alpha", "sortie": 1, "kind": "assignment", "team_kind": "foot", "hours": 2}
    west = shapely.box(IPP.x - 900, IPP.y - 900, IPP.x, IPP.y + 900)
    given = {"failed": "Kite", "assignments": gpd.GeoDataFrame([cells], geometry=[west], crs=MAP.crs)}
    before, after = (new_in(again(paths, **given, reported=pod)) for pod in (None, "Alpha=99%"))
    assert after.intersection(west).length.sum() < 0.2 * before.intersection(west).length.sum()


def test_a_plan_on_an_updated_map_has_the_last_wind_unless_one_is_given(tmp_path, log):
    windy = small_plan(wind="6 m/s from W")
    logs = read_flights(
        write_log(tmp_path / "a.csv", windy.geometry[0]), plan=windy, level_ground=True, feedback=SILENT
    )
    for flown in (windy, logs):
        updated = update_scenario(MAP, flown, feedback=SILENT)
        for given, wind_mps in [({}, 6), ({"wind": "calm"}, 0), ({"aircraft": "ideal"}, 0)]:
            mission = Mission(drones=1, budget_m=2000, **given)
            planned = plan_paths(updated, "square", mission, feedback=log.feedback)
            assert list(planned.get("wind_mps", [0])) == [wind_mps]
    assert log.warned("the last search's counts: a wind of 6 m/s")


@pytest.mark.parametrize("first", ["flown", "under way"])
def test_only_the_new_sorties_are_exported_also_with_other_limits_and_launch_points(paths, tmp_path, first):
    changed = Mission(launch=to_position(IPP.x - 900, IPP.y, MAP.crs), max_height_m=100, wind="4 m/s from N")
    after = again(paths, changed, states={"Hawk/1": first, "Kite/1": 0.3})
    files = export_mission(
        after, tmp_path, scenario=MAP, format="wpml", level_ground=True, hazards="none", feedback=SILENT
    )
    assert [file.name for file in files] == ["drone-Hawk-sortie-2.kmz", "drone-Kite-sortie-2.kmz"]


def test_a_colour_camera_gets_no_sortie_after_dusk():
    evening = START.replace(hour=21, minute=35)  # dusk is at 22:03
    paths = small_plan(team=[TEAM[0], TEAM[1] | {"camera": "M3T-wide"}], start=evening)
    after = again(paths, now=40, states="Hawk/1=flown; Kite/1=flown")
    assert new_in(after)["drone"].tolist() == ["Hawk"]


def test_new_sorties_keep_out_of_new_and_of_recorded_zones(paths):
    zone = shapely.Point(IPP.x + 300, IPP.y).buffer(100)
    after = again(again(paths, states="Hawk/1=40%; Kite/1=40%", no_fly=zone), now=20)
    assert new_in(after).distance(zone).min() >= 20


def test_an_area_is_searched_first_and_until_it_is_flown(paths):
    first = again(paths, states="Hawk/1=flown; Kite/1=flown", area=AREA, area_drones="Kite")
    assert first["search_area"].notna().tolist() == [False, False, False, True]
    assert share_seen(AREA, [line_of(first, "Kite", 2)]) > 0.9

    second = again(first, Mission(sorties=3), states="Kite/2=50%")
    flown = substring(line_of(first, "Kite", 2), 0, 0.5, normalized=True)
    assert share_seen(AREA, [flown]) < 0.7
    assert share_seen(AREA, [flown, *new_in(second).dropna(subset="search_area").geometry]) > 0.9
    assert new_in(again(second, keep_areas=False))["search_area"].isna().all()
    assert new_in(again(first, batteries=3, states="Kite/2=flown"))["search_area"].isna().all()


def test_what_a_battery_did_not_cover_of_an_area_waits_for_the_next(paths):
    large = IPP.buffer(400)
    first = again(paths, batteries=1, failed="Kite", area=large)
    assert share_seen(large, first.geometry) < 0.6
    second = again(first, batteries=2, states="Hawk/1=flown")
    assert new_in(second)["search_area"].notna().tolist() == [True]
    assert share_seen(large, second.geometry) > share_seen(large, first.geometry) + 0.15


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"failed": "Owl"}, "no drone “Owl”. Give one of: Hawk, Kite"),
        ({"now": -3}, "from 0 to 4,320 minutes"),
        ({"now": "nan"}, "from 0 to 4,320 minutes"),
        ({"now": START + timedelta(days=4)}, "over 72 hours"),
        ({"area": shapely.Point(IPP.x + 9000, IPP.y).buffer(99)}, "none of the map's probability"),
        ({"area": AREA, "failed": ["Hawk", "Kite"]}, "No drone has a battery left"),
        ({"mission": Mission(wind="17 m/s from W")}, "rated for"),
    ],
)
def test_what_cannot_be_planned_is_refused(paths, keywords, message):
    with pytest.raises(InputError, match=message):
        again(paths, **keywords)


def test_a_log_uses_its_battery_and_counts_in_place_of_its_sortie(paths, tmp_path):
    file = write_log(tmp_path / "a.csv", line_of(paths, "Kite", 1), 0.4)
    after = again(paths, logs=read_flights(file, level_ground=True, feedback=SILENT))
    assert after["state"].tolist() == ["planned", "planned", "aborted", "planned"]


def test_a_sortie_counts_once_as_a_line_as_a_log_and_in_a_later_update(paths, tmp_path):
    def update(scenario, *layers):
        return update_scenario(scenario, pd.concat([each.to_crs(4326) for each in layers]), feedback=SILENT)

    line = mark_sorties(paths.iloc[:1], "Hawk/1=flown")
    file = write_log(tmp_path / "a.csv", line.geometry.item())
    log = read_flights(file, plan=paths, level_ground=True, feedback=SILENT)
    assert pos(MAP, pd.concat([line.to_crs(4326), log])) == pytest.approx(pos(MAP, log), rel=1e-6)
    assert update(MAP, line, log).total == pytest.approx(update(MAP, log).total)
    for first, second in [(line, log), (log, line), (line, line)]:
        with pytest.raises(InputError, match="earlier search"):
            update(update(MAP, first), second)

    both = mark_sorties(paths.iloc[:2], "Hawk/1=flown; Hawk/2=flown")
    assert update(update(MAP, line), both).total == pytest.approx(update(MAP, both).total)
    next_day = line.assign(start=(START + timedelta(days=1)).isoformat())
    assert update(update(MAP, line), next_day).total < update(MAP, line).total
