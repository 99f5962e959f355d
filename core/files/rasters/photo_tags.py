"""Read the tags of a photo with rasterio, or with `osgeo.gdal` where QGIS comes without rasterio."""

from __future__ import annotations

import importlib
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...values.errors import InputError
from .raster import as_text, gdal_options

_XMP = "xml:XMP"
# Otherwise GDAL lists the folder anew for each photo, to look for files that go with it.
_ALONE = {"GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR"}


@dataclass(frozen=True)
class PhotoTags:
    """A photo's tags are its file's own size, `exif` by GDAL's names such as EXIF_Model, and `xmp` as XML or empty."""

    width_px: int
    height_px: int
    exif: Mapping[str, str]
    xmp: str


def read_photo_tags(path: Path, driver: str) -> PhotoTags:
    """Return the tags of a photo that GDAL's `driver` reads, JPEG or GTiff. The picture itself is not decoded."""
    with gdal_options(_ALONE):
        try:
            rasterio = importlib.import_module("rasterio")
        except ImportError:
            return _with_gdal(importlib.import_module("osgeo.gdal"), str(path.absolute()), driver)
        return _with_rasterio(rasterio, str(path.absolute()), driver)


def _with_rasterio(rasterio: Any, name: str, driver: str) -> PhotoTags:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
            with rasterio.open(name, driver=driver) as photo:
                exif = photo.tags() | photo.tags(ns="EXIF")
                return PhotoTags(photo.width, photo.height, exif, "".join(photo.tags(ns=_XMP).values()))
    except Exception as error:  # the errors that rasterio passes on from GDAL have no public base class
        raise InputError(f"“{Path(name).name}” is damaged. Copy it again.") from error


def _with_gdal(gdal: Any, name: str, driver: str) -> PhotoTags:
    try:
        with gdal.ExceptionMgr(useExceptions=True), gdal.quiet_errors():
            photo = gdal.OpenEx(name, gdal.OF_RASTER, allowed_drivers=[driver])
            exif = (photo.GetMetadata() or {}) | (photo.GetMetadata("EXIF") or {})
            xmp = "".join(map(as_text, photo.GetMetadata_List(_XMP) or ()))
            texts = {as_text(key): as_text(value) for key, value in exif.items()}
            return PhotoTags(photo.RasterXSize, photo.RasterYSize, texts, xmp)
    except RuntimeError as error:
        raise InputError(f"“{Path(name).name}” is damaged. Copy it again.") from error
