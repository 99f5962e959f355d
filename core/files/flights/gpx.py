"""GPX, through GDAL. A route is a plan, and a track a recording."""

from __future__ import annotations

import re
import warnings
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from ...flight.recordings import Recording
from ...flight.waypoints import MissionFile
from ...geo.projection import WGS84
from ...values.errors import InputError
from ...values.product import NAME
from ..vectors.vector import write_with_gdal
from .fields import seconds


def read_gpx(text: str) -> list[Recording]:
    # GDAL looks for the root only in the first kilobyte, and comments may stand before it.
    data = re.sub(r"^(?:\s|<!--.*?-->|<[?!][^>]*>)*", "", text, flags=re.DOTALL).encode()
    recordings = []
    for kind, groups in (("route", ["route_fid"]), ("track", ["track_fid", "track_seg_id"])):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # GDAL's, about values that cleaning counts anyway
                names = pyogrio.read_dataframe(data, layer=f"{kind}s", columns=["name"], read_geometry=False)["name"]
                # Raw, because pyogrio's own reading of dates fails on mixed time zones with some versions of pandas.
                about, _, wkb, values = pyogrio.raw.read(
                    data, layer=f"{kind}_points", columns=[*groups, "ele", "time"], datetime_as_string=True
                )
        except (DataLayerError, DataSourceError, ValueError, OverflowError) as error:
            raise InputError(f"GDAL does not take it for GPX ({error})") from None
        points, places = pd.DataFrame(dict(zip(about["fields"], values, strict=True))), shapely.from_wkb(wkb)
        times_s = seconds(list(points["time"].fillna(""))) if kind == "track" else np.full(len(points), np.nan)
        fixes = np.column_stack([shapely.get_x(places), shapely.get_y(places), points["ele"].astype(float), times_s])
        for owner, rows in points.groupby(groups[0]):
            segments = [fixes[segment.index] for _, segment in rows.groupby(groups[-1])]
            name = name if isinstance(name := names.get(owner), str) else ""
            recordings.append(
                Recording(
                    name=name,
                    segments=segments,
                    kind="track" if kind == "track" else "plan",
                    height_reference="sea level",
                )
            )
    return recordings


def write_gpx(mission: MissionFile, path: Path) -> None:
    """GPX knows only heights above sea level, so without a terrain it gets none."""
    points = (
        mission.waypoints[:, :2] if mission.home_m is None else mission.waypoints + np.array([0, 0, mission.home_m])
    )
    route = gpd.GeoDataFrame({"name": [mission.name]}, geometry=[shapely.linestrings(points)], crs=WGS84)
    write_with_gdal(route, path, layer="routes", driver="GPX", dataset_options={"CREATOR": NAME})
