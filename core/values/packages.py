"""Check the third-party packages that the product needs, and say how to get a missing one."""

from __future__ import annotations

import importlib
import sys
from dataclasses import dataclass
from pathlib import Path

from .errors import MissingPackageError

REQUIRED = ("numpy", "scipy", "shapely", "pandas", "pyproj", "pyogrio", "geopandas", "matplotlib", "contourpy")
# With what takes each one's place.
OPTIONAL = {"rasterio": "GDAL's own Python package", "osgeo": "rasterio", "osmnx": "QGIS's network manager"}


@dataclass(frozen=True)
class Package:
    """Importing a package gave its `version`, or else a `problem`."""

    name: str
    version: str | None
    problem: str | None


def how_to_install(package: str, platform: str = sys.platform, prefix: str = sys.prefix) -> str:
    """Return the fix for a missing package, for the Python installed at `prefix`."""
    if (Path(prefix) / "conda-meta").is_dir():
        return f"Run “conda install -c conda-forge {package}” in this environment, then restart QGIS."
    if platform == "win32":
        return (
            f"Run the OSGeo4W Setup that came with QGIS, choose Advanced Install and add python3-{package}; or "
            "install the current QGIS release, which includes it. Then restart QGIS."
        )
    if platform == "darwin":
        return f"Install the current QGIS release to get {package}: QGIS.app refuses compiled packages added to it."
    return f"Install python3-{package} with your distribution's package manager, then restart QGIS."


def examine(name: str) -> Package:
    """Import a package and say how that went."""
    try:
        version = str(getattr(importlib.import_module(name), "__version__", "present"))
    except Exception as error:  # noqa: BLE001 - a package built for another numpy or GDAL fails in many ways
        return Package(name, None, f"cannot be imported ({error})")
    too_old = name == "shapely" and version.startswith("1.")
    return Package(name, version, f"is version {version}, but 2 is needed" if too_old else None)


def require_packages() -> None:
    """Import all required packages, or say which is missing."""
    for package in map(examine, REQUIRED):
        if package.problem:
            raise MissingPackageError(
                f"The Python package {package.name} {package.problem}. {how_to_install(package.name)} "
                "The algorithm Check installation lists all that is needed."
            )
