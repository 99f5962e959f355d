"""A sortie as GPX or KML, which are for looking at and not for flying."""

from __future__ import annotations

from pathlib import Path

import geopandas as gpd
import numpy as np
import shapely

from ..files.vectors.line_markup import write_gpx_lines, write_kml_lines
from ..geo.projection import WGS84
from .mission_files import MissionFile


def write_gpx(mission: MissionFile, path: Path) -> None:
    """GPX knows only heights above sea level, so without a terrain it gets none."""
    if mission.home_m is None:
        line = shapely.linestrings(mission.waypoints[:, :2])
    else:
        line = shapely.linestrings(mission.waypoints + np.array([0, 0, mission.home_m]))
    write_gpx_lines(gpd.GeoDataFrame([{"name": mission.name, **mission.record}], geometry=[line], crs=WGS84), path)


def write_kml(mission: MissionFile, path: Path) -> None:
    """KML has no height above take-off, so without a terrain the heights stand above the ground."""
    line = shapely.linestrings(mission.waypoints + np.array([0, 0, mission.home_m or 0]))
    altitude_mode = "relativeToGround" if mission.home_m is None else "absolute"
    layer = gpd.GeoDataFrame([{"name": mission.name, **mission.record}], geometry=[line], crs=WGS84)
    write_kml_lines(layer, path, "mission", altitude_mode)
