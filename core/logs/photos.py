"""Geotagged photos as recordings, in which each photo is one look."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.limits import MAX_PHOTOS
from .photo import Photo, read_photo
from .recordings import Recording

PHOTO_EXTENSIONS = (".jpg", ".jpeg", ".tif", ".tiff")
_NAMED = 10
_OTHER_TAKE_OFF_M = 5.0  # less than this is the barometer's drift from one photo to the next


def is_photo(path: Path) -> bool:
    return path.suffix.lower() in PHOTO_EXTENSIONS and not path.is_dir()


def photos_in(folder: Path, feedback: Feedback) -> list[Path]:
    """Those directly in the folder. Hidden files, such as those that macOS adds to a card, are passed over."""
    try:
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    except OSError as error:
        raise InputError(f"“{folder.name}” cannot be imported: {error.strerror}. Check the name.") from None
    photos = [entry for entry in entries if is_photo(entry)]
    others = [entry.name for entry in entries if not is_photo(entry)]
    if not photos:
        contents = f", but {_listed(others)}" if others else ""
        raise InputError(
            f"The folder “{folder.name}” holds no JPEG or TIFF photos{contents}. Choose the folder that the photos "
            "are in, or choose logs as files."
        )
    if others:
        feedback.info(f"{folder.name}: only its JPEG and TIFF photos are read, and not {_listed(others)}.")
    return photos


def read_photos(name: str, files: Sequence[Path], feedback: Feedback) -> list[Recording]:
    """A recording for each camera and take-off height among the photos, which together are called `name`."""
    if len(files) > MAX_PHOTOS:
        raise InputError(f"“{name}” holds {len(files):,} photos; the limit is {MAX_PHOTOS:,}. Import fewer at once.")
    photos = _placed(name, _readable(name, files, feedback), feedback)
    cameras: dict[object, list[Photo]] = {}
    for photo in sorted(photos, key=lambda photo: (np.nan_to_num(photo.clock_s), photo.name)):
        cameras.setdefault((photo.camera, photo.serial_number, photo.frame), []).append(photo)
    if len(cameras) > 1:
        counts = [f"{_camera_name(own[0])} ({len(own):,})" for own in cameras.values()]
        feedback.warn(
            f"“{name}” holds photos of {len(cameras):,} cameras or zoom settings, each of which becomes a path and "
            f"counts as searched: {_listed(counts)}. Leave out those that nobody looked through."
        )
    flights = [flight for own in cameras.values() for flight in _by_take_off(_usable(name, own, feedback))]
    if len(flights) > len(cameras):
        feedback.info(f"{name}: the photos were taken from take-off points at different heights. Each gets a path.")
    feedback.info(f"{name}: using {sum(map(len, flights)):,} of {len(files):,} photos, each as one look.")
    return [_recording(flight) for flight in flights]


def _readable(name: str, files: Sequence[Path], feedback: Feedback) -> list[Photo]:
    photos = []
    errors = {}
    for done, file in enumerate(files):
        feedback.progress(done / len(files))
        try:
            photos.append(read_photo(file))
        except InputError as error:
            errors[file.name] = error
    if not photos:
        raise next(iter(errors.values()))
    if errors:
        feedback.warn(f"Left out of “{name}”, because they cannot be read: {_listed(list(errors))}.")
    return photos


def _placed(name: str, photos: Sequence[Photo], feedback: Feedback) -> list[Photo]:
    unplaced = [photo.name for photo in photos if not photo.has_position]
    if len(unplaced) == len(photos):
        raise InputError(
            f"“{name}” cannot be imported: there is no position in the tags of {_listed(unplaced)}. Choose photos as "
            "they come from the camera: editors and messengers drop the tags."
        )
    if unplaced:
        feedback.warn(f"Left out of “{name}”, because they have no position: {_listed(unplaced)}.")
    return [photo for photo in photos if photo.has_position]


def _usable(name: str, photos: list[Photo], feedback: Feedback) -> list[Photo]:
    """Of one camera. A photo that lacks what the others have is left out: its neighbours say nothing of it."""
    wanted: dict[str, Callable[[Photo], bool]] = {
        "the camera's angles": lambda photo: photo.has_angles,
        "a height above take-off": lambda photo: math.isfinite(photo.above_take_off_m),
    }
    for what, has in wanted.items():
        lacking = [photo.name for photo in photos if not has(photo)]
        if len(lacking) == len(photos):
            feedback.warn(f"In “{name}”, these photos lack {what}: {_listed(lacking)}.")
        elif lacking:
            feedback.warn(f"Left out of “{name}”, because they lack {what}: {_listed(lacking)}.")
            photos = [photo for photo in photos if has(photo)]
    if photos[0].frame is None:
        names = _listed([photo.name for photo in photos])
        feedback.warn(
            f"In “{name}”, these photos lack a 35 mm focal length, so name their camera to score them: {names}."
        )
    return _without_copies(name, photos, feedback)


def _without_copies(name: str, photos: Sequence[Photo], feedback: Feedback) -> list[Photo]:
    """A copy of a photo, or another exposure of it, is no second look."""
    firsts: dict[str, Photo] = {}
    copies = []
    for photo in photos:
        look = str((photo.lon, photo.lat, photo.clock_s, photo.pitch_deg, photo.yaw_deg))
        if firsts.setdefault(look, photo) is not photo:
            copies.append(photo.name)
    if copies:
        feedback.info(f"{name}: left out as copies, with another photo's time, place and angles: {_listed(copies)}.")
    return list(firsts.values())


def _by_take_off(photos: Sequence[Photo]) -> list[Sequence[Photo]]:
    """Heights above take-off points at different heights cannot share a path."""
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
    homes_m = list(filter(math.isfinite, _take_off_heights_m(photos)))
    return Recording(
        name=_camera_name(photos[0]),
        segments=[np.array(looks)],
        kind="photos",
        height_reference="take-off" if is_relative else "unknown" if photos[0].is_dji else "sea level",
        home_m=float(np.median(homes_m)) if homes_m else None,
        frame=photos[0].frame,
        is_thermal=photos[0].is_thermal,
        is_local_time=is_local_time,
    )


def _camera_name(photo: Photo) -> str:
    camera = photo.camera or "camera"
    return f"{camera} {photo.frame[2]:.3g}°" if photo.frame else camera


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more
