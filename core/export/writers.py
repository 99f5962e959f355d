"""Write mission files into a folder. GPX and KML, which are for looking at, have their writers here."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import geopandas as gpd
import numpy as np
import shapely

from ..files.staging import Staging
from ..files.vectors.line_markup import write_gpx_lines, write_kml_lines
from ..geo.projection import WGS84
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.typed_text import name_key
from .litchi import write_litchi
from .mavlink import write_plan, write_waypoints
from .mission_files import MissionFile
from .settings import ExportSettings
from .wpml import write_djifly, write_wpml


def _write_gpx(mission: MissionFile, path: Path) -> None:
    """Write a sortie as a GPX route. GPX knows only heights above sea level, so without a terrain it gets none."""
    if mission.home_m is None:
        line = shapely.linestrings(mission.waypoints[:, :2])
    else:
        line = shapely.linestrings(mission.waypoints + np.array([0, 0, mission.home_m]))
    write_gpx_lines(gpd.GeoDataFrame([{"name": mission.name, **mission.record}], geometry=[line], crs=WGS84), path)


def _write_kml(mission: MissionFile, path: Path) -> None:
    """Write a sortie as a KML line. KML has no height above take-off, so without a terrain it is above the ground."""
    if mission.is_on_foot:
        line = shapely.linestrings(mission.waypoints[:, :2])
        altitude_mode = "clampToGround"
    else:
        line = shapely.linestrings(mission.waypoints + np.array([0, 0, mission.home_m or 0]))
        altitude_mode = "relativeToGround" if mission.home_m is None else "absolute"
    layer = gpd.GeoDataFrame([{"name": mission.name, **mission.record}], geometry=[line], crs=WGS84)
    write_kml_lines(layer, path, "mission", altitude_mode)


_WRITERS: dict[str, Callable[[MissionFile, Path], None]] = {
    "gpx": _write_gpx,
    "kml": _write_kml,
    "plan": write_plan,
    "waypoints": write_waypoints,
    "litchi": write_litchi,
    "wpml": write_wpml,
    "djifly": write_djifly,
}


def stage_files(
    files: Sequence[MissionFile],
    settings: ExportSettings,
    folder: Path,
    prefix: str,
    staging: Staging,
    feedback: Feedback,
) -> None:
    """Stage the files. Those for aircraft are not mixed with an earlier export's, which `check` has not seen."""
    extension = settings.limits.extension
    targets = [folder / f"{file.name}{extension}" for file in files]
    if stale := _not_replaced(folder.glob(f"{prefix}drone-*{extension}"), targets):
        text = f"The folder holds {len(stale):,} files of an earlier export that this one leaves, such as {stale[0]}."
        if settings.limits.is_for_aircraft:
            raise InputError(f"{text} They could be flown by mistake. Choose another folder, or remove them.")
        feedback.warn(text)

    for file, target in zip(files, targets, strict=True):
        feedback.progress(0)
        _WRITERS[settings.format](file, staging.path_for(target))


def _not_replaced(earlier: Iterable[Path], targets: Sequence[Path]) -> list[str]:
    """Return the names of the earlier files that no target replaces. Windows and macOS ignore the letter case."""
    existing = {name_key(target.name): target for target in targets if target.exists()}
    stale = []
    for file in earlier:
        target = existing.get(name_key(file.name))
        if target is None or not (file.exists() and target.samefile(file)):
            stale.append(file.name)
    return sorted(stale)
