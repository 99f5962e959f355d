"""Time what people wait for, beside an earlier release in the same run, and print a Markdown table.

Usage: bench_waits.py ANDORRA.osm.pbf ELEVATION EARLIER_CHECKOUT. The work uses public names only, so that both run it.
"""

from __future__ import annotations

import inspect
import json
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

ROUNDS = 3
TARGETS = {
    "Plan optimised for five M3T": 0.5,
    "Its first plan": 0.5,
    "Compare the usual planners for two M3T": 0.4,
    "Animate a plan as a GIF": 0.2,
    "Score 5 × 20 km with ideal, and 100 persons": 0.5,
    "Build Andorra at xlarge, with elevation": 0.7,
}


def measure(osm: str, elevation: str, folder: str) -> list[float]:
    """Return the seconds of each work, after a warm-up, with whichever release is on the path."""
    from qsarenv import core

    build: Any = partial(core.build_scenario, "42.54,1.60", osm=osm, terrain="mountainous", climate="temperate")
    hills = build(size="medium", elevation=elevation)
    level = build(size="medium", model="calibrated")
    wind = {"wind_mps": 5, "wind_from_deg": 270} if "wind_mps" in inspect.signature(core.Mission).parameters else {}
    m3t: Any = partial(core.Mission, aircraft="M3T", camera="M3T-thermal", battery_min=30)
    ideal = core.Mission(aircraft="ideal") if wind else core.Mission()
    pizza, persons = core.plan_paths(level, "pizza", ideal), core.sample_persons(level)
    mown = core.plan_paths(hills, "lawnmower", m3t(drones=2))
    core.plan_paths(hills, "optimised", m3t(drones=1), effort=0.01)
    core.animate(hills, mown, Path(folder, "warm.gif"), seconds=0.2)

    previews_s: list[float] = []
    start_s = time.perf_counter()
    core.plan_paths(hills, "optimised", m3t(drones=5, **wind), preview=lambda _: previews_s.append(time.perf_counter()))
    return [
        time.perf_counter() - start_s,
        previews_s[0] - start_s,
        _seconds(lambda: core.compare_plans(hills, mission=m3t(drones=2))),
        _seconds(lambda: core.animate(hills, mown, Path(folder, "plan.gif"))),
        median(_seconds(lambda: core.score_paths(level, pizza, ideal, persons)) for _ in range(21)),
        _seconds(lambda: core.save_scenario(build(size="xlarge", elevation=elevation), Path(folder, "xlarge"))),
    ]


def _seconds(work: Callable[[], object]) -> float:
    start_s = time.perf_counter()
    work()
    return time.perf_counter() - start_s


def main(osm: str, elevation: str, earlier: str) -> None:
    checkouts = [Path(earlier), Path(__file__).resolve().parents[1]]
    rounds = []
    for _ in range(ROUNDS):
        commands = [[str(each / "scripts" / "in-env"), "python", __file__, osm, elevation] for each in checkouts]
        rounds.append([json.loads(subprocess.check_output(command).splitlines()[-1]) for command in commands])
    print("| Work | Earlier, s | Now, s | Share | Target | Met |\n|---|---|---|---|---|---|")
    for index, (work, target) in enumerate(TARGETS.items()):
        then_s, now_s = (median(each[side][index] for each in rounds) for side in (0, 1))
        verdict = "yes" if now_s <= target * then_s else "NO"
        print(f"| {work} | {then_s:.3g} | {now_s:.3g} | {now_s / then_s:.2f} | {target:g} | {verdict} |")


if __name__ == "__main__":
    if len(sys.argv) == 3:
        warnings.simplefilter("ignore")
        with tempfile.TemporaryDirectory() as scratch:
            print(json.dumps(measure(sys.argv[1], sys.argv[2], scratch)))
    else:
        main(*sys.argv[1:])
