import pytest
from qgis.core import QgsApplication, QgsFileUtils, QgsProcessingException

from support.algorithms import column, memory_layer, run
from support.photos import write_photo


def test_a_folder_of_photos_is_trimmed_by_time_and_by_area(tmp_path):
    for minute in range(5):
        taken = f"2025:06:14 15:2{minute}:00"
        write_photo(tmp_path / f"{minute}.jpg", (9.58, 47.11 + minute / 1000), DateTimeOriginal=taken)
    area = memory_layer("Polygon?crs=EPSG:4326", "Polygon ((9.5 47, 9.6 47, 9.6 47.1135, 9.5 47.1135, 9.5 47))")
    limits = {"KEEP_FROM": "15:20:30", "KEEP_WITHIN": area, "UTC_OFFSET_H": 2}
    for files in ([tmp_path], tmp_path.glob("*.jpg")):
        layer = run("importflights", {"FILES": [str(file) for file in files]} | limits)["OUTPUT"]
        fields = [column(layer, field)[0] for field in ("kind", "start_time", "times_s", "pitch_deg", "frame_w_px")]
        assert fields == ["photos", "2025-06-14T13:21:00Z", "0 60 120", "-60 -60 -60", 4000]


def test_a_wrong_time_is_blamed_on_its_parameter(working):
    with pytest.raises(QgsProcessingException, match=r"KEEP_UNTIL.*is not a time"):
        run("importflights", working["importflights"] | {"KEEP_UNTIL": "noon"})


def test_the_file_dialog_offers_logs_and_photos_but_no_videos():
    files = QgsApplication.processingRegistry().algorithmById("sarenv:importflights").parameterDefinition("FILES")
    extensions = set(QgsFileUtils.extensionsFromFilter(files.createFileFilter()))
    assert {"gpx", "SRT", "JPG", "ulg"} <= extensions
    assert "MP4" not in extensions
