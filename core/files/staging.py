"""Write results so that a failure leaves no partial output, and the earlier output whole.

A lock keeps two runs from changing one folder at once. It is the operating system's, on a file in the folder, and ends
with its process, so a crash blocks nobody.
"""

from __future__ import annotations

import errno
import os
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ..values.errors import OutputError
from .scratch import new_folder

# Files that describe another file, and would misdescribe its replacement.
_SIDECAR_ENDINGS = (".aux.xml", ".ovr", "-wal", "-shm", "-journal")
_SHAPEFILE_INDEXES = (".qix", ".sbn", ".sbx")
_DATABASES = (".gpkg", ".sqlite")
_PATIENCE_S = 60.0


class Staging:
    """A staging holds scratch places beside the outputs of one run. Use `staged` to get one.

    What a run writes may rest on what it found in its outputs' places. So it is refused if another run has changed one
    of them in the meantime.
    """

    def __init__(self, inputs: Iterable[Path]) -> None:
        self._inputs = list(inputs)
        self._scratch: dict[Path, Path] = {}
        self._targets: set[Path] = set()
        self._found: dict[Path, tuple[int, ...] | None] = {}
        self._removed: list[tuple[Path, Path]] = []
        self._new_folders: list[Path] = []

    def path_for(self, target: Path | str) -> Path:
        """Return where to write the file that will become `target`. Files written beside it move along."""
        target = Path(target).expanduser().resolve()
        if target.is_dir():
            raise OutputError(f"“{target}” is a folder. Give a file name.")
        if target.exists() and any(source.exists() and target.samefile(source) for source in self._inputs):
            raise OutputError(f"“{target}” is also an input, and would be overwritten. Choose another name.")
        if target in self._targets:
            raise OutputError(f"Two outputs are both named “{target}”. Give each its own file.")
        self._targets.add(target)
        if target.parent not in self._scratch:
            self._new_folders += [folder for folder in reversed(target.parents) if not folder.exists()]
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                self._scratch[target.parent] = new_folder(target.parent, ".qsarenv-")
            except OSError as error:
                reason = "a file has that name" if isinstance(error, FileExistsError) else error.strerror
                raise OutputError(f"Cannot write into “{target.parent}”: {reason}. Choose another folder.") from error
        with locked(target.parent, "commit", _PATIENCE_S):
            self._found.setdefault(target, _version_of(target))
        return self._scratch[target.parent] / target.name

    def remove(self, target: Path) -> None:
        """Let `target` go when the outputs come, unless one of them takes its place."""
        aside = self.path_for(target)
        target = target.expanduser().resolve()
        self._targets.remove(target)
        self._removed.append((target, aside.with_name(f"{aside.name}.removed")))

    def targets(self) -> list[Path]:
        """Return the files that `commit` will make, replace or remove."""
        return [target for _, target in self._moves()] + [target for target, _ in self._removed]

    def commit(self) -> None:
        """Move everything into place, or if one file will not go, put the earlier ones back."""
        moves = self._moves()
        for written, _ in moves:
            _settle(written)
        with ExitStack() as locks, ExitStack() as undo:
            for folder in sorted(self._scratch):
                locks.enter_context(locked(folder, "commit", _PATIENCE_S))
            self._check_unchanged()
            for target, aside in self._removed:
                _set_aside(target, aside, undo)
            for written, target in moves:
                _put_in_place(written, target, undo)
            undo.pop_all()

    def _check_unchanged(self) -> None:
        for target, version in self._found.items():
            if _version_of(target) != version:
                raise OutputError(
                    f"Another run wrote “{target}” in the meantime, so this one has written nothing. Look at what is "
                    "there, and run this one again."
                )

    def _moves(self) -> list[tuple[Path, Path]]:
        """Return each written file, with its place."""
        return [
            (file, folder / file.name)
            for folder, scratch in self._scratch.items()
            for file in sorted(scratch.iterdir())
        ]

    def clean_up(self) -> None:
        """Remove the scratch folders, and the folders made for outputs that never came."""
        for scratch in self._scratch.values():
            shutil.rmtree(scratch, ignore_errors=True)
        for folder in reversed(self._new_folders):
            with suppress(OSError):
                folder.rmdir()


def _version_of(file: Path) -> tuple[int, ...] | None:
    """Return numbers that change when a file is replaced, or None if there is none.

    A database's size and time do not count, since they change when QGIS merely closes it.
    """
    try:
        status = file.stat()
    except FileNotFoundError:
        return None
    return (
        (status.st_ino,) if file.suffix.lower() in _DATABASES else (status.st_ino, status.st_size, status.st_mtime_ns)
    )


def _put_in_place(written: Path, target: Path, undo: ExitStack) -> None:
    """Replace `target` and take its sidecar files away. `undo` learns how to bring them all back."""
    earlier = _second_name(target, written.with_name(f"{written.name}.earlier"))
    written.replace(target)
    if earlier:
        undo.callback(earlier.replace, target)
    else:
        undo.callback(target.unlink)
    for sidecar in _sidecars(target):
        _set_aside(sidecar, written.with_name(f"{sidecar.name}.earlier"), undo)


def _set_aside(file: Path, aside: Path, undo: ExitStack) -> None:
    file.replace(aside)
    undo.callback(aside.replace, file)


def _sidecars(file: Path) -> list[Path]:
    """Return the files beside `file` that describe it."""
    possible = [file.with_name(file.name + ending) for ending in _SIDECAR_ENDINGS]
    if file.suffix == ".shp":
        possible += [file.with_suffix(suffix) for suffix in _SHAPEFILE_INDEXES]
    return [sidecar for sidecar in possible if sidecar.exists()]


def _settle(written: Path) -> None:
    """Bring a file to the disk. Some of GDAL's writers stop at a full one without a word, so one more byte must fit."""
    with written.open("rb+", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        file.write(b"\0")
        file.truncate(size)
        os.fsync(file.fileno())


def _second_name(file: Path, name: Path) -> Path | None:
    """Keep a file, if there is one, under another name as well."""
    if not file.exists():
        return None
    try:
        name.hardlink_to(file)
    except OSError:
        shutil.copyfile(file, name)  # a memory stick has no links
    return name


@contextmanager
def staged(inputs: Iterable[Path] = ()) -> Iterator[Staging]:
    """Yield a staging, whose outputs replace their targets if the block ends without an error.

    No output may be among `inputs`.
    """
    staging = Staging(inputs)
    try:
        yield staging
        staging.commit()
    except OSError as error:
        name = Path(error.filename2 or error.filename or "the output").name
        raise OutputError(
            f"Cannot write {name}: {error.strerror or error}. Check that the disk has room, and that the file is "
            "not open in QGIS or another program."
        ) from error
    finally:
        staging.clean_up()


if sys.platform == "win32":
    import msvcrt

    def _lock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

    def _release(descriptor: int, file: Path) -> None:
        """Unlock and remove the lock file. Windows removes none that another run has open, so that run keeps it."""
        with suppress(OSError):
            msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)
        os.close(descriptor)
        with suppress(OSError):
            file.unlink()

else:
    import fcntl

    def _lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def _release(descriptor: int, file: Path) -> None:
        """Remove the lock file while it is still locked, so that a run that has it open sees it must open anew."""
        with suppress(OSError):
            file.unlink()
        os.close(descriptor)


_PAUSE_S = 0.02


@contextmanager
def locked(folder: Path, purpose: str, patience_s: float) -> Iterator[None]:
    """Hold a folder for the block against other runs with the same purpose, or refuse if it stays taken.

    Where the file system has no locks, the block runs without one.
    """
    file = folder / f".qsarenv-{purpose}.lock"
    deadline_s = time.monotonic() + patience_s
    while True:
        try:
            descriptor = _acquire(file)
            break
        except BlockingIOError:
            if time.monotonic() >= deadline_s:
                raise OutputError(
                    f"Another run is writing into “{folder}”. Wait until it has ended, or choose another folder."
                ) from None
            time.sleep(_PAUSE_S)
    try:
        yield
    finally:
        if descriptor is not None:
            _release(descriptor, file)


def _acquire(file: Path) -> int | None:
    """Return the open and locked file, or None if it cannot be had at all. One that is taken is a BlockingIOError."""
    try:
        descriptor = os.open(file, os.O_RDWR | os.O_CREAT, 0o666)
    except OSError:
        return None
    try:
        _lock(descriptor)
        if os.path.samestat(os.fstat(descriptor), file.stat()):
            return descriptor
    except OSError as error:
        if error.errno not in (errno.EAGAIN, errno.EACCES, errno.ENOENT):
            _release(descriptor, file)
            return None
    os.close(descriptor)
    raise BlockingIOError
