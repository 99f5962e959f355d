"""A mission that is exported again keeps its heights above the ground."""

import json

import geopandas as gpd
import numpy as np
import pytest
import shapely

from qsarenv.core import SAMPLE_ELEVATION, InputError, Mission, export_mission, read_flights
from qsarenv.core.values.feedback import SILENT
from qsarenv.core.values.mission_formats import FORMATS
from support.inspector import ground_of, sorties_in, waypoints_in

GROUND = ground_of(SAMPLE_ELEVATION)
HOME = (9.58, 47.11)
UPHILL = np.array([HOME, (9.582, 47.1115), (9.584, 47.113), (9.585, 47.1145), HOME])
ABOVE_GROUND_M = np.array([70, 90, 60, 100, 70])
FRAMES = {"sea level": 0, "take-off": 3, "ground": 10}


def export(paths, folder, format="plan", elevation=SAMPLE_ELEVATION, **settings):
    mission = Mission(**settings)
    return export_mission(
        paths, folder, format, mission, hazards="none", elevation=elevation, level_ground=True, feedback=SILENT
    )


def mission_file(file, frame, points, heights_m, home=HOME, lands=False):
    items = [(16, lat, lon, float(z)) for (lon, lat), z in zip(points.tolist(), heights_m, strict=True)]
    items += [(21, *points[-1, ::-1].tolist(), 0)] * lands
    entries = [
        {"type": "SimpleItem", "command": command, "frame": FRAMES[frame], "params": [0, 0, 0, 0, *place]}
        for command, *place in items
    ]
    mission = {"items": entries, "plannedHomePosition": [*home[::-1], 0]}
    file.write_text(json.dumps({"fileType": "Plan", "mission": mission}))
    return file


def heights_in(frame, points, home=HOME):
    base_m = {"sea level": 0, "take-off": GROUND([home])[0], "ground": GROUND(points)}[frame]
    return GROUND(points) + ABOVE_GROUND_M[: len(points)] - base_m


def above_ground_m(file, points):
    """At the file's waypoints that are nearest to these points."""
    waypoints = waypoints_in(file)
    nearest = [np.hypot(*(waypoints[:, :2] - point).T).argmin() for point in points]
    assert waypoints[nearest, :2] == pytest.approx(points, abs=1e-7)
    return waypoints[nearest, 2] + GROUND(waypoints[:1, :2]) - GROUND(points)


@pytest.mark.parametrize("format", FORMATS)
def test_our_own_file_that_follows_the_ground_goes_on_doing_so(format, tmp_path):
    assert np.ptp(GROUND(UPHILL)) > 100
    line = gpd.GeoDataFrame({"altitude_m": [65]}, geometry=[shapely.LineString(UPHILL)], crs=4326)
    export(export(line, tmp_path / "first", format), tmp_path / "again")
    (sortie,) = sorties_in(tmp_path / "again", SAMPLE_ELEVATION)
    assert sortie.above_ground_m == pytest.approx(65, abs=5)


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("by_way_of", [None, "gpx", "kml", "wpml"])
def test_each_waypoint_keeps_its_height_in_every_frame(frame, by_way_of, tmp_path):
    paths = mission_file(tmp_path / "theirs.plan", frame, UPHILL, heights_in(frame, UPHILL), lands=True)
    if by_way_of:
        paths = export(paths, tmp_path / "between", by_way_of, ceiling_m=150)
    (file,) = export(paths, tmp_path / "out", ceiling_m=150)
    assert above_ground_m(file, UPHILL) == pytest.approx(ABOVE_GROUND_M, abs=0.1)
    assert sorties_in(tmp_path / "out", SAMPLE_ELEVATION)[0].above_ground_m.min() > 30


@pytest.mark.parametrize("launch", [None, (47.1105, 9.579)])
def test_heights_above_a_home_elsewhere_are_kept_from_any_launch_point(launch, tmp_path):
    points = UPHILL[1:4]
    paths = mission_file(tmp_path / "theirs.plan", "take-off", points, heights_in("take-off", points))
    (file,) = export(paths, tmp_path / "out", launch=launch, ceiling_m=150)
    assert waypoints_in(file)[0, :2] == pytest.approx(HOME if launch is None else launch[::-1])
    assert above_ground_m(file, points) == pytest.approx(ABOVE_GROUND_M[:3], abs=0.1)


def test_a_level_mission_that_meets_the_slope_is_refused_until_an_altitude_is_given(tmp_path):
    paths = mission_file(tmp_path / "theirs.plan", "take-off", UPHILL, [60] * 5)
    with pytest.raises(InputError, match=r"runs \d+ m under the ground.*give an altitude"):
        export(paths, tmp_path / "out")
    export(paths, tmp_path / "out", altitude_m=60)
    assert sorties_in(tmp_path / "out", SAMPLE_ELEVATION)[0].above_ground_m == pytest.approx(60, abs=5)


def test_heights_that_cannot_be_set_against_the_ground_are_not_guessed(tmp_path):
    paths = mission_file(tmp_path / "theirs.plan", "sea level", UPHILL, heights_in("sea level", UPHILL))
    with pytest.raises(InputError, match="above the sea, and the ground's are not known"):
        export(paths, tmp_path / "out", elevation=None)
    with pytest.raises(InputError, match="above the ellipsoid"):
        export(read_flights(paths, feedback=SILENT).assign(height_reference="ellipsoid"), tmp_path / "out")


def test_a_take_off_may_have_another_frame_but_the_waypoints_may_not(tmp_path):
    paths = mission_file(tmp_path / "theirs.plan", "ground", UPHILL, [65] * 5)
    document = json.loads(paths.read_text())
    first = document["mission"]["items"][0]
    first["frame"] = FRAMES["take-off"]
    paths.write_text(json.dumps(document))
    with pytest.raises(InputError, match="count from several levels"):
        export(paths, tmp_path / "out")

    first["command"] = 22
    paths.write_text(json.dumps(document))
    export(paths, tmp_path / "out")
    assert sorties_in(tmp_path / "out", SAMPLE_ELEVATION)[0].above_ground_m == pytest.approx(65, abs=5)


def test_a_route_whose_heights_are_another_sources_ground_is_flown_at_the_altitude(tmp_path):
    points = "".join(
        f'<rtept lon="{lon}" lat="{lat}"><ele>{ground_m + 12}</ele></rtept>'
        for (lon, lat), ground_m in zip(UPHILL, GROUND(UPHILL), strict=True)
    )
    (tmp_path / "walk.gpx").write_text(f"<gpx><rte>{points}</rte></gpx>")
    export(tmp_path / "walk.gpx", tmp_path / "out")
    assert sorties_in(tmp_path / "out", SAMPLE_ELEVATION)[0].above_ground_m == pytest.approx(80, abs=5)


def test_a_log_is_flown_again_at_its_usual_height_above_the_ground(tmp_path):
    points = np.linspace(HOME, UPHILL[3], 60)
    heights_m = GROUND(points) - GROUND([HOME]) + 50
    heights_m[0] = 0
    rows = [f"{5 * at},{lat},{lon},{z}" for at, (lon, lat, z) in enumerate(np.column_stack([points, heights_m]))]
    (tmp_path / "log.csv").write_text("\n".join(["time,latitude,longitude,height_above_takeoff(m)", *rows]))
    export(tmp_path / "log.csv", tmp_path / "out")
    assert sorties_in(tmp_path / "out", SAMPLE_ELEVATION)[0].above_ground_m == pytest.approx(50, abs=5)
