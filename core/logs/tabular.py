"""Tables are read here: the logs of flight apps and autopilots, Litchi's missions, and any other with positions."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..files.tables.tables import Table, read_table
from ..flight.recorded import AIRBORNE_M, STRAIGHT_DOWN_DEG
from ..geo.arrays import Floats, Ints
from ..values.errors import InputError
from ..values.feedback import Feedback
from .missions import LEVEL_DEG, mission_recording, with_pitch
from .recordings import (
    COLUMNS,
    FIX_3D,
    HEIGHT,
    PITCH,
    UNKNOWN_CLOCK,
    YAW,
    LogClock,
    Recording,
    are_on_earth,
    as_charge,
    leg_lengths_m,
)
from .tabular_columns import Column, columns_for, may_be_read, times_of

_WHOLE_DEGREES_FROM = 5e7  # 5° in ten-millionths, and more metres than any map grid has
_SAME_HOME_M = 50
_LITCHI_ACTIONS = 15
_LITCHI_LEAST_CURVE_M = 0.2
_LITCHI_TILT = 5
_AT_A_PLACE, _INTERPOLATED = 1, 2  # the modes of Litchi's gimbal


@dataclass(frozen=True)
class _LogTable:
    """A log table finds its columns by their meanings.

    `keys` has the table's keys, and words for what else is known of it, by which dialects may be told apart.
    """

    table: Table
    keys: list[str]

    def column(self, meaning: str) -> Column | None:
        """Return the preferred column with this meaning, or None if there is none."""
        return next(iter(columns_for(meaning, self.keys)), None)

    def numbers(self, column: Column | None, strict: bool = False) -> Floats:
        """Return a column's numbers in degrees or metres, or all NaN for no column."""
        if column is None:
            return np.full(len(self.table), np.nan)
        return self.table.numbers(column.key, strict) * (column.scale or 1)

    def positions(self, prefix: str = "", strict: bool = False) -> Floats:
        meanings = (f"{prefix}longitude", f"{prefix}latitude")
        return np.column_stack([self.numbers(self.column(meaning), strict) for meaning in meanings])


def read_tabular(path: Path, feedback: Feedback, clock: LogClock = UNKNOWN_CLOCK) -> list[Recording]:
    """Return a recording for each drone that a file's table names, or one for all its rows."""
    table = read_table(path, _has_positions, "the columns “latitude” and “longitude”", feedback, is_read=may_be_read)
    return table_recordings(table, feedback, clock)


def table_recordings(table: Table, feedback: Feedback, clock: LogClock, facts: Collection[str] = ()) -> list[Recording]:
    """Return the recordings in a table. The words in `facts` count like keys in telling its dialect."""
    table = table.with_decimal_mark_of(columns_for("latitude", table.keys)[0].key)
    log = _LogTable(table, [*table.keys, *facts, *(f"{key}_has_percent_sign" for key in table.in_percent)])
    positions = log.positions(strict=True)
    if _are_whole_degrees(positions):
        log = _LogTable(table, [*log.keys, "whole_degrees"])
        positions /= 1e7
    if log.column("mission") and not log.column("time"):
        return _litchi_missions(log, positions, feedback)

    positions[_rows_without_fix(log, feedback)] = 0
    heights_m, reference = _heights_m(log, feedback)
    times = times_of(table, log.keys, positions, clock, feedback)
    angles_deg = [_angles_deg(log, "pitch", 180, feedback), _angles_deg(log, "yaw", 360, feedback)]
    above_sea_m = _above_sea_m(log) if reference == "ground" else log.numbers(None)
    fixes = np.column_stack([positions, heights_m, times.seconds, *angles_deg, _charges(log), above_sea_m])
    models = table.column(column.key if (column := log.column("model")) else "")
    homes = log.positions("home ")
    take_offs_m = _above_sea_m(log) - heights_m if reference == "take-off" else np.full(len(table), np.nan)
    take_offs_m[~positions.any(axis=1)] = np.nan
    return [
        Recording(
            name=name,
            segments=[fixes[rows]],
            kind="track",
            height_reference=reference,
            home=_home(homes[rows], table.name, feedback),
            home_m=float(np.nanmedian(take_offs_m[rows])) if np.isfinite(take_offs_m[rows]).any() else None,
            is_local_time=times.zone == "local",
            lacks_zone=times.zone == "unknown",
            model=models[rows[len(rows) // 2]],
        )
        for name, own in _rows_by_drone(log).items()
        for rows in np.split(own, _new_take_offs(fixes[own], homes[own]) if reference == "take-off" else [])
    ]


def _new_take_offs(fixes: Floats, homes: Floats) -> list[int]:
    """Return the rows at which the aircraft stands at a new home point, from which its heights then count.

    A home point that moves during a flight, as with a pilot who walks, changes no height.
    """
    placed = np.flatnonzero(are_on_earth(homes))
    if len(placed) < 2:
        return []
    moves = placed[1:][leg_lengths_m(homes[placed]) > _SAME_HOME_M].tolist()
    return [
        row
        for row in moves
        if leg_lengths_m(np.array([homes[row], fixes[row, :HEIGHT]]))[0] <= _SAME_HOME_M
        and abs(fixes[row, HEIGHT]) <= AIRBORNE_M
    ]


def _has_positions(keys: Collection[str]) -> bool:
    return bool(columns_for("latitude", keys) and columns_for("longitude", keys))


def _are_whole_degrees(positions: Floats) -> bool:
    """Return whether most positions are degrees times ten million, as autopilots write them."""
    sizes = np.abs(positions).max(axis=1)
    sizes = sizes[sizes > 0]
    return len(sizes) > 0 and bool(np.mean(sizes > _WHOLE_DEGREES_FROM) >= 0.5)


def _rows_by_drone(log: _LogTable) -> dict[str, Ints]:
    column = log.column("drone")
    rows: dict[str, list[int]] = {}
    for row, name in enumerate(log.table.column(column.key if column else "")):
        rows.setdefault(name, []).append(row)
    return {name: np.array(each) for name, each in rows.items()}


def _rows_without_fix(log: _LogTable, feedback: Feedback) -> Ints:
    """Return the rows whose fix type is too low, and say how many they are. A table with no others is refused."""
    column = log.column("fix")
    rows = np.flatnonzero(log.numbers(column) < FIX_3D)
    if column is None or not len(rows):
        return rows
    if len(rows) == len(log.table):
        raise InputError(
            f"No row of “{log.table.name}” has a fix: “{column.key}” is always below {FIX_3D}. If that column "
            "means something else, rename it."
        )
    feedback.info(f"{log.table.name}: {len(rows):,} rows have no fix, because “{column.key}” is below {FIX_3D}.")
    return rows


def _heights_m(log: _LogTable, feedback: Feedback) -> tuple[Floats, str]:
    """Return the most useful of the table's heights, and what they stand above."""
    for column in columns_for("height", log.keys):
        heights_m = log.numbers(column)
        if np.isfinite(heights_m).any():
            return heights_m, column.reference
        if any(log.table.column(column.key)):
            feedback.warn(
                f"The heights under “{column.key}” in “{log.table.name}” are not plain numbers, and are left out."
            )
    return log.numbers(None), "unknown"


def _above_sea_m(log: _LogTable) -> Floats:
    return log.numbers(next((each for each in columns_for("height", log.keys) if each.reference == "sea level"), None))


def _charges(log: _LogTable) -> Floats:
    """Return the battery's percentages from the first column in which they change. Shares of 1 become percentages."""
    for column in columns_for("charge", log.keys):
        charges = as_charge(log.numbers(column))
        known = charges[np.isfinite(charges)]
        if len(known) and np.ptp(known) and log.keys.count(column.key) == 1:
            return charges * 100 if known.max() <= 1 else charges
    return log.numbers(None)


def _angles_deg(log: _LogTable, meaning: str, largest_deg: float, feedback: Feedback) -> Floats:
    """Return the pitch or the yaw from the first column that holds such angles.

    Autopilots write a number that is too large for an angle that they do not know.
    """
    for column in columns_for(meaning, log.keys):
        angles_deg = log.numbers(column)
        is_angle = np.abs(angles_deg) <= largest_deg
        if is_angle.sum() > np.isfinite(angles_deg).sum() / 2:
            return np.where(is_angle, angles_deg, np.nan)
        if any(log.table.column(column.key)):
            if meaning == "pitch":
                raise InputError(
                    f"“{column.key}” in “{log.table.name}” does not hold plain degrees, so it is not known where the "
                    "camera looked. Write -90 for straight down, or delete the column if it always looked down."
                )
            feedback.warn(f"“{column.key}” in “{log.table.name}” does not hold plain degrees, and is left out.")
    return log.numbers(None)


def _home(homes: Floats, name: str, feedback: Feedback) -> tuple[float, float] | None:
    """Return the first home point that is set, and warn if the last lies elsewhere."""
    homes = homes[are_on_earth(homes)]
    if not len(homes):
        return None
    if (moved_m := leg_lengths_m(homes[[0, -1]])[0]) > _SAME_HOME_M:
        feedback.warn(
            f"The home point in “{name}” moves by {moved_m:,.0f} m, and the first is taken for the take-off point. If "
            "the table holds flights from several places, give each a file of its own."
        )
    return float(homes[0, 0]), float(homes[0, 1])


def _litchi_missions(log: _LogTable, positions: Floats, feedback: Feedback) -> list[Recording]:
    """Return a mission for each drone in a table of Litchi's waypoints."""
    fixes = np.full((len(positions), COLUMNS), np.nan)
    fixes[:, : HEIGHT + 1] = np.column_stack([positions, _heights_m(log, feedback)[0]])
    fixes[:, PITCH], tilts_deg = _litchi_pitches_deg(log.table)
    fixes[:, YAW] = log.table.numbers("heading_deg")
    speeds_mps = log.table.numbers("speed_m_s")
    curves_m = log.numbers(log.column("curve"))
    modes = tuple(pd.unique(np.nan_to_num(log.table.numbers("altitudemode"))))
    reference = {(0,): "take-off", (1,): "ground"}.get(modes, "unknown")
    return [
        replace(_litchi_mission(fixes[rows], tilts_deg[rows], speeds_mps[rows], curves_m[rows], reference), name=name)
        for name, rows in _rows_by_drone(log).items()
    ]


def _litchi_pitches_deg(table: Table) -> tuple[Floats, Floats]:
    """Return the pitch that the gimbal's mode gives each waypoint, and that of its last action that tilts."""
    modes = table.numbers("gimbalmode")
    pitches_deg = np.where(modes == _INTERPOLATED, table.numbers("gimbalpitchangle", strict=True), np.nan)
    tilts_deg = np.full(len(table), np.nan)
    for action in range(1, _LITCHI_ACTIONS + 1):
        is_tilt = table.numbers(f"actiontype{action}") == _LITCHI_TILT
        tilts_deg = np.where(is_tilt, table.numbers(f"actionparam{action}", strict=True), tilts_deg)
    return np.where(modes == _AT_A_PLACE, LEVEL_DEG, pitches_deg), tilts_deg


def _litchi_mission(
    fixes: Floats, tilts_deg: Floats, speeds_mps: Floats, curves_m: Floats, reference: str
) -> Recording:
    """Return one drone's waypoints as a mission.

    A waypoint's speed is that of the leg after it, and 0 leaves it to the app. At the least curve size, it stops.
    """
    stops = len(curves_m) > 2 and bool((curves_m[1:-1] <= _LITCHI_LEAST_CURVE_M).all())
    leaving_deg = pd.Series(np.where(np.isnan(tilts_deg), fixes[:, PITCH], tilts_deg)).ffill()
    arriving_deg = pd.Series(fixes[:, PITCH]).fillna(leaving_deg.shift())
    pointed = with_pitch(fixes, arriving_deg.tolist(), leaving_deg.tolist())
    # The file does not say whether its headings are flown, and they matter only to a camera that is not straight down.
    if not (pointed[:, PITCH] > STRAIGHT_DOWN_DEG).any():
        pointed[:, YAW] = np.nan
    return mission_recording([pointed], reference, fixes[:, HEIGHT].tolist(), speeds_mps[:-1].tolist(), stops)
