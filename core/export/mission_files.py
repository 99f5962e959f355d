"""Name the mission files of a plan, and gather what each holds."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import cast

import numpy as np

from ..flight.layers.plan_fields import PLAN_FIELDS
from ..flight.layers.plan_to_layer import sortie_layer
from ..flight.plan import Plan
from ..flight.resource import Resource
from ..flight.returning import ReturnHeights
from ..geo.arrays import Floats
from ..geo.projection import WGS84, to_position, transformer
from ..values.typed_text import name_key
from .dji_models import DjiModel
from .fitted_plan import FittedPlan
from .settings import ExportSettings
from .waypoints import FittedSortie

_LONGEST_LABEL = 30


@dataclass(frozen=True, kw_only=True, eq=False)
class MissionFile:
    """A mission file holds one part of a sortie, in the terms that the writers of all formats share.

    Rows of `waypoints` are longitude, latitude and metres above take-off, which is at `home`.
    `home_m` is its height above sea level, if that is known. At `return_m` above take-off, the way home from any
    waypoint clears the ground. A file that does not `take_off` goes on from the one before, and one that does not
    `return_home` ends in a hover until the next. `record` has the sortie's fields of a path layer, for the formats
    that can hold them. An aircraft that `stops` comes to rest at each waypoint. A route that `is_on_foot` lies on
    the ground. `climb_mps` and `descent_mps` are None unless the format holds them.

    In a format that can say so, each turn begins `dampings_m` before its waypoint, and 0 is a stop. `route_s` is the
    time from the first waypoint to the last. Each file starts and ends its own `recording`, so that it can be flown by
    itself; photos are `photo_spacing_m` apart. From the waypoint `looks_ahead_from`, if there is one, the search is
    over and the camera faces the way home.
    """

    name: str
    waypoints: Floats
    home: tuple[float, float]
    home_m: float | None
    return_m: float
    speed_mps: float
    climb_mps: float | None
    descent_mps: float | None
    take_off: bool
    return_home: bool
    dji_model: DjiModel | None
    is_on_foot: bool
    stops: bool
    dampings_m: Floats
    route_s: float
    recording: str
    photo_spacing_m: float
    looks_ahead_from: int | None
    lost_link: str
    record: Mapping[str, object]


def sortie_names(plan: Plan, prefix: str) -> list[str]:
    """Return the stem of each sortie's files, such as "drone-1-sortie-2"."""
    labels = file_labels(list(plan.by_drone))
    pairs = zip(plan.drones, plan.sortie_numbers, strict=True)
    return [f"{prefix}drone-{labels[drone.name]}-sortie-{number}" for drone, number in pairs]


def file_labels(drones: Sequence[str]) -> dict[str, str]:
    """Return for each drone's name what stands for it in files' names. No two get the same, in any letter case.

    Only letters and digits stay, with a hyphen for what is between them, since Windows and DJI Pilot 2 each refuse
    some signs. A name that needs no change gets none. The others are numbered where they would be alike, in an order
    that does not depend on the plan's.
    """
    cleaned = {name: _cleaned(name) for name in drones}
    labels: dict[str, str] = {}
    taken: set[str] = set()
    for name in sorted(drones, key=lambda name: (cleaned[name] != name, name)):
        numbered = (f"{cleaned[name]}-{number}" for number in count(2))
        labels[name] = next(each for each in chain([cleaned[name]], numbered) if name_key(each) not in taken)
        taken.add(name_key(labels[name]))
    return labels


def _cleaned(name: str) -> str:
    """Return the words of a name, joined by hyphens. The marks of scripts that write vowels as marks are kept."""
    signs = unicodedata.normalize("NFC", name)
    words = "".join(sign if sign.isalnum() or unicodedata.category(sign) in ("Mn", "Mc") else " " for sign in signs)
    return "-".join(word for word in words.split() if any(map(str.isalnum, word)))[:_LONGEST_LABEL].rstrip("-") or "x"


def mission_files(
    fitted: FittedPlan, names: Sequence[str], returns: Sequence[ReturnHeights]
) -> list[list[MissionFile]]:
    """Return the files of each sortie. One with heights of its own records no altitude, which would replace them."""
    layer = sortie_layer(fitted.plan)
    records = layer[[name for name in PLAN_FIELDS if name in layer]].to_dict("records")
    files = []
    for name, sortie, home, record in zip(names, fitted.sorties, returns, records, strict=True):
        if sortie.flight.has_own_heights and np.ptp(sortie.flight.z) > 0:
            del record["altitude_m"]
        files.append(_files_of_sortie(name, sortie, home, record, fitted.plan.crs, fitted.settings))
    return files


def _files_of_sortie(
    name: str,
    sortie: FittedSortie,
    home: ReturnHeights,
    record: Mapping[str, object],
    crs: str,
    settings: ExportSettings,
) -> list[MissionFile]:
    """Return a file for each part of the sortie that has this name."""
    flight, drone = sortie.flight, sortie.flight.resource
    launch = to_position(flight.xy[0, 0], flight.xy[0, 1], crs)
    to_degrees = transformer(crs, WGS84).transform
    parts = len(sortie.parts)
    ends = np.cumsum([0, *(len(part) - 1 for part in sortie.parts)])
    last_searched = ends[-1] - sortie.homeward
    return [
        MissionFile(
            name=name if parts == 1 else f"{name}-part-{number:0{len(str(parts))}}",
            waypoints=np.column_stack([*np.round(to_degrees(*part[:, :2].T), 8), part[:, 2].round(2)]),
            home=(round(launch.lon, 8), round(launch.lat, 8)),
            home_m=home.ground_m,
            return_m=home.return_m,
            speed_mps=float(drone.speed_mps),
            climb_mps=rates_mps(drone)[0] if settings.limits.holds_rates else None,
            descent_mps=rates_mps(drone)[1] if settings.limits.holds_rates else None,
            take_off=number == 1,
            return_home=number == parts,
            dji_model=sortie.dji_model,
            is_on_foot=drone.is_on_foot,
            stops=drone.corners == "stop",
            dampings_m=sortie.dampings_m[number - 1],
            route_s=float(flight.time_s[ends[number]] - flight.time_s[ends[number - 1]]),
            recording=settings.recording,
            photo_spacing_m=photo_spacing_m(drone, settings),
            looks_ahead_from=max(int(last_searched - ends[number - 1]), 0) if last_searched < ends[number] else None,
            lost_link=settings.lost_link or drone.lost_link,
            record=record,
        )
        for number, part in enumerate(sortie.parts, start=1)
    ]


def photo_spacing_m(drone: Resource, settings: ExportSettings) -> float:
    """Return the distance between photos that overlap as the settings ask. It is never 0, which would turn them off."""
    spacing_m = drone.footprint_length_m * (1 - settings.photo_overlap)
    return max(round(spacing_m, 1), 0.1)


def rates_mps(aircraft: Resource) -> tuple[float, float]:
    """Return the climb rate and the descent rate by which an aircraft is timed."""
    return cast(float, aircraft.climb_mps), cast(float, aircraft.descent_mps)
