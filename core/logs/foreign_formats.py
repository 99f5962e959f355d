"""Formats that are not read but can be named, each with the way to one that is."""

from __future__ import annotations

import re
from dataclasses import dataclass

_FOR_DJI = "Convert it to CSV with Airdata or Flight Reader, or import the video's subtitles (.srt) or the photos"
_FOR_PICTURES = "Import the JPEG that the camera saved, or convert it to JPEG with its tags kept"
_WITH_GPSBABEL = "Convert it to GPX with GPSBabel"


@dataclass(frozen=True)
class _Format:
    """A file is of this format if it has the `signature` at its start, and one of the `extensions` if any is given."""

    title: str
    conversion: str
    signature: bytes = b""
    extensions: tuple[str, ...] = ()


_FORMATS = (
    # It starts with a small number of eight bytes, so with more zeros in a row than any text has.
    _Format("DJI's own flight record, which is encrypted", _FOR_DJI, rb".{4}\0{4}", (".txt",)),
    _Format("a DJI aircraft's own log, which is encrypted", _FOR_DJI, rb".{0,255}\0{4}", (".dat",)),
    _Format("Autel's own flight record", "Convert it to CSV with Airdata", rb"AUTEL_FR"),
    _Format(
        "the subtitles of an Autel drone's video",
        "Convert the flight's record to CSV with Airdata, or import the photos",
        rb"[^\w[]{0,9}\[Script Info\]",
    ),
    _Format(
        "the log of Parrot's FreeFlight",
        "Convert it to CSV or GPX with Airdata",
        rb'[^\w{]{0,9}\{.*"details_(?:headers|data)"',
    ),
    _Format("a HEIF picture", _FOR_PICTURES, rb".{4}ftyp(?:hei|mif1|avif)"),
    _Format("a raw photo", _FOR_PICTURES, extensions=(".dng", ".arw", ".cr2", ".cr3", ".nef")),
    _Format("a PNG picture", _FOR_PICTURES, rb"\x89PNG"),
    _Format(
        "a video",
        "Import the subtitles (.srt) that the drone wrote beside it, or the flight's log. If the subtitles are inside "
        "the video, “ffmpeg -i VIDEO -map 0:s:0 video.srt” takes them out",
        rb".{4}(?:ftyp|moov|mdat)|RIFF.{4}AVI |\x1aE\xdf\xa3",
    ),
    _Format("Mission Planner's raw telemetry", "Import the .tlog of the same name", extensions=(".rlog",)),
    _Format("a Garmin database", "Export it as GPX from BaseCamp", rb"MsRc[df]"),
    _Format("a Garmin TCX file", _WITH_GPSBABEL, rb"[^\w<]{0,9}<.{0,500}TrainingCenterDatabase"),
    _Format("a receiver's NMEA sentences", _WITH_GPSBABEL, rb"(?:.{0,200}\n)?\$G[A-Z]{4},"),
    _Format("a glider's IGC file", _WITH_GPSBABEL, extensions=(".igc",)),
    _Format("a PDF", "Import the log that the flight app saved", rb"%PDF"),
    _Format("compressed", "Unpack it, and import what is inside", rb"\x1f\x8b|7z\xbc\xaf|Rar!\x1a"),
)


def foreign_format(start: bytes, extension: str) -> str | None:
    """Of a file with these first bytes, what it is and how to convert it, as the end of a sentence."""
    for known in _FORMATS:
        has_extension = not known.extensions or extension.lower() in known.extensions
        if has_extension and re.match(known.signature, start, re.DOTALL):
            return f"it is {known.title}. {known.conversion}"
    return None
