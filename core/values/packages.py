"""The third-party packages that the product needs, and how to get a missing one."""

from __future__ import annotations

import importlib
import sys
from pathlib import Path

from .errors import MissingPackageError

REQUIRED = ("numpy", "scipy", "shapely", "pandas", "pyproj", "pyogrio", "geopandas", "matplotlib")


def how_to_install(package: str, platform: str = sys.platform, prefix: str = sys.prefix) -> str:
    """The fix for a missing package, for the Python installed at `prefix`."""
    if (Path(prefix) / "conda-meta").is_dir():
        return f"Run “conda install -c conda-forge {package}” in this environment, then restart QGIS."
    if platform == "win32":
        return (
            f"Run the OSGeo4W Setup that came with QGIS, choose Advanced Install and add python3-{package}; or "
            "install the current QGIS release, which includes it. Then restart QGIS."
        )
    if platform == "darwin":
        return f"Run “python3 -m pip install {package}” with the python3 inside QGIS.app, then restart QGIS."
    return f"Install python3-{package} with your distribution's package manager, then restart QGIS."


def require_packages() -> None:
    """Import all required packages, or say which is missing."""
    for package in REQUIRED:
        try:
            importlib.import_module(package)
        except ImportError as error:
            raise MissingPackageError(
                f"The Python package {package} cannot be imported ({error}). {how_to_install(package)}"
            ) from error
    if (version := sys.modules["shapely"].__version__).startswith("1."):
        raise MissingPackageError(f"shapely is version {version}, but 2 is needed. {how_to_install('shapely')}")
