"""Scratch folders hold work in progress, and copies of files whose names pyogrio would misread.

The folders are made with a plain mkdir. On Windows, `tempfile.mkdtemp` makes one that only its owner can read, which
files keep when they move out of it, and it tries for hours in a folder that cannot be written to.
"""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4


def new_folder(parent: Path, prefix: str = "qsarenv-") -> Path:
    """Make an empty folder in `parent`, under a name that nothing else has."""
    folder = parent / f"{prefix}{uuid4().hex[:12]}"
    folder.mkdir()
    return folder


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield a new folder among the system's temporary files, which is removed when the block ends."""
    folder = new_folder(Path(tempfile.gettempdir()))
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def plain_name(path: Path, writing: bool = False) -> Iterator[Path]:
    """Yield a name under which pyogrio opens this very file, with those that belong to it, such as a shapefile's.

    pyogrio reads a path as a URL: “!” parts an archive from its member, and what follows “;” or a last “?” may be
    dropped. It then opens another file without a word. Such a file is read and written through a copy.
    """
    path = path.absolute()
    if _plain(str(path)) == str(path):
        yield path
        return
    with scratch_folder() as folder:
        stand_in = folder / _plain(path.name)
        _copy_family(path, stand_in)
        yield stand_in
        if writing:
            _copy_family(stand_in, path)


def _plain(name: str) -> str:
    return "".join(letter if letter.isprintable() and letter not in "!;?" else "_" for letter in name)


def _copy_family(source: Path, target: Path) -> None:
    """Copy the files that have the stem of `source`, and give them the stem of `target`."""
    for member in source.parent.iterdir():
        if member == source or (member.is_file() and member.name.startswith(f"{source.stem}.")):
            copy = shutil.copytree if member.is_dir() else shutil.copyfile
            copy(member, target.with_name(target.stem + member.name.removeprefix(source.stem)))
