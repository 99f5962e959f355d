"""Geotagged photos are read as recordings, in which each photo is one look, placed and aimed by its tags."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from itertools import pairwise
from pathlib import Path

import numpy as np

from ..files.markup import Node, parse_xml
from ..files.rasters.raster import PhotoTags, read_photo_tags
from ..values.cameras import find_preset
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.limits import MAX_HEIGHT_M, MAX_PHOTOS
from ..values.lists import first_few
from .recordings import PictureFrame, Recording, is_on_earth

PHOTO_EXTENSIONS = (".jpg", ".jpeg", ".tif", ".tiff")
_OTHER_TAKE_OFF_M = 5.0  # less than this is the barometer's drift from one photo to the next

_DRIVERS = {b"\xff\xd8\xff": "JPEG", b"II*\x00": "GTiff", b"MM\x00*": "GTiff", b"II+\x00": "GTiff"}
FILM_DIAGONAL_MM = math.hypot(36, 24)
_WIDEST_SENSOR = 1.55  # width over height: a wider picture, such as 16:9, is cut from a sensor of 4:3 or 3:2
_TURNED_ORIENTATIONS = ("5", "6", "7", "8")
_SHAPE_TOLERANCE = 0.02
_FOCAL_LENGTHS_MM = (8, 10_000)
_MOST_PIXELS = 100_000
_MOST_ZOOM = 200
_NUMBER = re.compile(r"([-+]?\d+(?:\.\d*)?(?:e[-+]?\d+)?)(?:/([1-9]\d{0,17}))?")
_ANGLES = (
    ("GimbalPitchDegree", "GimbalYawDegree", 0),  # DJI
    ("CameraOrientationNED/Pitch", "CameraOrientationNED/Yaw", 0),  # Skydio
    ("CameraPitchDegree", "CameraYawDegree", 0),  # Parrot
    ("Pitch", "Yaw", -90),  # Pix4D's tags, which Autel writes
)
"""These XMP tags hold the camera's pitch and heading, the preferred first, with the true pitch where the tag says 0."""
_DJI_GIMBAL = ("GimbalPitchDegree", "GimbalYawDegree", "GimbalRollDegree")
_SOURCE_TAGS = ("ImageSource", "CameraSource", "BandName")
_THERMAL = re.compile("infrared|thermal|lwir", re.IGNORECASE)
_THERMAL_SIZES_PX = ((640, 512), (320, 256), (336, 256))


@dataclass(frozen=True, kw_only=True)
class Photo:
    """A photo holds what the tags of one picture say, with NaN for what they do not.

    Without a `utc_offset_s`, `clock_s` is a local time written as if it were UTC. If the photo `is_dji`, `above_sea_m`
    is a barometer's or counts from the ellipsoid, and may be tens of metres off.
    """

    name: str
    camera: str
    serial_number: str
    frame: PictureFrame | None
    is_thermal: bool
    is_dji: bool
    lon: float
    lat: float
    above_take_off_m: float
    above_sea_m: float
    clock_s: float
    utc_offset_s: float
    pitch_deg: float
    yaw_deg: float

    @property
    def has_position(self) -> bool:
        return is_on_earth(self.lon, self.lat)

    @property
    def has_angles(self) -> bool:
        return math.isfinite(self.pitch_deg) and math.isfinite(self.yaw_deg)


def is_photo(path: Path) -> bool:
    """Return whether a path names a JPEG or a TIFF file."""
    return path.suffix.lower() in PHOTO_EXTENSIONS and not path.is_dir()


def photos_in(folder: Path, feedback: Feedback) -> list[Path]:
    """Return the photos directly in a folder, without hidden files such as those that macOS adds to a card."""
    try:
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    except OSError as error:
        raise InputError(f"“{folder.name}” cannot be imported: {error.strerror}. Check the name.") from None
    photos = [entry for entry in entries if is_photo(entry)]
    others = [entry.name for entry in entries if not is_photo(entry)]
    if not photos:
        contents = f", but {first_few(others)}" if others else ""
        raise InputError(
            f"The folder “{folder.name}” holds no JPEG or TIFF photos{contents}. Choose the folder that the photos "
            "are in, or choose logs as files."
        )
    if others:
        feedback.info(f"{folder.name}: only its JPEG and TIFF photos are read, and not {first_few(others)}.")
    return photos


def read_photos(name: str, files: Sequence[Path], feedback: Feedback) -> list[Recording]:
    """Return a recording for each camera and take-off height among the photos, which together are called `name`."""
    if len(files) > MAX_PHOTOS:
        raise InputError(f"“{name}” holds {len(files):,} photos; the limit is {MAX_PHOTOS:,}. Import fewer at once.")
    photos = _with_positions(name, _readable(name, files, feedback), feedback)
    cameras: dict[object, list[Photo]] = {}
    for photo in sorted(photos, key=lambda photo: (np.nan_to_num(photo.clock_s), photo.name)):
        cameras.setdefault((photo.camera, photo.serial_number, photo.frame), []).append(photo)
    if len(cameras) > 1:
        counts = [f"{_camera_name(own[0])} ({len(own):,})" for own in cameras.values()]
        feedback.warn(
            f"“{name}” holds photos of {len(cameras):,} cameras or zoom settings, each of which becomes a path and "
            f"counts as searched: {first_few(counts)}. Leave out those that nobody looked through."
        )
    flights = [flight for own in cameras.values() for flight in _by_take_off(_usable(name, own, feedback))]
    if len(flights) > len(cameras):
        feedback.info(f"{name}: the photos were taken from take-off points at different heights. Each gets a path.")
    feedback.info(f"{name}: using {sum(map(len, flights)):,} of {len(files):,} photos, each as one look.")
    return [_recording(flight) for flight in flights]


def _readable(name: str, files: Sequence[Path], feedback: Feedback) -> list[Photo]:
    """Read the photos, and warn of those that cannot be read. If none can, the first one's error is raised."""
    photos = []
    errors = {}
    for done, file in enumerate(files):
        feedback.progress(done / len(files))
        try:
            photos.append(_read_photo(file))
        except InputError as error:
            errors[file.name] = error
    if not photos:
        raise next(iter(errors.values()))
    if errors:
        feedback.warn(f"Left out of “{name}”, because they cannot be read: {first_few(errors)}.")
    return photos


def _with_positions(name: str, photos: Sequence[Photo], feedback: Feedback) -> list[Photo]:
    """Return the photos that have a position, and warn of the others. If none has one, they are refused."""
    unplaced = [photo.name for photo in photos if not photo.has_position]
    if len(unplaced) == len(photos):
        raise InputError(
            f"“{name}” cannot be imported: there is no position in the tags of {first_few(unplaced)}. Choose photos as "
            "they come from the camera: editors and messengers drop the tags."
        )
    if unplaced:
        feedback.warn(f"Left out of “{name}”, because they have no position: {first_few(unplaced)}.")
    return [photo for photo in photos if photo.has_position]


def _usable(name: str, photos: list[Photo], feedback: Feedback) -> list[Photo]:
    """Return one camera's photos without copies, and without those that lack angles or a height that others have.

    A photo's neighbours say nothing of what it lacks.
    """
    wanted: dict[str, Callable[[Photo], bool]] = {
        "the camera's angles": lambda photo: photo.has_angles,
        "a height above take-off": lambda photo: math.isfinite(photo.above_take_off_m),
    }
    for what, has in wanted.items():
        lacking = [photo.name for photo in photos if not has(photo)]
        if len(lacking) == len(photos):
            feedback.warn(f"In “{name}”, these photos lack {what}: {first_few(lacking)}.")
        elif lacking:
            feedback.warn(f"Left out of “{name}”, because they lack {what}: {first_few(lacking)}.")
            photos = [photo for photo in photos if has(photo)]
    if photos[0].frame is None:
        names = first_few([photo.name for photo in photos])
        feedback.warn(
            f"In “{name}”, these photos lack a 35 mm focal length, so name their camera to score them: {names}."
        )
    return _without_copies(name, photos, feedback)


def _without_copies(name: str, photos: Sequence[Photo], feedback: Feedback) -> list[Photo]:
    """Return one photo for each time, place and direction. A copy, or another exposure, is no second look."""
    firsts: dict[str, Photo] = {}
    copies = []
    for photo in photos:
        look = str((photo.lon, photo.lat, photo.clock_s, photo.pitch_deg, photo.yaw_deg))
        if firsts.setdefault(look, photo) is not photo:
            copies.append(photo.name)
    if copies:
        feedback.info(f"{name}: left out as copies, with another photo's time, place and angles: {first_few(copies)}.")
    return list(firsts.values())


def _by_take_off(photos: Sequence[Photo]) -> list[Sequence[Photo]]:
    """Split the photos where the take-off point's height changes, since heights above both cannot share a path."""
    steps_m = np.abs(np.diff(_take_off_heights_m(photos)))
    cuts = [0, *(np.flatnonzero(steps_m > _OTHER_TAKE_OFF_M) + 1), len(photos)]
    return [photos[start:end] for start, end in pairwise(cuts)]


def _take_off_heights_m(photos: Sequence[Photo]) -> list[float]:
    return [photo.above_sea_m - photo.above_take_off_m for photo in photos]


def _recording(photos: Sequence[Photo]) -> Recording:
    is_relative = math.isfinite(photos[0].above_take_off_m)
    is_local_time = not all(math.isfinite(photo.utc_offset_s) for photo in photos)
    looks = [
        (
            photo.lon,
            photo.lat,
            photo.above_take_off_m if is_relative else photo.above_sea_m,
            photo.clock_s if is_local_time else photo.clock_s - photo.utc_offset_s,
            photo.pitch_deg,
            photo.yaw_deg,
        )
        for photo in photos
    ]
    if is_relative:
        reference = "take-off"
    elif photos[0].is_dji:
        reference = "unknown"
    else:
        reference = "sea level"
    homes_m = list(filter(math.isfinite, _take_off_heights_m(photos)))
    return Recording(
        name=_camera_name(photos[0]),
        segments=[np.array(looks)],
        kind="photos",
        height_reference=reference,
        home_m=float(np.median(homes_m)) if homes_m else None,
        frame=photos[0].frame,
        is_thermal=photos[0].is_thermal,
        is_local_time=is_local_time,
    )


def _camera_name(photo: Photo) -> str:
    camera = photo.camera or "camera"
    return f"{camera} {photo.frame[2]:.3g}°" if photo.frame else camera


def photo_driver(start: bytes) -> str | None:
    """Return GDAL's driver for a file that starts with these bytes, or None if it is neither a JPEG nor a TIFF."""
    return next((driver for signature, driver in _DRIVERS.items() if start.startswith(signature)), None)


def _read_photo(path: Path) -> Photo:
    """Read the position, time and lens from EXIF, and the angles and the height above take-off from the maker's XMP."""
    tags = _tags_of(path)
    exif = {name.removeprefix("EXIF_"): value.strip() for name, value in tags.exif.items()}
    xmp = _xmp_values(tags.xmp)
    lon, lat = _position(exif, xmp)
    compass = exif.get("GPSImgDirection") if exif.get("GPSImgDirectionRef") == "T" else None
    pitch_deg, yaw_deg = _angles_deg(xmp)
    is_thermal = _is_thermal(tags, exif, xmp)
    return Photo(
        name=path.name,
        camera=" ".join(filter(None, (exif.get("Model"), xmp.get("ImageSource")))),
        serial_number=exif.get("BodySerialNumber", ""),
        frame=(_preset_frame(exif) if is_thermal else None) or _frame(tags, exif),
        is_thermal=is_thermal,
        is_dji=exif.get("Make", "").upper() == "DJI" or "drone-dji" in tags.xmp,
        lon=lon,
        lat=lat,
        above_take_off_m=_height_m(xmp.get("RelativeAltitude"), xmp.get("AboveGroundAltitude")),
        above_sea_m=_height_m(xmp.get("AbsoluteAltitude"), _gps_altitude(exif)),
        clock_s=_clock_s(exif),
        utc_offset_s=_utc_offset_s(exif.get("OffsetTimeOriginal", "")),
        pitch_deg=pitch_deg if abs(pitch_deg) <= 180 else math.nan,
        yaw_deg=_number(str(yaw_deg), xmp.get("FlightYawDegree"), compass) % 360,
    )


def _angles_deg(xmp: Mapping[str, str]) -> tuple[float, float]:
    """Return the camera's pitch and heading. Some of DJI's drones write 0 for all three angles, whatever they are."""
    if all(_number(xmp.get(name, "0")) == 0 for name in _DJI_GIMBAL) and _DJI_GIMBAL[0] in xmp:
        return math.nan, math.nan
    for pitch, yaw, at_zero_deg in _ANGLES:
        if math.isfinite(pitch_deg := _number(xmp.get(pitch))):
            return pitch_deg + at_zero_deg, _number(xmp.get(yaw))
    return math.nan, _number(xmp.get("GimbalYawDegree"))


def _is_thermal(tags: PhotoTags, exif: Mapping[str, str], xmp: Mapping[str, str]) -> bool:
    """Return whether the tags name a thermal camera, or else the picture has the size of a thermal sensor."""
    source = " ".join(value for name, value in xmp.items() if name.startswith(_SOURCE_TAGS))
    return _THERMAL.search(source) is not None if source.strip() else _size_as_taken(tags, exif) in _THERMAL_SIZES_PX


def _preset_frame(exif: Mapping[str, str]) -> PictureFrame | None:
    """Return the frame of the model's thermal preset. The tags of such cameras round the lens and add pixels."""
    preset = find_preset(f"{exif.get('Model', '').removeprefix('Z')}-thermal")
    if preset is None:
        return None
    return _zoomed(preset.width_px, preset.height_px, preset.focal_px, exif)


def _tags_of(path: Path) -> PhotoTags:
    try:
        with path.open("rb") as file:
            driver = photo_driver(file.read(4))
    except OSError as error:
        raise InputError(f"“{path.name}” cannot be imported: {error.strerror}. Check the name.") from None
    if driver is None:
        raise InputError(f"“{path.name}” is neither a JPEG nor a TIFF. Copy it from the camera again.")
    return read_photo_tags(path, driver)


def _number(*texts: str | None) -> float:
    """Return the first finite number or fraction among the texts, or NaN. GDAL may have put it in brackets."""
    matches = (_NUMBER.fullmatch((text or "").strip("() ")) for text in texts)
    numbers = (float(match[1]) / int(match[2] or 1) for match in matches if match)
    return next(filter(math.isfinite, numbers), math.nan)


def _height_m(*texts: str | None) -> float:
    """Return the first possible height among the texts, or NaN."""
    return next((height_m for height_m in map(_number, texts) if abs(height_m) <= MAX_HEIGHT_M), math.nan)


def _xmp_values(packet: str) -> dict[str, str]:
    """Return the tags by their names without the prefix, and those within another as “outer/inner”.

    Cameras write them as attributes, and editors rewrite them as elements.
    """
    document = re.search(r"<rdf:RDF.*</rdf:RDF>", packet, re.DOTALL)
    try:
        return dict(_named_values(parse_xml(document[0].encode(errors="replace")))) if document else {}
    except InputError:
        return {}


def _named_values(node: Node, outer: str = "") -> Iterator[tuple[str, str]]:
    if node.name not in ("", "RDF", "Description"):
        yield outer + node.name, node.text.strip()
        outer += f"{node.name}/"
    for name, value in node.attributes.items():
        yield outer + name.rpartition(":")[2], value.strip()
    for child in node.children:
        yield from _named_values(child, outer)


def _position(exif: Mapping[str, str], xmp: Mapping[str, str]) -> tuple[float, float]:
    """Return the longitude and the latitude from EXIF, or else from XMP."""
    lon = _degrees(exif.get("GPSLongitude", ""), exif.get("GPSLongitudeRef", ""), {"E": 1, "W": -1})
    lat = _degrees(exif.get("GPSLatitude", ""), exif.get("GPSLatitudeRef", ""), {"N": 1, "S": -1})
    if math.isfinite(lon + lat):
        return lon, lat
    return _number(xmp.get("GpsLongitude"), xmp.get("GpsLongtitude")), _number(xmp.get("GpsLatitude"))


def _degrees(text: str, side: str, signs: Mapping[str, int]) -> float:
    """Return text like “(47) (6) (36.5)” in degrees, or NaN without its side of the equator or the meridian."""
    parts = [_number(part) for part in text.split()]
    if len(parts) != 3:
        return math.nan
    return signs.get(side[:1].upper(), math.nan) * (parts[0] + parts[1] / 60 + parts[2] / 3600)


def _gps_altitude(exif: Mapping[str, str]) -> str:
    is_below_sea = exif.get("GPSAltitudeRef") in ("0x01", "1")
    return ("-" if is_below_sea else "") + exif.get("GPSAltitude", "").strip("()")


def _clock_s(exif: Mapping[str, str]) -> float:
    try:
        taken = datetime.strptime(exif.get("DateTimeOriginal", ""), "%Y:%m:%d %H:%M:%S")
    except ValueError:
        return math.nan
    fraction_s = _number(f"0.{exif.get('SubSecTime_Original', '')}", "0")
    return taken.replace(tzinfo=timezone.utc).timestamp() + fraction_s


def _utc_offset_s(text: str) -> float:
    offset = re.fullmatch(r"([-+])([01]\d):([0-5]\d)", text)
    if offset is None:
        return math.nan
    return (-1 if offset[1] == "-" else 1) * (int(offset[2]) * 3600 + int(offset[3]) * 60)


def _frame(tags: PhotoTags, exif: Mapping[str, str]) -> PictureFrame | None:
    """Return the frame that the size and the focal length give, or None without the latter."""
    focal_mm = _number(exif.get("FocalLengthIn35mmFilm"))
    if not _FOCAL_LENGTHS_MM[0] <= focal_mm <= _FOCAL_LENGTHS_MM[1]:
        return None
    width_px, height_px = _size_as_taken(tags, exif)
    if exif.get("Orientation") in _TURNED_ORIENTATIONS:
        width_px, height_px = height_px, width_px
    long_px = max(width_px, height_px)
    short_px = min(width_px, height_px)
    sensor_short_px = short_px if long_px / short_px <= _WIDEST_SENSOR else long_px * 3 / 4
    focal_px = math.hypot(long_px, sensor_short_px) * focal_mm / FILM_DIAGONAL_MM
    return _zoomed(width_px, height_px, focal_px, exif)


def _zoomed(width_px: float, height_px: float, focal_px: float, exif: Mapping[str, str]) -> PictureFrame:
    """Return what is left of a frame after any digital zoom, which narrows the picture and adds no detail."""
    zoom = _number(exif.get("DigitalZoomRatio"))
    zoom = zoom if 1 < zoom <= _MOST_ZOOM else 1
    diagonal_deg = math.degrees(2 * math.atan(math.hypot(width_px, height_px) / zoom / 2 / focal_px))
    return math.ceil(width_px / zoom), math.ceil(height_px / zoom), round(diagonal_deg, 2)


def _size_as_taken(tags: PhotoTags, exif: Mapping[str, str]) -> tuple[int, int]:
    """Return the size in EXIF if the file is that picture scaled, and perhaps turned, or else the file's own size."""
    noted = (_number(exif.get("PixelXDimension")), _number(exif.get("PixelYDimension")))
    if all(1 <= side <= _MOST_PIXELS for side in noted):
        for width_px, height_px in (noted, noted[::-1]):
            if math.isclose(width_px / height_px, tags.width_px / tags.height_px, rel_tol=_SHAPE_TOLERANCE):
                return int(width_px), int(height_px)
    return tags.width_px, tags.height_px
