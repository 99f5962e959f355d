"""Read zones in OpenAir, the text in which glider pilots get their airspace."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

import numpy as np
import shapely

from ...geo.arrays import Floats
from ...geo.projection import GEOD
from ...values.errors import InputError
from ...values.limits import MAX_ZONE_VERTICES
from .rows import Limit, ZoneRow, arc, disc, limit_cells

SIGNATURE = re.compile(r"^[ \t]*AC[ \t]+\w.*\s(?:.*\s){0,30}?[ \t]*(?:DP|DY|V)[ \t]", re.MULTILINE | re.IGNORECASE)

_MILE_M = 1852
_ANGLE = r"(\d+(?:\.\d+)?(?::\d+(?:\.\d+)?){0,2})\s*"
_POSITION = re.compile(rf"{_ANGLE}([NS])[\s,]*{_ANGLE}([EW])")
_THOUSANDS = re.compile(r"(?<=\d)[.,' ](?=\d{3}(?!\d))")
_HEIGHT = re.compile(r"(\d+(?:\.\d+)?)\s*(FT|F|M(?!SL))?\s*([A-Z]*)")


@dataclass
class _Airspace:
    """An airspace holds the records of one zone, as far as they are read."""

    line: int
    texts: dict[str, str] = field(default_factory=dict)
    points: list[Floats] = field(default_factory=list)
    discs: list[shapely.Polygon] = field(default_factory=list)
    centre: Floats | None = None
    is_clockwise: bool = True


def openair_zones(text: str) -> list[ZoneRow]:
    """Return a row for each zone. A record that draws and cannot be read is refused with its line."""
    zones = [_Airspace(0)]
    vertices = 0
    for number, line in enumerate(text.splitlines(), start=1):
        key, value = [*line.partition("*")[0].strip().split(maxsplit=1), "", ""][:2]
        if (key := key.upper()) == "AC":
            zones.append(_Airspace(number))
        elif key in ("AN", "AL", "AH"):
            zones[-1].texts[key] = value
        elif key in ("TO", "TC"):  # terrain, which is only drawn
            zones.append(_Airspace(0))
        elif key.startswith(("D", "V")):
            try:
                vertices += _draw(zones[-1], key, value.upper())
            except (ValueError, OverflowError) as error:
                raise InputError(f"line {number}, “{line.strip()[:80]}”, cannot be read ({error}). Mend it") from None
        if vertices > MAX_ZONE_VERTICES:
            raise InputError(f"it has more than {MAX_ZONE_VERTICES:,} points. Give the zones of the region only")
    if zones[0].points or zones[0].discs:
        raise InputError("its first zone lacks the record AC. Mend it, or get the file again")
    # A zone with nothing but its class sets how that class is drawn.
    return [_row(zone) for zone in zones if zone.line and (zone.texts or zone.points or zone.discs)]


def _draw(zone: _Airspace, key: str, value: str) -> int:
    """Add a record to a zone's outline, and return how many points that takes."""
    if key == "V":
        variable, _, setting = (each.strip() for each in value.partition("="))
        if variable == "X":
            [zone.centre] = _positions(setting, 1)
        elif variable == "D":
            zone.is_clockwise = setting != "-"
        return 0
    if key == "DP":
        zone.points.append(_positions(value, 1))
        return 1
    if key not in ("DC", "DA", "DB"):
        raise ValueError("only DP, DC, DA and DB draw a zone")
    if zone.centre is None:
        raise ValueError("no “V X=” before it gives the centre")
    if key == "DC":
        zone.discs.append(disc(zone.centre, float(value) * _MILE_M))
        return len(zone.discs[-1].exterior.coords)

    if key == "DA":
        radius_nm, start_deg, end_deg = map(float, value.split(","))
        radii_m = (radius_nm * _MILE_M, radius_nm * _MILE_M)
    else:
        ends = [GEOD.inv(*zone.centre, *end) for end in _positions(value, 2)]
        (start_deg, end_deg), _, radii_m = zip(*ends, strict=True)
    sweep_deg = (end_deg - start_deg) % 360 or 360
    if not zone.is_clockwise:
        sweep_deg = -((start_deg - end_deg) % 360 or 360)
    zone.points.append(arc(zone.centre, radii_m, start_deg, sweep_deg))
    return len(zone.points[-1])


def _positions(text: str, count: int) -> Floats:
    """Return rows of longitude and latitude, of which the text must hold `count` and nothing else."""
    found = _POSITION.findall(text)
    if len(found) != count or _POSITION.sub("", text).strip(" \t,;"):
        raise ValueError("a position is written as 47:06:19.8 N 009:34:14.8 E")
    return np.array([[_degrees(lon, east == "E"), _degrees(lat, north == "N")] for lat, north, lon, east in found])


def _degrees(text: str, is_positive: bool) -> float:
    numbers = [float(each) for each in text.split(":")]
    if max(numbers[1:], default=0) > 60:
        raise ValueError("minutes and seconds go up to 60")
    degrees = sum(number / 60.0**place for place, number in enumerate(numbers))
    return degrees if is_positive else -degrees


def _row(zone: _Airspace) -> ZoneRow:
    name = zone.texts.get("AN") or f"the zone at line {zone.line}"
    points = np.vstack([np.empty((0, 2)), *zone.points])
    if len(points) < 3 and (len(points) or not zone.discs):
        raise InputError(f"“{name}”, at line {zone.line}, has no outline. Mend it, or get the file again")
    shapes = [*zone.discs, *([shapely.Polygon(points)] if len(points) else [])]
    limits = limit_cells(_limit(zone.texts.get("AL", "")), _limit(zone.texts.get("AH", "")))
    return {"name": name, **limits, "geometry": shapely.MultiPolygon(shapes)}


def _limit(text: str) -> Limit:
    """Return the limit that a text such as “FL95”, “2500ft AMSL” or “300 m AGL” states. A bare one is above the sea."""
    text = text.upper().strip()
    if text.startswith("FL"):
        return text[2:], "FL", "STD"
    if match := _HEIGHT.fullmatch(_THOUSANDS.sub("", text)):
        return match[1], match[2] or "FT", match[3] or "AMSL"
    return None, None, None
