"""File names that pyogrio takes for something else.

It reads a path as a URL: “!” parts an archive from its member, and what follows “;” or a last “?” may be dropped. It
then opens another file without a word. Such a file is read and written through a copy under a plain name.
"""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .scratch import scratch_folder


@contextmanager
def plain_name(path: Path, writing: bool = False) -> Iterator[Path]:
    """A name under which pyogrio opens this very file, with those that belong to it, such as a shapefile's."""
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
