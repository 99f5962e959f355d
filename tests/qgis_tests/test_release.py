"""What a release promises. Lines may be added to released/interface.txt, but none may change or go."""

import subprocess
import sys
from pathlib import Path

from support.interface import interface

ROOT = Path(__file__).parents[2]


def test_the_public_interface_is_the_released_one():
    released, now = set((ROOT / "tests" / "released" / "interface.txt").read_text().splitlines()), set(interface())
    assert released - now == set(), "this would break programs and models"
    assert now - released == set(), "add it to interface.txt if it is to stay for ever"


def test_the_reference_is_up_to_date(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts" / "make_reference.py", tmp_path / "made.md"], check=True)
    assert (tmp_path / "made.md").read_text() == (ROOT / "docs" / "algorithms.md").read_text(), "run: make reference"


def test_the_qt6_check_finds_what_qt6_lacks(tmp_path):
    lines = [
        "import PyQt5",
        "from qgis.PyQt.QtCore import Qt, QVariant",
        "Qt.AlignLeft",
        "QVariant.Int",
        "dialog.exec_()",
        "Qt.AlignmentFlag.AlignLeft",
    ]
    (tmp_path / "old.py").write_text("\n".join(lines))
    done = subprocess.run(
        [sys.executable, ROOT / "scripts" / "check_qt6.py", "old.py"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 1
    assert sorted(line.split(":")[1] for line in done.stderr.splitlines() if line.startswith("old.py")) == [
        "1",
        "3",
        "4",
        "5",
    ]
