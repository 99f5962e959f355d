"""A lock keeps two runs from changing one folder at once.

The lock is the operating system's, on a file in the folder. It ends with its process, so a crash blocks nobody.
"""

from __future__ import annotations

import errno
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..values.errors import OutputError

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
