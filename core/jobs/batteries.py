"""This job learns from flight logs how long an aircraft's battery lasts."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np

from ..files.rasters.elevation_sources import ElevationSource, terrain_under
from ..files.tables.aircraft import aircraft_row, write_battery
from ..files.tables.team import looked_up
from ..flight.conditions import Conditions
from ..geo.projection import to_xy, utm_crs
from ..logs.discharges import Discharge, GroundHeight, discharges_of, each_once, what_is_lacking
from ..logs.recordings import UNKNOWN_CLOCK, FlightFile
from ..values.aircraft import Aircraft, as_aircraft, is_ideal
from ..values.checks import check_text
from ..values.errors import InputError, blaming
from ..values.feedback import DEFAULT_FEEDBACK, Feedback
from ..values.lists import first_few
from ..values.parameters.battery import LAUNCH_HEIGHT_M, WIND
from ..values.position import Position
from ..values.wind import check_direction
from .arguments import File, Files, named_path
from .named_files import read_recordings
from .outputs import Staging, staged_outputs

LEAST_PERCENT = 8
"""Flights that use less of a battery between them are too short to fit."""
_WIDEST_RATIO = 1.5  # of two flights' minutes; real ones of one aircraft differ by a tenth or two
_PLAUSIBLE_MIN = (2, 180)
_BEYOND_THE_SHEET = 1.4  # times a preset's minutes, which are 0.8 of its sheet's


@dataclass(frozen=True, kw_only=True)
class BatteryFit:
    """This is what `fit_battery` has learnt.

    Attributes:
        battery_min: The minutes that a battery lasts in a hover at sea level, by all flights together.
        lowest_min: The least that one flight gives.
        highest_min: The most that one flight gives.
        used_percent: How much of a battery the figures rest on. Several flights may use more than 100.
        flights: For each flight, a dictionary with its `source`, `air_min`, `used_percent` and `battery_min`.
        aircraft: The aircraft with these minutes, for `Mission(aircraft=...)`, or None if none was named.

    Example:
        >>> with open("log.csv", "w") as file:
        ...     rows = [f"{s},47.11,9.58,10,{100 - s // 18}" for s in range(600)]
        ...     print("time(s),lat,lon,height_above_takeoff,battery_percent", *rows, sep="\\n", file=file)
        >>> fit_battery("log.csv", aircraft="M3T", launch_height_m=0).aircraft.battery_min
        30.0
    """

    battery_min: float
    lowest_min: float
    highest_min: float
    used_percent: float
    flights: Sequence[dict[str, Any]]
    aircraft: Aircraft | None = None

    @property
    def source(self) -> str:
        """Return where the minutes come from, in words for a table."""
        files = _listed(flight["source"] for flight in self.flights)
        return f"The minutes are fitted to {files}: {self._spread}"

    @property
    def _spread(self) -> str:
        if len(self.flights) == 1:
            return "one flight"
        return f"{len(self.flights):,} flights, from {self.lowest_min:.1f} to {self.highest_min:.1f} min"

    def summary(self) -> dict[str, Any]:
        """Return the figures as plain values. Without an aircraft, the `row` has only the cells that were measured."""
        measured = {"battery_min": self.battery_min, "source": self.source}
        return vars(self) | {
            "aircraft": None if self.aircraft is None else self.aircraft.name,
            "row": measured if self.aircraft is None else aircraft_row(self.aircraft),
        }

    def describe(self) -> list[str]:
        """Return the result in sentences, with a line for each flight."""
        return [
            f"A battery lasts {self.battery_min:.1f} min in a hover at sea level ({self._spread}).",
            *(
                f"{each['source']}: {each['battery_min']:.1f} min, by {each['used_percent']:.0f}% in a flight of "
                f"{each['air_min']:.1f} min."
                for each in self.flights
            ),
            f"In the team table, write {self.battery_min:g} under battery_min.",
        ]

    def save(self, file: File, staging: Staging | None = None) -> None:
        """Write the aircraft's row into a CSV table. If the table exists, its other rows and cells stay."""
        if self.aircraft is None:
            raise InputError("A row needs the aircraft's other figures too. Name the type that flew.", "aircraft")
        with staged_outputs("file", staging=staging) as staged:
            write_battery(self.aircraft, named_path(file), staged)


def fit_battery(
    files: Files,
    *,
    aircraft: str | Aircraft | None = None,
    name: str = "",
    launch_height_m: float | None = None,
    elevation: Files | None = None,
    elevation_unit: str | None = None,
    elevation_crs: str | None = None,
    wind_mps: float | None = None,
    wind_from_deg: float | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> BatteryFit:
    """Learn how long a battery lasts, from the percent that flights used against what they cost.

    The minutes are 100 times the flights' cost, in minutes of a hover at sea level, over the percent that they used.

    Args:
        files: Logs of one type of aircraft that have the battery's percentage.
        aircraft: The type that flew: a preset's name, FILE, FILE|NAME or an `Aircraft`. It gives the other figures.
        name: What the fitted aircraft is called; by default, the same.
        launch_height_m: The launch point's height above sea level, for logs that do not record it.
        elevation: Rasters that give that height instead. Without either it is sea level, which gives fewer minutes.
        elevation_unit: "m" or "ft", for rasters that name no unit.
        elevation_crs: For rasters that name no coordinate system.
        wind_mps: The wind during the flights, which tells their airspeed; by default, still air.
        wind_from_deg: Where it came from, clockwise from true north.
        feedback: Is told what was left out, and what was assumed.

    Returns:
        The minutes, their spread over the flights, and the aircraft, whose row `save(file)` writes.

    Example:
        >>> with open("log.csv", "w") as file:
        ...     rows = [f"{s},47.11,9.58,10,{100 - s // 18}" for s in range(600)]
        ...     print("time(s),lat,lon,height_above_takeoff,battery_percent", *rows, sep="\\n", file=file)
        >>> fit_battery("log.csv", launch_height_m=2000).battery_min
        33.1
    """
    check_text(name or "", "name")
    base = _base_aircraft(aircraft, name, feedback)
    conditions = _conditions(wind_mps, wind_from_deg)
    rasters = ElevationSource.given(elevation, elevation_unit, crs=elevation_crs)
    ground_m = _ground_height(launch_height_m, rasters, feedback)
    with blaming("files"):
        listed = [files] if isinstance(files, str | PathLike) else files
        read = read_recordings([named_path(file) for file in listed], UNKNOWN_CLOCK, feedback)
        discharges = _discharges_in(read, conditions, ground_m, feedback)
        fit = fitted(discharges)
    feedback.progress(1)

    if assumed := [each.source for each in discharges if each.lacks_height]:
        feedback.warn(
            f"The height above the sea is not known for {_listed(assumed)}, so sea level is assumed. That gives about "
            "5% too few minutes for each 1,000 m. Give the launch point's height, or an elevation."
        )
    elif launch_height_m is not None or rasters is not None:
        feedback.info("The height that is given counts only for logs that record none of their own.")
    if base is None:
        return fit
    if base.battery_min and fit.battery_min > _BEYOND_THE_SHEET * base.battery_min:
        feedback.warn(
            f"The logs give {fit.battery_min:g} minutes, far more than the {base.battery_min:g} of the {base.name}. "
            "Check that they are this aircraft's."
        )
    source = f"{fit.source}; the other figures are those of the {base.name}"
    return replace(fit, aircraft=replace(base, battery_min=fit.battery_min, name=name or base.name, source=source))


def fitted(discharges: Sequence[Discharge]) -> BatteryFit:
    """Return the fit over different flights. Those that are too short, or cannot be of one aircraft, are refused."""
    used_percent = sum(each.used_percent for each in discharges)
    if used_percent < LEAST_PERCENT:
        raise InputError(
            f"The logs are too short: a fit needs flights that use at least {LEAST_PERCENT}% of a battery in the air. "
            "Give longer flights, or more of them."
        )
    if len(models := {each.model.casefold(): each.model for each in discharges if each.model}) > 1:
        raise InputError(f"The logs are of several types of aircraft: {_listed(models.values())}. Fit each by itself.")
    lowest, *_, highest = sorted([*discharges, discharges[0]], key=lambda each: each.battery_min)
    for each in (lowest, highest):
        if not _PLAUSIBLE_MIN[0] <= each.battery_min <= _PLAUSIBLE_MIN[1]:
            raise InputError(
                f"By “{each.source}”, a battery would last {each.battery_min:,.1f} minutes, which no multicopter's "
                "does. Check that its column is the percentage left in the aircraft's battery, or leave it out."
            )
    if highest.battery_min > _WIDEST_RATIO * lowest.battery_min:
        raise InputError(
            f"A flight in “{lowest.source}” gives {lowest.battery_min:.1f} minutes, and one in “{highest.source}” "
            f"{highest.battery_min:.1f}. No one figure fits both: the aircraft, the loads or the batteries differ. Fit "
            "each kind by itself."
        )
    return BatteryFit(
        battery_min=round(sum(each.cost_s for each in discharges) / 60 * 100 / used_percent, 1),
        lowest_min=round(lowest.battery_min, 1),
        highest_min=round(highest.battery_min, 1),
        used_percent=used_percent,
        flights=[
            {
                "source": each.source,
                "air_min": round(each.air_s / 60, 1),
                "used_percent": each.used_percent,
                "battery_min": round(each.battery_min, 1),
            }
            for each in discharges
        ],
    )


def _base_aircraft(aircraft: str | Aircraft | None, name: str, feedback: Feedback) -> Aircraft | None:
    """Return the aircraft whose other figures the row has, or None if none is named."""
    if is_ideal(aircraft):
        raise InputError("The paper's drone has no battery. Name the type that flew.", "aircraft")
    if aircraft is None and name:
        raise InputError("A name is given for the row, but no aircraft. Name the type that flew.", "aircraft")
    return None if aircraft is None else as_aircraft(looked_up("aircraft", aircraft, feedback))


def _conditions(wind_mps: float | None, wind_from_deg: float | None) -> Conditions:
    """Return the wind in which the logs were flown. It may be beyond any rating, but needs its direction."""
    for parameter, value in zip(WIND, (wind_mps, wind_from_deg), strict=True):
        parameter.check(value)
    check_direction(wind_mps, wind_from_deg)
    return Conditions(wind_mps=wind_mps or 0.0, wind_from_deg=wind_from_deg or 0.0)


def _ground_height(height_m: float | None, rasters: ElevationSource | None, feedback: Feedback) -> GroundHeight:
    """Return the function that gives a launch point's height, from the one that is given or else from rasters."""
    LAUNCH_HEIGHT_M.check(height_m)
    if rasters is None or rasters.is_declined:
        return lambda _lon, _lat: math.nan if height_m is None else height_m
    if height_m is not None or not rasters.rasters:
        raise InputError("Give either the launch point's height, or files of the elevation.", "elevation")

    def from_rasters(lon: float, lat: float) -> float:
        crs = utm_crs(launch := Position(lon=lon, lat=lat))
        xy = np.array([to_xy(launch, crs)])
        with blaming("elevation"):
            return float(terrain_under([np.vstack([xy, xy + 1])], rasters, crs, (), feedback).heights_along(xy)[0])

    return from_rasters


def _discharges_in(
    files: Sequence[FlightFile], conditions: Conditions, ground_m: GroundHeight, feedback: Feedback
) -> list[Discharge]:
    """Return each flight's discharge once, and say which files give none. Refuse files of which none can."""
    found: list[Discharge] = []
    unused: dict[str, list[str]] = {}
    is_any_fit = False
    for done, file in enumerate(files):
        feedback.progress(0.9 + 0.1 * done / len(files))
        lacks = [what_is_lacking(each) for each in file.recordings]
        fit = [each for each, lack in zip(file.recordings, lacks, strict=True) if lack is None]
        own = [each for recording in fit for each in discharges_of(recording, file.name, conditions, ground_m)]
        if not own:
            cause = "no flight that is long enough" if fit else next(filter(None, lacks), "no track")
            unused.setdefault(cause, []).append(file.name)
        is_any_fit |= bool(fit)
        found += own
    causes = " ".join(f"Found {cause} in {_listed(names)}." for cause, names in unused.items())
    if not is_any_fit:
        raise InputError(
            f"{causes} A fit needs logs with times, heights and a column of the battery's percentage, such as "
            "battery_percent. A voltage does not tell it."
        )
    if unused and found:
        feedback.warn(f"{causes} The fit is of the other logs.")
    once = each_once(found)
    if len(once) < len(found):
        feedback.info(f"Flights that are given again, and count once: {len(found) - len(once):,}.")
    return once


def _listed(names: Iterable[str]) -> str:
    """Return the first few different names, each in quotes."""
    return first_few((f"“{name}”" for name in dict.fromkeys(names)), 3)
