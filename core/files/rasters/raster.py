"""Read, write and warp rasters, and read photos' tags: with rasterio, or else with QGIS's `osgeo.gdal`."""

from __future__ import annotations

import importlib
import os
import re
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

import geopandas as gpd
import numpy as np
import shapely

from ...geo.arrays import Floats
from ...geo.grid import Grid
from ...geo.projection import WGS84, transformer
from ...geo.raster import Raster
from ...values.errors import InputError, MissingPackageError, OutputError
from ...values.limits import MAX_CELLS
from ...values.packages import how_to_install

_TIFF_OPTIONS = {"COMPRESS": "DEFLATE", "ZLEVEL": "1", "PREDICTOR": "3", "TILED": "YES"}
_TILE_SUFFIXES = (".tif", ".tiff", ".hgt", ".asc", ".xyz", ".img", ".bil", ".flt", ".dem", ".dt1", ".dt2")
_NO_GEOTRANSFORM = (0, 1, 0, 0, 0, 1)
_FARTHEST = 1e9  # in any CRS's unit, of a corner from the origin
_CELL_SIDES = (1e-10, 1e7)  # in any CRS's unit
_MOST_OBLONG = 1_000  # a cell's long side over its short one
_GDAL_CONNECTION = re.compile(r"/vsi|\w+://|[A-Z]\w+:")  # such as /vsizip/a.zip/b.tif or GPKG:a.gpkg:heights

_XMP = "xml:XMP"
# Otherwise GDAL lists the folder anew for each photo, to look for files that go with it.
_ALONE = {"GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR"}


class SeveralBandsError(InputError):
    """A raster has more than one band."""


class NoCrsError(InputError):
    """A raster names no coordinate system, and none is given for it."""


def read_raster(source: Path | str, around: gpd.GeoSeries | None = None, margin: int = 3, crs: str = "") -> Raster:
    """Read a single-band raster that has a place on Earth: all of it, or `margin` cells `around` some geometries.

    `crs` is for a file that names none.
    """
    backend = _backend()
    try:
        with np.errstate(all="ignore"):  # a scale that is not finite gives cells without a value
            raster = backend.read(_name_to_open(str(source)), around, margin, crs)
    except UnicodeDecodeError as error:
        raise InputError(
            f"The unit or the coordinate system of “{source}” is named in text that is not UTF-8. Set it again "
            "(gdal_edit -units, or -a_srs)."
        ) from error
    except Exception as error:
        if not backend.raised(error):
            raise
        raise InputError(
            f"Cannot read “{source}” as a raster: {error.__cause__ or error} If the file was cut short, copy it again."
        ) from error
    if not raster.crs or raster.geotransform == _NO_GEOTRANSFORM:
        raise (InputError if raster.geotransform == _NO_GEOTRANSFORM else NoCrsError)(
            f"The raster “{source}” has no coordinate system (CRS) or no position. Store them in the file "
            "(in QGIS: Raster, Projections, Assign projection)."
        )
    return raster


def tiles_in(source: str) -> list[str]:
    """Return GDAL's names of the rasters in a zip archive. Any other source stands for itself."""
    path = Path(source.removeprefix("/vsizip/"))
    if path.suffix.lower() != ".zip" or path.name.endswith(".hgt.zip") or not os.path.isfile(path):  # noqa: PTH113
        return [source]
    try:
        with zipfile.ZipFile(path) as archive:
            members = sorted(name for name in archive.namelist() if not PurePosixPath(name).name.startswith("."))
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError) as error:
        raise InputError(f"The archive “{path.name}” is cut short or damaged: {error}. Copy it again.") from error
    if not (tiles := [name for name in members if name.lower().endswith(_TILE_SUFFIXES)]):
        raise InputError(
            f"The archive “{path.name}” holds no file that ends in {', '.join(_TILE_SUFFIXES)}. Unpack it, and give "
            "the rasters in it."
        )
    return [f"/vsizip/{path.absolute()}/{name}" for name in tiles]


def read_tags(path: Path) -> Mapping[str, str]:
    """Return the metadata of a raster file, or nothing if it is not one."""
    backend = _backend()
    try:
        return backend.tags(str(path.absolute()))
    except Exception as error:
        if not backend.raised(error) and not isinstance(error, UnicodeDecodeError):
            raise
        return {}


def _as_text(value: str | bytes) -> str:
    """Return a value from GDAL as text. GDAL gives bytes for what is not UTF-8."""
    return value if isinstance(value, str) else value.decode(errors="replace")


def gdal_options(options: Mapping[str, str]) -> AbstractContextManager[object]:
    """Return a context that sets GDAL's options. On any thread but the main one, they hold for that one alone."""
    return _backend().options(options)


def write_geotiff(path: Path, values: Floats, grid: Grid, tags: Mapping[str, str]) -> None:
    """Write `values` as 32-bit floats, with `tags` as metadata."""
    write_raster(path, Raster(values, grid.geotransform, grid.crs, tags))


def write_raster(path: Path, raster: Raster) -> None:
    """Write a GeoTIFF of 32-bit floats. NaN is declared as NoData if there is any."""
    backend = _backend()
    try:
        backend.write(str(path.absolute()), replace(raster, values=raster.values.astype(np.float32)))
    except Exception as error:
        if not backend.raised(error):
            raise
        raise OutputError(f"Cannot write {path.name}: {error} Check that the disk has room.") from error


def warp(raster: Raster, grid: Grid, resampling: str) -> Floats:
    """Return `raster` on `grid`, by GDAL's method `sum` or `average`. NaN stands where the raster has nothing."""
    backend = _backend()
    try:
        return backend.warp(raster, grid, resampling)
    except Exception as error:
        if not backend.raised(error):
            raise
        raise InputError(f"Cannot reproject the raster: {error} Check its coordinate system.") from error


def _name_to_open(source: str) -> str:
    """Return a file's absolute path, since the libraries take the start of a name like `zip:a.tif` for a scheme."""
    # QGIS names every archive as a folder, but GDAL opens a zipped SRTM tile only by its plain name.
    source = re.sub(r"^/vsizip/(.*\.hgt\.zip)$", r"\1", source)
    if _GDAL_CONNECTION.match(source) and not os.path.lexists(source):
        return source
    return str(Path(source).absolute())


def _window(
    whole: Raster, size: tuple[int, int], bands: int, around: gpd.GeoSeries | None, margin: int
) -> tuple[Raster, list[int]]:
    """Return the raster moved to the part to read, and that part's left, top, width and height.

    `size` is the whole's.
    """
    if whole.crs:
        _check_place(whole)
    low, high = np.zeros(2), np.array(size)
    if around is not None and whole.crs:
        xy = shapely.get_coordinates(around.to_crs(whole.crs).to_numpy())
        if not np.isfinite(xy).all():
            raise InputError(
                "The area cannot be transformed into the raster's coordinate system. Check that the raster covers it, "
                "or reproject the raster (in QGIS: Warp)."
            )
        cells = whole.locate(xy, size)
        low = np.clip(np.floor(cells.min(axis=0)) - margin, 0, high - 1)
        high = np.clip(np.ceil(cells.max(axis=0)) + margin, low + 1, high)
    columns, rows = (int(count) for count in high - low)
    if bands != 1:
        raise SeveralBandsError(
            f"The raster has {bands} bands. Give one with a single band (in QGIS: Rearrange bands)."
        )
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"The raster has {rows * columns:,} cells; the limit is {MAX_CELLS:,}. Clip it to the search area, "
            "or resample it to larger cells."
        )
    x, y = whole.to_xy(low[:1], low[1:])
    moved = (float(x[0]), *whole.geotransform[1:3], float(y[0]), *whole.geotransform[4:])
    return replace(whole, geotransform=moved), [int(low[0]), int(low[1]), columns, rows]


def _check_place(raster: Raster) -> None:
    """Refuse a CRS that is no map of the Earth, and cells that cannot be on one."""
    crs = transformer(WGS84, raster.crs).target_crs
    if crs is None or not (crs.is_geographic or crs.is_projected):
        raise InputError(
            "The raster's coordinate system is not that of a map. Assign the right one (in QGIS: Raster, Projections, "
            "Assign projection)."
        )
    terms = np.reshape(raster.geotransform, (2, 3))
    if (np.abs(terms) <= _FARTHEST).all():
        long_side, short_side = np.linalg.svd(terms[:, 1:], compute_uv=False)
        if short_side >= _CELL_SIDES[0] and long_side <= min(_CELL_SIDES[1], _MOST_OBLONG * short_side):
            return
    listed = ", ".join(f"{term:.8g}" for term in raster.geotransform)
    raise InputError(
        f"The raster's corner or the size of its cells is impossible: its geotransform is {listed}. Copy it again, or "
        "georeference it."
    )


def _backend() -> _Rasterio | _Gdal:
    for backend in (_Rasterio, _Gdal):
        try:
            return backend()
        except ImportError:
            continue
    raise MissingPackageError(f"Rasters need the Python package rasterio or gdal. {how_to_install('gdal')}")


class _Rasterio:
    def __init__(self) -> None:
        self.rasterio = importlib.import_module("rasterio")

    def raised(self, error: Exception) -> bool:
        """Return whether the error is rasterio's. Those that it passes on from GDAL have no public base class."""
        return type(error).__module__.partition(".")[0] == "rasterio"

    def options(self, options: Mapping[str, str]) -> AbstractContextManager[object]:
        environment: AbstractContextManager[object] = self.rasterio.Env(**options)
        return environment

    def tags(self, source: str) -> Mapping[str, str]:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", self.rasterio.errors.NotGeoreferencedWarning)
            with self.rasterio.open(source) as dataset:
                return dict(dataset.tags())

    def read(self, source: str, around: gpd.GeoSeries | None, margin: int, crs: str) -> Raster:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", self.rasterio.errors.NotGeoreferencedWarning)
            with self.rasterio.open(source) as dataset:
                crs = dataset.crs.to_wkt() if dataset.crs else crs
                bands = sum(colour.name != "alpha" for colour in dataset.colorinterp)
                whole = Raster(np.zeros(0), dataset.transform.to_gdal(), crs, dataset.tags())
                raster, part = _window(whole, dataset.shape[::-1], bands, around, margin)
                window = self.rasterio.windows.Window(*part)
                # Given a band's number and not a list, rasterio reshapes in a way that numpy 2.5 deprecates.
                stored = dataset.read([1], window=window, out_dtype="float64")[0]
                values = stored * dataset.scales[0] + dataset.offsets[0]
                values[dataset.read_masks([1], window=window)[0] == 0] = np.nan
                return replace(
                    raster,
                    values=values,
                    unit=dataset.units[0] or "",
                    is_8_bit=dataset.dtypes[0] == "uint8",
                    has_palette=dataset.colorinterp[0].name == "palette",
                )

    def write(self, path: str, raster: Raster) -> None:
        rows, columns = raster.values.shape
        place = {"crs": raster.crs, "transform": self.rasterio.Affine.from_gdal(*raster.geotransform)}
        # Through memory, because rasterio does not report a write that fails while the file is being closed.
        with self.rasterio.MemoryFile() as memory:
            with memory.open("GTiff", columns, rows, 1, dtype="float32", **place, **_TIFF_OPTIONS) as dataset:
                dataset.update_tags(**raster.tags)
                if raster.unit:
                    dataset.set_band_unit(1, raster.unit)
                if np.isnan(raster.values).any():
                    dataset.nodata = np.nan
                dataset.write(raster.values, 1)
            Path(path).write_bytes(memory.read())

    def warp(self, raster: Raster, grid: Grid, resampling: str) -> Floats:
        result = np.full(grid.shape, np.nan)
        importlib.import_module("rasterio.warp").reproject(
            raster.values,
            result,
            src_transform=self.rasterio.Affine.from_gdal(*raster.geotransform),
            src_crs=raster.crs,
            src_nodata=np.nan,
            dst_transform=self.rasterio.Affine.from_gdal(*grid.geotransform),
            dst_crs=grid.crs,
            dst_nodata=np.nan,
            resampling=self.rasterio.enums.Resampling[resampling],
            warp_mem_limit=2048,
        )
        return result


class _Gdal:
    def __init__(self) -> None:
        self.gdal = importlib.import_module("osgeo.gdal")

    def raised(self, error: Exception) -> bool:
        """Return whether the error is GDAL's."""
        return isinstance(error, RuntimeError)

    def options(self, options: Mapping[str, str]) -> AbstractContextManager[object]:
        environment: AbstractContextManager[object] = self.gdal.config_options(dict(options), thread_local=True)
        return environment

    def tags(self, source: str) -> Mapping[str, str]:
        with self.gdal.ExceptionMgr(useExceptions=True):
            return self._tags_of(self.gdal.Open(source))

    def read(self, source: str, around: gpd.GeoSeries | None, margin: int, crs: str) -> Raster:
        with self.gdal.ExceptionMgr(useExceptions=True):
            dataset = self.gdal.Open(source)
            bands = [dataset.GetRasterBand(number + 1) for number in range(dataset.RasterCount)]
            count = sum(band.GetColorInterpretation() != self.gdal.GCI_AlphaBand for band in bands)
            whole = Raster(
                np.zeros(0), dataset.GetGeoTransform(), _as_text(dataset.GetProjection()) or crs, self._tags_of(dataset)
            )
            raster, part = _window(whole, (dataset.RasterXSize, dataset.RasterYSize), count, around, margin)
            values = self._values(bands[0], part) * (bands[0].GetScale() or 1) + (bands[0].GetOffset() or 0)
            values[self._values(bands[0].GetMaskBand(), part) == 0] = np.nan
            return replace(
                raster,
                values=values,
                unit=_as_text(bands[0].GetUnitType()),
                is_8_bit=bands[0].DataType == self.gdal.GDT_Byte,
                has_palette=bands[0].GetColorInterpretation() == self.gdal.GCI_PaletteIndex,
            )

    def write(self, path: str, raster: Raster) -> None:
        with self._in_memory(raster) as dataset:
            if raster.unit:
                dataset.GetRasterBand(1).SetUnitType(raster.unit)
            if np.isnan(raster.values).any():
                dataset.GetRasterBand(1).SetNoDataValue(np.nan)
            written = self.gdal.Translate(
                path, dataset, format="GTiff", outputType=self.gdal.GDT_Float32, creationOptions=_TIFF_OPTIONS
            )
            written.Close()

    def warp(self, raster: Raster, grid: Grid, resampling: str) -> Floats:
        empty = Raster(np.full(grid.shape, np.nan), grid.geotransform, grid.crs, {})
        with self._in_memory(raster) as source, self._in_memory(empty) as target:
            self.gdal.Warp(
                target, source, resampleAlg=resampling, srcNodata="nan", dstNodata="nan", warpMemoryLimit=2048
            )
            return self._values(target.GetRasterBand(1), [0, 0, grid.columns, grid.rows]).copy()

    def _tags_of(self, dataset: Any) -> dict[str, str]:
        return {_as_text(key): _as_text(value) for key, value in dataset.GetMetadata().items()}

    def _values(self, band: Any, part: list[int]) -> Floats:
        return np.frombuffer(band.ReadRaster(*part, buf_type=self.gdal.GDT_Float64)).reshape(part[3], part[2])

    @contextmanager
    def _in_memory(self, raster: Raster) -> Iterator[Any]:
        rows, columns = raster.values.shape
        osr = importlib.import_module("osgeo.osr")
        with self.gdal.ExceptionMgr(useExceptions=True), osr.ExceptionMgr(useExceptions=True):
            reference = osr.SpatialReference()
            reference.SetFromUserInput(raster.crs)
            dataset = self.gdal.GetDriverByName("MEM").Create("", columns, rows, 1, self.gdal.GDT_Float64)
            dataset.SetGeoTransform(raster.geotransform)
            dataset.SetProjection(reference.ExportToWkt())
            dataset.SetMetadata(dict(raster.tags))
            dataset.WriteRaster(0, 0, columns, rows, raster.values.astype(np.float64).tobytes())
            yield dataset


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
            return _photo_tags_with_gdal(importlib.import_module("osgeo.gdal"), str(path.absolute()), driver)
        return _photo_tags_with_rasterio(rasterio, str(path.absolute()), driver)


def _photo_tags_with_rasterio(rasterio: Any, name: str, driver: str) -> PhotoTags:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
            with rasterio.open(name, driver=driver) as photo:
                exif = photo.tags() | photo.tags(ns="EXIF")
                return PhotoTags(photo.width, photo.height, exif, "".join(photo.tags(ns=_XMP).values()))
    except Exception as error:  # the errors that rasterio passes on from GDAL have no public base class
        raise InputError(f"“{Path(name).name}” is damaged. Copy it again.") from error


def _photo_tags_with_gdal(gdal: Any, name: str, driver: str) -> PhotoTags:
    try:
        with gdal.ExceptionMgr(useExceptions=True), gdal.quiet_errors():
            photo = gdal.OpenEx(name, gdal.OF_RASTER, allowed_drivers=[driver])
            exif = (photo.GetMetadata() or {}) | (photo.GetMetadata("EXIF") or {})
            xmp = "".join(map(_as_text, photo.GetMetadata_List(_XMP) or ()))
            texts = {_as_text(key): _as_text(value) for key, value in exif.items()}
            return PhotoTags(photo.RasterXSize, photo.RasterYSize, texts, xmp)
    except RuntimeError as error:
        raise InputError(f"“{Path(name).name}” is damaged. Copy it again.") from error
