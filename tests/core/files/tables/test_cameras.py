import pytest

from qsarenv.core import Camera, InputError, read_camera
from qsarenv.core.values.cameras import PRESETS_FILE, as_camera, presets

OURS = Camera(name="Größe 1", kind="colour", width_px=4000, height_px=3000, diagonal_deg=82.5)
HEADING = "name,kind,width_px,height_px,diagonal_deg\n"


@pytest.mark.parametrize("name", presets())
def test_the_presets_file_is_a_table_that_users_can_copy(name):
    assert read_camera(PRESETS_FILE, name) == presets()[name]
    assert presets()[name].source


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (HEADING + "Größe 1,colour,4000,3000,82.5\n", "utf-8-sig"),
        ("Name;Kind;Width_px;Height_px;Diagonal_deg\r\nGröße 1;Color;4000;3000;82,5\r\n", "cp1252"),
        ("Our cameras\n\n" + (HEADING + "Größe 1,colour,4000,3000,82.5\n").replace(",", "\t"), "utf-16"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    (tmp_path / "ours.csv").write_bytes(text.encode(encoding))
    assert read_camera(tmp_path / "ours.csv") == OURS


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("A,colour,4000,,80", "has no height_px"),
        ("A,lidar,4000,3000,80", "kind of camera"),
        ("A,colour,4000,3000,200", "diagonal angle"),
        ("A,colour,4000,3000,80\nB,colour,4000,3000,70", "A, B"),
    ],
)
def test_a_bad_table_names_its_fault(tmp_path, rows, words):
    (tmp_path / "ours.csv").write_text(HEADING + rows)
    with pytest.raises(InputError, match=words):
        read_camera(tmp_path / "ours.csv")


@pytest.mark.parametrize("camera", [OURS, Camera(name="Dogs", kind="foot", sweep_width_m=95), *presets().values()])
def test_a_camera_survives_as_text(camera):
    assert as_camera(str(camera)) == camera
