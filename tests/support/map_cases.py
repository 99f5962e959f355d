"""One table of maps to build, which every front end must build alike or refuse alike.

A case gives options by Python's names. The data is a file unless `osm` is None, and an elevation is "plain", "hills",
"download" or "none". The download's ground is the hills.
"""

from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
import pytest

from qsarenv.core import build_scenario
from qsarenv.core.values.feedback import SILENT

from .maps import X, Y
from .osm import OsmFile, square
from .overpass import FakeOverpass, elements_of_xml
from .rasters import write_raster
from .tile_server import Tiles

IPP = "47.11, 9.58"
FLAT, MOUNTAINOUS = "hiker, temperate, flat", "hiker, temperate, mountainous"
FROM_OSM, WORLDCOVER = "the land cover in OpenStreetMap", "ESA WorldCover"
TEMPERATE = {"climate": "temperate"}
DOWNLOADED = TEMPERATE | {"osm": None, "size": "small"}


@dataclass(frozen=True)
class MapCase:
    """It gives a map of this profile, radius, elevation and cover, or a refusal with these words."""

    options: dict = field(default_factory=dict)
    gives: tuple = ()
    refusal: str = ""
    tiles_fail: bool = False


# The file reaches 4 km: past the large ring of flat country, and only past the medium one of mountains.
CASES = {
    "nothing but the IPP": MapCase({}, refusal="depend on the climate. Give temperate or dry"),
    "a child without a climate": MapCase({"subject": "child"}, refusal="a child depend on the climate"),
    "no elevation and no terrain": MapCase(TEMPERATE, refusal="depend on the terrain, and there is no elevation"),
    "a subject that needs neither": MapCase({"subject": "dementia"}, ("dementia", 3750, None, FROM_OSM)),
    "a plain": MapCase(TEMPERATE | {"elevation": "plain"}, (FLAT, 3200, "plain.tif", FROM_OSM)),
    "hills": MapCase(TEMPERATE | {"elevation": "hills"}, (MOUNTAINOUS, 3100, "hills.tif", FROM_OSM)),
    "flat is typed in hills": MapCase(
        TEMPERATE | {"elevation": "hills", "terrain": "flat", "subject": "hiker"}, (FLAT, 3200, "hills.tif", FROM_OSM)
    ),
    "the usual size is typed": MapCase(TEMPERATE | {"terrain": "flat", "size": "xlarge"}, (FLAT, 9900, None, FROM_OSM)),
    "a download": MapCase(DOWNLOADED, (MOUNTAINOUS, 1100, "Copernicus GLO-30", WORLDCOVER)),
    "a download without the ground": MapCase(
        DOWNLOADED | {"terrain": "flat", "elevation": "none", "canopy": "none"}, (FLAT, 600, None, FROM_OSM), "", True
    ),
    "a file, and the ground on request": MapCase(
        TEMPERATE | {"size": "small", "elevation": "download", "canopy": "download"},
        (MOUNTAINOUS, 1100, "Copernicus GLO-30", WORLDCOVER),
    ),
    "the elevation fails": MapCase(DOWNLOADED, refusal="choose none for the elevation", tiles_fail=True),
    "the canopy fails": MapCase(
        DOWNLOADED | {"elevation": "hills"}, refusal="choose none for the canopy", tiles_fail=True
    ),
}


def slope(path, rise_per_km):
    """Ground that rises to the east. Within 3 km, its 5th and 95th percentile lie 4.83 km apart."""
    east_km = np.tile(np.arange(-80, 80) * 0.1 + 0.05, (160, 1))
    return write_raster(path, 1500 + rise_per_km * east_km, geotransform=(X - 8000, 100, 0, Y + 8000, 0, -100))


class Ground:
    """The files and the stand-in servers of the cases."""

    def __init__(self, folder):
        osm = OsmFile(reach_m=4000)
        osm.way([(-900, 50), (900, 70)], highway="path")
        osm.way(square(100, 200, 80), landuse="forest")
        self.osm_file = osm.save(folder / "ground.osm")
        self.rasters = {"plain": slope(folder / "plain.tif", 40), "hills": slope(folder / "hills.tif", 43)}
        self.overpass = FakeOverpass(elements_of_xml(osm.text()))
        self.tiles = Tiles(folder / "served")
        self.tiles.add(47, 9, lambda lon, lat: 1500 + 10_000 * (lon - 9.58).clip(-0.1, 1))
        self.tiles.add_worldcover(45, 9, lambda lon, lat: np.where(lon > 9.58, 10, 30))

    def options(self, case):
        """With the names of real files."""
        options = {"osm": self.osm_file} | case.options
        return {key: str(self.rasters.get(value, value)) for key, value in options.items() if value}

    def in_python(self, case):
        return build_scenario(IPP, **self.options(case), feedback=SILENT)

    def check(self, case, scenario):
        """The map is the table's and, cell by cell, Python's. No server was asked that need not be."""
        terrain = scenario.landscape.terrain
        shown = (scenario.profile.name, scenario.radius_m, terrain and terrain.origin.source)
        assert (*shown, scenario.landscape.cover_source) == case.gives
        assert scenario.origin.model == "empirical"
        assert scenario.fingerprint == self.in_python(case).fingerprint
        assert bool(self.tiles.requests) == (WORLDCOVER in case.gives)


@contextmanager
def ground_for(case, folder):
    ground = Ground(folder)
    if case.tiles_fail:
        ground.tiles.fault = lambda number, handler: handler.answer(500, b"")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QSARENV_OVERPASS_URL", ground.overpass.url)
        patch.setenv("QSARENV_ELEVATION_URL", ground.tiles.url)
        patch.setenv("QSARENV_CANOPY_URL", ground.tiles.worldcover_url)
        patch.setenv("QSARENV_CACHE", str(folder / "cache"))
        try:
            yield ground
        finally:
            ground.overpass.close()
            ground.tiles.stop()


def as_parameters(options):
    """The options as the algorithm Build scenario takes them."""
    parameters = {"IPP_TEXT": IPP}
    for key, value in options.items():
        if value in ("download", "none"):
            parameters[f"DOWNLOAD_{key.upper()}"] = "yes" if value == "download" else "no"
        else:
            parameters["OSM_FILE" if key == "osm" else key.upper()] = [value] if key == "elevation" else value
    return parameters
