"""Measure time and memory, for the benchmarks."""

from __future__ import annotations

import subprocess
import sys
import time
from collections.abc import Callable

import numpy as np

WATCH_MEMORY = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], capture_output=True, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def seconds(work: Callable[[], object], repeats: int = 7) -> float:
    """Return the median time that the work takes, after a warm-up."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times[1:]))


def peak_mb(arguments: list[str]) -> float:
    """Return a Python process's peak memory. A child starts with its parent's, so a small process stands between."""
    peak = int(subprocess.check_output([sys.executable, "-c", WATCH_MEMORY, sys.executable, *arguments]))
    return peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def row(work: str, taken_s: float, unit: str, unit_s: float, target: float | None) -> None:
    ratio = taken_s / unit_s
    verdict = "| |" if target is None else f"{target:g} {unit} | {'yes' if ratio <= target else 'NO'} |"
    print(f"| {work} | {taken_s:.3g} | {ratio:.3g} {unit} | {verdict}", flush=True)
