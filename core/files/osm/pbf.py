"""Read what GDAL does not report of a PBF file: its header, whether it is whole, and the members of its relations."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from datetime import datetime, timezone
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO

from ...landscape.tags import Relation

Bounds = tuple[float, float, float, float]

_MAX_BLOCK_BYTES = 32 * 2**20
_WAY = 1

# How a protocol buffer stores a field.
_VARINT = 0
_WITH_LENGTH = 2
_FIXED_BYTES = {1: 8, 5: 4}

# The numbers of the fields, in fileformat.proto and osmformat.proto.
_BLOB_HEADER = {"datasize": 3}
_BLOB = {"raw": 1, "zlib_data": 3}
_HEADER = {"bbox": 1, "timestamp": 32}
_BBOX = {"left": 1, "right": 2, "top": 3, "bottom": 4}
_BLOCK = {"stringtable": 1, "primitivegroup": 2}
_GROUP = {"relations": 4}
_RELATION = {"id": 1, "keys": 2, "vals": 3, "roles_sid": 8, "memids": 9, "types": 10}

_START_OF_RELATIONS = bytes([_GROUP["relations"] << 3 | _WITH_LENGTH])


def is_pbf(start: bytes) -> bool:
    """Return whether a file with these first bytes is a PBF."""
    return b"OSMHeader" in start[:32]


def read_header(path: Path) -> tuple[list[Bounds], str | None]:
    """Return the bounds and the date in the header. Raises ValueError if the file is damaged or ends inside a block."""
    with path.open("rb") as file:
        blocks = list(_blocks(file, path.stat().st_size))
        header = dict(_fields(_block_data(file, *blocks[0])))
    boxes = [_box(header[_HEADER["bbox"]])] if _HEADER["bbox"] in header else []
    seconds = _number(header.get(_HEADER["timestamp"], b"\0"))
    if not 0 < seconds < 2**33:
        return boxes, None
    return boxes, datetime.fromtimestamp(seconds, timezone.utc).date().isoformat()


def read_multipolygons(path: Path) -> Iterator[Relation]:
    """Yield the multipolygon relations.

    They come last in a file, so blocks are read from the end until one has none.
    """
    with path.open("rb") as file:
        _header, *data_blocks = _blocks(file, path.stat().st_size)
        for offset, size in reversed(data_blocks):
            block = list(_fields(_block_data(file, offset, size)))
            groups = [data for number, data in block if number == _BLOCK["primitivegroup"]]
            relations = [data for group in groups if group[:1] == _START_OF_RELATIONS for _, data in _fields(group)]
            if not relations:
                return
            strings = [string for _, string in _fields(dict(block)[_BLOCK["stringtable"]])]
            for relation in relations:
                if multipolygon := _multipolygon(dict(_fields(relation)), strings):
                    yield multipolygon


def _box(message: bytes) -> Bounds:
    degrees = {number: _signed(_number(nanodegrees)) / 1e9 for number, nanodegrees in _fields(message)}

    def side(name: str) -> float:
        return degrees.get(_BBOX[name], 0)

    return side("left"), side("bottom"), side("right"), side("top")


def _multipolygon(fields: dict[int, bytes], strings: list[bytes]) -> Relation | None:
    """Return the relation with these fields, if it is a multipolygon. Its tags and roles are indexes into `strings`."""

    def numbers(name: str) -> list[int]:
        return _numbers(fields.get(_RELATION[name], b""))

    tags = {strings[key]: strings[value] for key, value in zip(numbers("keys"), numbers("vals"), strict=True)}
    if tags.get(b"type") != b"multipolygon":
        return None
    member_ids = accumulate(map(_signed, numbers("memids")))  # each is stored as the step from the one before
    members = zip(member_ids, numbers("roles_sid"), numbers("types"), strict=True)
    unsigned_id = _number(fields[_RELATION["id"]])
    return Relation(
        id=unsigned_id if unsigned_id < 2**63 else unsigned_id - 2**64,
        tags={key.decode(): value.decode() for key, value in tags.items()},
        roles={member_id: strings[role].decode() for member_id, role, kind in members if kind == _WAY},
    )


def _blocks(file: BinaryIO, file_size: int) -> Iterator[tuple[int, int]]:
    """Yield the offset and the size of each block."""
    offset = 0
    while offset < file_size:
        file.seek(offset)
        header_size = int.from_bytes(file.read(4), "big")
        start = offset + 4 + header_size
        if start > file_size:
            raise ValueError("it ends in the middle of a block")
        header = dict(_fields(file.read(min(header_size, 2**16))))
        size = _number(header.get(_BLOB_HEADER["datasize"], b"\0"))
        offset = start + size
        if offset > file_size or not 0 < size <= _MAX_BLOCK_BYTES:
            raise ValueError("it ends in the middle of a block")
        yield start, size


def _block_data(file: BinaryIO, offset: int, size: int) -> bytes:
    file.seek(offset)
    blob = dict(_fields(file.read(size)))
    if _BLOB["raw"] in blob:
        return blob[_BLOB["raw"]]
    try:
        return zlib.decompressobj().decompress(blob[_BLOB["zlib_data"]], _MAX_BLOCK_BYTES)
    except (KeyError, zlib.error) as error:
        raise ValueError("a block cannot be unpacked") from error


def _fields(message: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield the number and the bytes of each field of a protocol buffer message."""
    at = 0
    while at < len(message):
        key, at = _varint(message, at)
        number, wire_type = divmod(key, 8)
        if wire_type == _VARINT:
            size = _varint(message, at)[1] - at
        elif wire_type == _WITH_LENGTH:
            size, at = _varint(message, at)
        elif wire_type in _FIXED_BYTES:
            size = _FIXED_BYTES[wire_type]
        else:
            raise ValueError("a block is damaged")
        yield number, message[at : at + size]
        at += size


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """Return the number that starts at `at`, and where the next thing starts."""
    value = 0
    for count, byte in enumerate(data[at : at + 10]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, at + count + 1
    raise ValueError("a block is damaged")


def _number(data: bytes) -> int:
    return _varint(data, 0)[0]


def _numbers(data: bytes) -> list[int]:
    numbers = []
    at = 0
    while at < len(data):
        number, at = _varint(data, at)
        numbers.append(number)
    return numbers


def _signed(zigzag: int) -> int:
    return (zigzag >> 1) ^ -(zigzag & 1)
