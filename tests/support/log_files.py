"""Made-up logs in the shapes that apps write, and small ones of a test's own.

Unless its name says otherwise, each file in logs/ holds one flight: from 47.11 N 9.58 E, 400 m east, 60 m north and
400 m west at 10 m/s, with a fix a second from 2025-06-14 13:20:00 UTC, at 1,340 m above sea level. Local time is UTC+2.
"""

from pathlib import Path

import numpy as np

from qsarenv.core import read_flights
from qsarenv.core.values.feedback import SILENT

LOGS = Path(__file__).with_name("logs")
M_PER_DEG_NORTH = 111_173
M_PER_DEG_EAST = 75_901


def layer_of(*paths, feedback=SILENT, **options):
    return read_flights(paths, feedback=feedback, **options)


def written(folder, text, name="log.csv"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name


def northward(folder, headings, cells, name="log.csv", step_m=10):
    """A table with a row for each of `cells`, each a step to the north of the one before."""
    rows = "".join(f"{47.11 + n * step_m / M_PER_DEG_NORTH:.8f},9.58,{cell}\n" for n, cell in enumerate(cells))
    return written(folder, f"lat,lon,{headings}\n{rows}", name)


def track(folder, fixes, name="log.csv"):
    """A table of fixes that are seconds, metres east and metres north."""
    rows = "".join(f"{t},{47.11 + y / M_PER_DEG_NORTH:.8f},{9.58 + x / M_PER_DEG_EAST:.8f}\n" for t, x, y in fixes)
    return written(folder, f"time(s),lat,lon\n{rows}", name)


def numbers(text):
    return np.array(text.split(), dtype=float)
