import math

import pytest
import shapely

from qsarenv.core import InputError
from qsarenv.core.logs import photos
from support.log import Log
from support.log_files import layer_of
from support.photos import write_photo


def at(second):
    return {"DateTimeOriginal": f"2025:06:14 15:20:{second:02}"}


def frame_of(path):
    row = layer_of(path).iloc[0]
    return row["frame_w_px"], row["frame_h_px"], row["frame_deg"]


def angle_deg(half_side_mm, focal_mm=24):
    return pytest.approx(2 * math.degrees(math.atan(half_side_mm / focal_mm)), abs=0.02)


@pytest.mark.parametrize("extension", [".JPG", ".tif"])
def test_a_folder_is_a_line_of_looks_in_order_of_time(tmp_path, backend, extension):
    write_photo(tmp_path / f"a{extension}", (-58.85, -34.24), GimbalPitchDegree="-90.0", **at(9))
    write_photo(tmp_path / f"b{extension}", (-58.86, -34.23), RelativeAltitude="+42.5", as_elements=True, **at(2))
    layer = layer_of(tmp_path, utc_offset_h=-3)
    row = layer.iloc[0]
    assert shapely.get_coordinates(layer.geometry, include_z=True).ravel() == pytest.approx(
        [-58.86, -34.23, 42.5, -58.85, -34.24, 40], abs=1e-7
    )
    assert (row["kind"], row["height_reference"], row["home_m"]) == ("photos", "take-off", 1298.75)
    assert (row["start_time"], row["times_s"]) == ("2025-06-14T18:20:02Z", "0 7")
    assert (row["pitch_deg"], row["yaw_deg"]) == ("-60 -90", "270 270")


def test_the_real_photos_agree_with_their_own_calibration(shared_data, backend):
    log = Log()
    row = layer_of(shared_data / "photos", feedback=log.feedback).iloc[0]
    assert (row["frame_w_px"], row["frame_h_px"]) == (5472, 3648)
    assert row["frame_deg"] == pytest.approx(2 * math.degrees(math.atan(math.hypot(2736, 1824) / 3657)), abs=0.2)
    assert row.geometry.geoms[0].coords[0] == pytest.approx((120.9517016, 24.68027804, 99.96), abs=1e-7)
    assert (row["pitch_deg"], row["yaw_deg"]) == ("-60 -60", "92.9 269.7")
    assert log.warned("no position: dsm.tif")


@pytest.mark.parametrize(
    ("tags", "frame"),
    [
        ({}, (4000, 3000, angle_deg(21.633))),
        ({"ExifImageWidth": None}, (40, 30, angle_deg(21.633))),
        ({"size": (30, 40)}, (3000, 4000, angle_deg(21.633))),
        ({"orientation": 6}, (3000, 4000, angle_deg(21.633))),
        ({"DigitalZoomRatio": 2.0}, (2000, 1500, angle_deg(21.633, 48))),
        # Cut from a sensor of 4:3, which is 34.61 mm wide on 35 mm film.
        ({"size": (64, 36), "ExifImageHeight": 2250}, (4000, 2250, angle_deg(math.hypot(34.61, 19.47) / 2))),
    ],
)
def test_the_frame_is_the_picture_as_it_was_taken(tmp_path, tags, frame):
    assert frame_of(write_photo(tmp_path / "a.jpg", **tags)) == frame


def test_each_camera_is_a_path_of_its_own(tmp_path):
    thermal = {"size": (40, 32), "ExifImageWidth": 640, "ExifImageHeight": 512, "FocalLengthIn35mmFilm": 40}
    for second in (0, 5):
        write_photo(tmp_path / f"{second}_W.jpg", **at(second))
        write_photo(tmp_path / f"{second}_Z.jpg", FocalLengthIn35mmFilm=162, **at(second))
        write_photo(tmp_path / f"{second}_T.jpg", ImageSource="InfraredCamera", **thermal, **at(second))
    log = Log()
    layer = layer_of(tmp_path, feedback=log.feedback)
    assert list(layer["name"]) == ["M3T InfraredCamera 61°", "M3T 84.1°", "M3T 15.2°"]
    assert list(layer["times_s"]) == ["0 5"] * 3
    assert log.warned("photos of 3 cameras")


def test_photos_that_say_too_little_are_named_and_left_out(tmp_path, backend, capfd):
    write_photo(tmp_path / "good.jpg")
    write_photo(tmp_path / "good copy.jpg")
    write_photo(tmp_path / "indoors.jpg", place=None)
    write_photo(tmp_path / "no fix.jpg", place=(0, 0))
    write_photo(tmp_path / "no gimbal.jpg", GimbalPitchDegree=None, **at(1))
    write_photo(tmp_path / "no height.jpg", RelativeAltitude=None, **at(2))
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "good.jpg").read_bytes()[:50])
    (tmp_path / "._good.jpg").write_bytes(b"\0\5")
    log = Log()
    assert list(layer_of(tmp_path, feedback=log.feedback)["times_s"]) == ["0 0"]
    named = [warning.rpartition(": ")[2] for warning in log.warnings]
    assert named == ["cut.jpg.", "indoors.jpg, no fix.jpg.", "no gimbal.jpg.", "no height.jpg."]
    assert capfd.readouterr() == ("", "")


def test_a_plain_camera_gives_what_it_has_with_warnings(tmp_path, backend):
    lacking = dict.fromkeys(["RelativeAltitude", "AbsoluteAltitude", "GimbalPitchDegree", "FocalLengthIn35mmFilm"])
    photo = write_photo(tmp_path / "a.jpg", OffsetTimeOriginal="+05:30", **lacking)
    log = Log()
    row = layer_of(photo, feedback=log.feedback).iloc[0]
    assert (row["height_m"], row["height_reference"]) == (1341.5, "unknown")
    assert row["start_time"] == "2025-06-14T09:50:00Z"
    assert not {"pitch_deg", "frame_deg", "home_m"} & set(row.index)
    assert all(map(log.warned, ["angles: a.jpg", "take-off: a.jpg", "focal length"]))


def test_two_take_off_points_are_two_paths(tmp_path):
    for second, above_sea_m in enumerate([1340, 1341, 1540, 1541]):
        write_photo(tmp_path / f"{second}.jpg", AbsoluteAltitude=above_sea_m, **at(second))
    assert list(layer_of(tmp_path)["home_m"]) == [1300.5, 1500.5]


def test_single_photos_join_those_of_their_folder_once(tmp_path):
    files = [write_photo(tmp_path / f"{second}.jpg", SubsecTimeOriginal=f"{second}5", **at(0)) for second in range(3)]
    assert list(layer_of(*files[:2])["times_s"]) == ["0 0.1"]
    assert list(layer_of(files[0], tmp_path)["times_s"]) == ["0 0.1 0.2"]


def test_what_holds_no_looks_is_refused(tmp_path, monkeypatch):
    photo = write_photo(tmp_path / "100MEDIA" / "a.jpg", place=None)
    with pytest.raises(InputError, match="no JPEG or TIFF photos, but 100MEDIA"):
        layer_of(tmp_path)
    with pytest.raises(InputError, match=r"no position in the tags of a\.jpg"):
        layer_of(photo)
    write_photo(photo.with_name("b.jpg"))
    monkeypatch.setattr(photos, "MAX_PHOTOS", 1)
    with pytest.raises(InputError, match="2 photos; the limit is 1"):
        layer_of(photo.parent)


def test_photos_lose_no_jump_or_hole_and_a_lone_one_stands_twice(tmp_path):
    files = [write_photo(tmp_path / f"{n}.jpg", (9.58, 47.11 + n / 1e4), **at(n)) for n in range(20)]
    write_photo(tmp_path / "jump.jpg", (9.6, 47.11), **at(20))
    write_photo(tmp_path / "hole.jpg", (9.61, 47.11), DateTimeOriginal="2025:06:14 15:35:00")
    assert [len(line.coords) for line in layer_of(tmp_path).geometry[0].geoms] == [22]
    for lone in (layer_of(files[0]).iloc[0], layer_of(tmp_path, keep_until="0.01").iloc[0]):
        assert shapely.get_coordinates(lone.geometry).ravel() == pytest.approx([9.58, 47.11] * 2, abs=1e-9)
        assert (lone["times_s"], lone["frame_w_px"], lone["frame_deg"]) == ("0 0", 4000, angle_deg(21.633))
