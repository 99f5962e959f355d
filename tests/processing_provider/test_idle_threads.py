import subprocess
import sys
import threading
from pathlib import Path

import pytest

from qsarenv.processing_provider.runtime.threads import QgisThread

pytestmark = pytest.mark.slow


def test_a_crs_that_a_background_run_was_the_first_to_use_stays_whole():
    """In a process of its own, in which QGIS has met neither CRS. The central meridian of both is 9° east."""
    command = [sys.executable, "-m", "support.idle_threads"]
    done = subprocess.run(
        command, cwd=Path(__file__).parents[1], capture_output=True, text=True, timeout=300, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.splitlines() == ["EPSG:25832 True 9", "EPSG:32632 True 9"]


def test_the_thread_of_a_run_outlives_the_run():
    """GDAL 3.10 goes on using the PROJ context of every thread that has warped."""
    thread = QgisThread().serve(threading.current_thread)
    assert thread is not threading.current_thread()
    thread.join(0.2)
    assert thread.is_alive()


def test_a_run_can_start_another_and_wait_for_it():
    outer = QgisThread()
    assert outer.serve(lambda: outer.call(QgisThread().serve, lambda: "inner")) == "inner"
