"""Folders for work in progress.

They are made with a plain mkdir. On Windows, `tempfile.mkdtemp` makes one that only its owner can read, which files
keep when they move out of it, and it tries for hours in a folder that cannot be written to.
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
    """A new folder among the system's temporary files, which is removed when the block ends."""
    folder = new_folder(Path(tempfile.gettempdir()))
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
