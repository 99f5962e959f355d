"""The parts of OpenStreetMap's PBF format that GDAL does not report: the header, whether the file is whole, and
the members of relations."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from datetime import datetime, timezone
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO

from ...landscape.tags import Relation

Box = tuple[float, float, float, float]

_MAX_BLOCK_BYTES = 32 * 2**20
_FIXED_BYTES = {1: 8, 5: 4}
_RELATION_FIELD = bytes([4 << 3 | 2])
_WAY = 1


def is_pbf(start: bytes) -> bool:
    """Whether a file that starts so is a PBF."""
    return b"OSMHeader" in start[:32]


def read_header(path: Path) -> tuple[list[Box], str | None]:
    """The bounds and the date in the header. Raises ValueError if the file is damaged or ends inside a block."""
    with path.open("rb") as file:
        blocks = list(_blocks(file, path.stat().st_size))
        header = dict(_fields(_block_data(file, *blocks[0])))
    boxes = []
    if 1 in header:
        sides = {number: _signed(_number(value)) / 1e9 for number, value in _fields(header[1])}
        boxes.append((sides.get(1, 0), sides.get(4, 0), sides.get(2, 0), sides.get(3, 0)))
    seconds = _number(header.get(32, b"\0"))
    return boxes, datetime.fromtimestamp(seconds, timezone.utc).date().isoformat() if 0 < seconds < 2**33 else None


def read_multipolygons(path: Path) -> Iterator[Relation]:
    """The multipolygon relations. They come last in a file, so blocks are read from the end until one has none."""
    with path.open("rb") as file:
        for offset, size in reversed(list(_blocks(file, path.stat().st_size))[1:]):
            block = list(_fields(_block_data(file, offset, size)))
            groups = [group for number, group in block if number == 2 and group[:1] == _RELATION_FIELD]
            if not groups:
                return
            texts = [text.decode(errors="replace") for _, text in _fields(dict(block)[1])]
            for relation in (dict(_fields(data)) for group in groups for _, data in _fields(group)):
                keys, values = (_numbers(relation.get(number, b"")) for number in (2, 3))
                tags = {texts[key]: texts[value] for key, value in zip(keys, values, strict=True)}
                if tags.get("type") == "multipolygon":
                    roles, steps, kinds = (_numbers(relation.get(number, b"")) for number in (8, 9, 10))
                    members = zip(accumulate(map(_signed, steps)), roles, kinds, strict=True)
                    ways = {member: texts[role] for member, role, kind in members if kind == _WAY}
                    yield Relation(id=(_number(relation[1]) + 2**63) % 2**64 - 2**63, tags=tags, roles=ways)


def _blocks(file: BinaryIO, file_size: int) -> Iterator[tuple[int, int]]:
    """The offset and the size of each block."""
    offset = 0
    while offset < file_size:
        file.seek(offset)
        header_size = int.from_bytes(file.read(4), "big")
        start = offset + 4 + header_size
        if start > file_size:
            raise ValueError("it ends in the middle of a block")
        size = _number(dict(_fields(file.read(min(header_size, 2**16)))).get(3, b"\0"))
        offset = start + size
        if offset > file_size or not 0 < size <= _MAX_BLOCK_BYTES:
            raise ValueError("it ends in the middle of a block")
        yield start, size


def _block_data(file: BinaryIO, offset: int, size: int) -> bytes:
    file.seek(offset)
    blob = dict(_fields(file.read(size)))
    try:
        return blob[1] if 1 in blob else zlib.decompressobj().decompress(blob[3], _MAX_BLOCK_BYTES)
    except (KeyError, zlib.error) as error:
        raise ValueError("a block cannot be unpacked") from error


def _fields(message: bytes) -> Iterator[tuple[int, bytes]]:
    """The number and the bytes of each field of a protocol buffer message."""
    at = 0
    while at < len(message):
        key, at = _varint(message, at)
        if key & 7 == 0:
            size = _varint(message, at)[1] - at
        elif key & 7 == 2:
            size, at = _varint(message, at)
        elif (size := _FIXED_BYTES.get(key & 7, 0)) == 0:
            raise ValueError("a block is damaged")
        yield key >> 3, message[at : at + size]
        at += size


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(data[at : at + 10]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, at + count + 1
    raise ValueError("a block is damaged")


def _number(data: bytes) -> int:
    return _varint(data, 0)[0]


def _numbers(data: bytes) -> list[int]:
    numbers, at = [], 0
    while at < len(data):
        number, at = _varint(data, at)
        numbers.append(number)
    return numbers


def _signed(zigzag: int) -> int:
    return (zigzag >> 1) ^ -(zigzag & 1)
