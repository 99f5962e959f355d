"""Read the heights that lines bring from a mission file or a log, and set them against the ground."""

from __future__ import annotations

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import shapely

from ..flight.layers.plan_fields import cells_of, numbers_of
from ..flight.layers.recorded_sights import LOWEST_FLOWN_M, above_ground_m, homes_of, logged_rows, without_touchdowns
from ..geo.arrays import Floats, simple_parts
from ..geo.projection import reproject
from ..landscape.landscape import Landscape
from ..values.errors import InputError
from ..values.limits import MAX_HEIGHT_M

_ELEVATIONS_DIFFER_M = 30.0  # by which two sources may disagree on the same ground
_MISSION_FILES = (".plan", ".waypoints", ".txt", ".kmz", ".csv")
_GIVE_ALTITUDE = "give an altitude, at which it then follows the ground"


@dataclass(frozen=True, kw_only=True, eq=False)
class OwnHeights:
    """Own heights are a line's vertices with heights above its `reference`, and any `home` that its file names.

    A line that `is_log` was flown already, with all the take-offs, dips and errors of a real flight. The heights of one
    that `is_mission` are meant to be flown, while those of any other may be the ground's own.
    """

    xyz: Floats
    reference: str
    home: Floats | None
    is_log: bool
    is_mission: bool

    def above_ground(self, landscape: Landscape) -> Floats | None:
        """Return the vertices with their heights above the ground, or None for a line that was drawn on it.

        Heights that cannot be set against the ground are refused, if they are a mission's.
        """
        if not (self.reference in ("ground", "take-off") or (self.reference == "sea level" and landscape.terrain)):
            if not self.is_mission:
                return None
            raise InputError(self._why_unknown(), "altitude_m")
        if not (np.abs(self.xyz[:, 2]) <= MAX_HEIGHT_M).all():
            raise InputError(f"It has a height beyond {MAX_HEIGHT_M:,g} m. Correct it, or {_GIVE_ALTITUDE}.", "paths")
        xyz = without_touchdowns(self.xyz)
        home = xyz[0, :2] if self.home is None or self.reference != "take-off" else self.home
        take_off_m = landscape.take_off_m(home)
        if self.reference != "ground":
            ground_m = take_off_m + landscape.rise_along(np.vstack([home, xyz[:, :2]]))[1:]
            xyz[:, 2] = above_ground_m(xyz[:, 2], self.reference, ground_m, take_off_m)
        if self.reference == "take-off":
            return xyz
        on_the_ground_m = _ELEVATIONS_DIFFER_M if self.reference == "sea level" else LOWEST_FLOWN_M
        return xyz if self.is_mission or np.median(xyz[:, 2]) > on_the_ground_m else None

    def _why_unknown(self) -> str:
        """Return why the heights above the ground are not known, and what to do."""
        if self.reference == "sea level":
            return (
                f"Its heights are above the sea, and the ground's are not known. Give elevation, or {_GIVE_ALTITUDE}."
            )
        if self.reference == "ellipsoid":
            return f"Its heights are above the ellipsoid, which is not the sea's level. So {_GIVE_ALTITUDE}."
        return f"Its heights count from several levels, or from one that is not known. So {_GIVE_ALTITUDE}."


def own_heights_of(layer: gpd.GeoDataFrame, crs: str) -> dict[int, list[OwnHeights]]:
    """Return the lines of each feature that has heights of its own, by its row, in the metric `crs`.

    A recorded altitude stands for heights above the ground or the sea, as in the GPX and KML files of a plan.
    """
    references = cells_of(layer, "height_reference")
    if not any(references):
        return {}
    has_altitude = np.isfinite(numbers_of(layer, "altitude_m"))
    is_logged = logged_rows(layer)
    is_mission = _mission_rows(layer)
    homes = homes_of(layer, crs)

    found: dict[int, list[OwnHeights]] = {}
    lines, rows = simple_parts(layer.geometry.to_numpy())
    flat = reproject(gpd.GeoDataFrame(geometry=lines, crs=layer.crs), crs).geometry
    for line, in_metres, row in zip(lines, flat, rows.tolist(), strict=True):
        reference = references[row]
        keeps_altitude = has_altitude[row] and (reference != "take-off" or is_logged[row])
        has_heights = line.has_z and (is_mission[row] or reference not in (None, "none", "unknown"))
        if has_heights and not keeps_altitude:
            z = shapely.get_coordinates(line, include_z=True)[:, 2]
            own = OwnHeights(
                xyz=np.column_stack([shapely.get_coordinates(in_metres), z]),
                reference=reference,
                home=homes[row] if np.isfinite(homes[row]).all() else None,
                is_log=is_logged[row],
                is_mission=is_mission[row],
            )
            found.setdefault(row, []).append(own)
    return found


def _mission_rows(layer: gpd.GeoDataFrame) -> list[bool]:
    """Return for each feature whether it came from a flight app's mission file, or from a sortie of an export."""
    columns = (cells_of(layer, field) for field in ("kind", "source", "sortie"))
    return [
        kind == "plan" and (sortie is not None or str(source).lower().endswith(_MISSION_FILES))
        for kind, source, sortie in zip(*columns, strict=True)
    ]


def usual_height_m(above_ground: Floats) -> float | None:
    """Return the median of the heights at which a line is in the air, or None if it never is."""
    airborne_m = above_ground[above_ground[:, 2] > LOWEST_FLOWN_M, 2]
    return round(float(np.median(airborne_m)), 1) if len(airborne_m) else None
