"""Time the dock from an edit of the team to a new plan on the map, in QGIS's desktop: see `make bench-dock`."""

from __future__ import annotations

import os
import sys
import time
import traceback
from functools import partial
from importlib import import_module
from pathlib import Path
from statistics import median
from typing import Any

from qgis.PyQt.QtCore import QTimer

from qsarenv.core import plan_paths
from qsarenv.core.values.feedback import SILENT
from qsarenv.sarenv_qgis.canvas.project_layers import with_role

sys.path.append("tests")
support: Any = import_module("support.window")


def measure(window: Any, wind_mps: float) -> tuple[float, float]:
    """Return the seconds until the dock has drawn a plan for another wind, and until Python has its first plan."""
    incident = window.incident
    start_s = time.perf_counter()
    incident.change(drones=5, battery_min=30.0, wind_mps=wind_mps, wind_from_deg=270.0)
    while not with_role("plan"):
        support.wait(0.005)
    support.wait(0.005)
    while window.canvas.isDrawing():
        support.wait(0.005)
    in_dock_s = time.perf_counter() - start_s
    window.settle()

    previews_s: list[float] = []
    start_s = time.perf_counter()
    plan = partial(plan_paths, incident.setup.scenario, "optimised", incident.setup.mission, feedback=SILENT)
    plan(preview=lambda _: previews_s.append(time.perf_counter()))
    return in_dock_s, previews_s[0] - start_s


def main() -> None:
    status = 1
    try:
        window = support.Window()
        window.open(Path(os.environ["SCENARIO"]))
        window.settle()
        in_dock_s, first_s = map(median, zip(*(measure(window, wind_mps) for wind_mps in (4.0, 6.0, 5.0)), strict=True))
        line = f"The dock has a new plan after {in_dock_s:.2f} s, {in_dock_s / first_s:.1f} × Python's (target 1.2).\n"
        os.write(1, line.encode())
        status = 0
    except Exception:  # noqa: BLE001 - QGIS would show a dialog that nobody closes
        os.write(2, traceback.format_exc().encode())
    os._exit(status)


QTimer.singleShot(2000, main)
