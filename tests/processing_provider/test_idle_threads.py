import subprocess
import sys
from pathlib import Path


def test_a_crs_that_a_background_run_was_the_first_to_use_stays_whole():
    """In a process of its own, in which QGIS has met neither CRS. The central meridian of both is 9° east."""
    command = [sys.executable, "-m", "support.idle_threads"]
    done = subprocess.run(
        command, cwd=Path(__file__).parents[1], capture_output=True, text=True, timeout=300, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.splitlines() == ["EPSG:25832 True 9", "EPSG:32632 True 9"]
