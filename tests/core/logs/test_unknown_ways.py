"""Ground counts as searched only where it is known that somebody went, and how."""

import json
from pathlib import Path

import numpy as np
import pytest
import shapely

from qsarenv.core import InputError, Mission, score_paths, update_scenario
from qsarenv.core.jobs.named_files import is_log
from qsarenv.core.values.feedback import SILENT
from support import maps
from support.log import Log
from support.log_files import LOGS, M_PER_DEG_EAST, M_PER_DEG_NORTH, layer_of, northward, track, written

AWKWARD = Path(LOGS).with_name("awkward")


def test_a_thin_sector_is_an_outline():
    assert list(layer_of(AWKWARD / "sector-thin.gpx")["kind"]) == ["outline", "outline"]
    with pytest.raises(InputError, match="not searched tracks"):
        update_scenario(maps.uniform(), AWKWARD / "sector-thin.gpx", Mission(camera="foot"), feedback=SILENT)


def test_an_outline_that_is_stamped_with_one_time_is_an_outline(tmp_path):
    strip = [(0, 0), (900, 0), (900, 20), (0, 20), (0, 0)]
    assert layer_of(track(tmp_path, [(7, x, y) for x, y in strip]))["kind"][0] == "outline"


def feed(folder):
    places = [[9.58 + 0.005 * n, 47.11] for n in range(4)]
    shapes = [({"time": f"2025-06-14T13:{n}0:00Z"}, "Point", place) for n, place in enumerate(places)]
    features = [
        {"type": "Feature", "properties": cells, "geometry": {"type": kind, "coordinates": coordinates}}
        for cells, kind, coordinates in [*shapes, ({}, "LineString", places)]
    ]
    return written(folder, json.dumps({"type": "FeatureCollection", "features": features}), "feed.geojson")


@pytest.mark.parametrize("name", ["tracker-10min.gpx", "tracker-10min.kml", "feed.geojson"])
def test_the_line_between_a_trackers_fixes_is_not_searched(tmp_path, name):
    file = feed(tmp_path) if name == "feed.geojson" else AWKWARD / name
    assert is_log(file)
    with pytest.raises(InputError, match="too far apart"):
        layer_of(file)
    log = Log()
    assert list(layer_of(file, LOGS / "same-flight.gpx", feedback=log.feedback)["source"]) == ["same-flight.gpx"]
    assert log.warned("too far apart")


def test_a_receiver_that_logs_at_changing_intervals_keeps_its_legs(tmp_path):
    assert layer_of(AWKWARD / "gpx-auto-interval.gpx")["length_km"][0] == pytest.approx(0.55, abs=0.005)
    times_s = np.cumsum([1, 1, 2, 1, 4, 1, 1, 3, 1, 14] * 5)
    bend = [(t, 400 * np.cos(t / 50), 400 * np.sin(t / 50)) for t in times_s]
    assert layer_of(track(tmp_path, bend))["length_km"][0] == pytest.approx(0.008 * np.ptp(times_s), rel=0.01)


@pytest.mark.parametrize("given", [{"pod": 0.5}, {"aircraft": "M3T"}, {"camera": "M3T-thermal"}, {"aircraft": "ideal"}])
def test_a_walk_is_not_credited_as_a_flight(tmp_path, given):
    walk = northward(tmp_path, "time(s),amsl", [f"{10 * n},1340" for n in range(40)], step_m=12)
    for job in (score_paths, update_scenario):
        with pytest.raises(InputError, match="walking pace"):
            job(maps.uniform(), walk, Mission(**given), feedback=SILENT)
    for known in ({"camera": "foot"}, given | {"altitude_m": 40}):
        assert score_paths(maps.uniform(), walk, Mission(**known), feedback=SILENT).probability > 0


def test_a_track_that_may_be_a_walk_is_not_given_the_usual_aircraft(tmp_path):
    untimed = northward(tmp_path, "amsl", [1345] * 40)
    with pytest.raises(InputError, match="tells a flight from a walk"):
        update_scenario(maps.uniform(), untimed, Mission(pod=0.5), feedback=SILENT)


def test_a_route_beside_a_track_is_not_searched(tmp_path):
    route = '<rte><rtept lat="47.1" lon="9.58"/><rtept lat="47.12" lon="9.58"/></rte><trk>'
    file = written(tmp_path, (LOGS / "same-flight.gpx").read_text().replace("<trk>", route), "both.gpx")
    assert list(layer_of(file)["kind"]) == ["track"]
    assert list(layer_of(file, clean=False)["kind"]) == ["plan", "track"]


@pytest.mark.parametrize(("height_m", "homes_m"), [(0, [0, 200]), (60, [0])], ids=["landed", "in flight"])
def test_heights_count_from_each_take_off_of_a_table(tmp_path, height_m, homes_m):
    cells = [f"{n},{height_m if n == 20 else 60},{47.11 + n // 20 * 200 / M_PER_DEG_NORTH},9.58" for n in range(40)]
    layer = layer_of(northward(tmp_path, "time(s),height_above_takeoff,home_lat,home_lon", cells))
    assert list((layer["home_lat"] - 47.11) * M_PER_DEG_NORTH) == pytest.approx(homes_m, abs=0.1)


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("dronedeploy-utc.log", "2025-06-04T13:20:00Z"),
        ("ardupilot-2015.log", "2025-06-14T13:20:00Z"),
        ("flytrex.csv", "2025-06-14T13:20:00Z"),
        ("srt-avata.srt", ""),
    ],
)
def test_further_dialects_give_the_flight(name, start):
    if name.startswith("ardupilot"):
        pytest.importorskip("pymavlink")
    row = layer_of(AWKWARD / name).fillna({"start_time": ""}).iloc[0]
    assert (row["start_time"], row["height_reference"]) == (start, "take-off")
    assert (row["length_km"], row["flight_min"] * 60, row["height_m"]) == pytest.approx((0.86, 86, 60), rel=2e-3)
    assert shapely.bounds(row.geometry)[:3] == pytest.approx([9.58, 47.11, 9.58 + 400 / M_PER_DEG_EAST], abs=1e-5)


def test_autels_subtitles_are_refused_by_name():
    with pytest.raises(InputError, match="Autel"):
        layer_of(AWKWARD / "autel.ass")
