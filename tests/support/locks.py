"""Windows's file locks, on Linux."""

import os
from contextlib import suppress
from pathlib import Path

DESCRIPTORS = Path("/proc/self/fd")


def open_files():
    files = set()
    for descriptor in DESCRIPTORS.iterdir():
        with suppress(OSError):
            files.add(descriptor.readlink())
    return files


def lock_open_files(monkeypatch):
    """An open file can be neither replaced nor renamed. Nor can those that a test adds to the set that this gives."""
    locked, replace = set(), Path.replace

    def unless_open(source, target):
        if {source, target} & (open_files() | locked):
            raise PermissionError(13, "Access is denied", os.fspath(target))
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", unless_open)
    return locked
