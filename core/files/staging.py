"""Writing results so that a failure leaves no partial output, and the earlier output whole."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..values.errors import OutputError

# Files that describe another file, and would misdescribe its replacement.
_SIDECAR_ENDINGS = (".aux.xml", ".ovr", "-wal", "-shm", "-journal")
_SHAPEFILE_INDEXES = (".qix", ".sbn", ".sbx")


class Staging:
    """Scratch places beside the outputs of one run. Use `staged` to get one."""

    def __init__(self, inputs: Iterable[Path]) -> None:
        self._inputs = list(inputs)
        self._scratch: dict[Path, Path] = {}
        self._targets: set[Path] = set()
        self._new_folders: list[Path] = []

    def path_for(self, target: Path | str) -> Path:
        """Where to write the file that will become `target`. Files written beside it move along."""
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
                self._scratch[target.parent] = Path(tempfile.mkdtemp(prefix=".qsarenv-", dir=target.parent))
            except OSError as error:
                reason = "a file has that name" if isinstance(error, FileExistsError) else error.strerror
                raise OutputError(f"Cannot write into “{target.parent}”: {reason}. Choose another folder.") from error
        return self._scratch[target.parent] / target.name

    def commit(self) -> None:
        """Move everything into place."""
        for folder, scratch in self._scratch.items():
            for written in sorted(scratch.iterdir()):
                target = folder / written.name
                stale = [target.with_name(target.name + ending) for ending in _SIDECAR_ENDINGS]
                stale += [target.with_suffix(suffix) for suffix in _SHAPEFILE_INDEXES if target.suffix == ".shp"]
                written.replace(target)
                for sidecar in stale:
                    sidecar.unlink(missing_ok=True)

    def clean_up(self) -> None:
        """Remove the scratch folders, and the folders made for outputs that never came."""
        for scratch in self._scratch.values():
            shutil.rmtree(scratch, ignore_errors=True)
        for folder in reversed(self._new_folders):
            with suppress(OSError):
                folder.rmdir()


@contextmanager
def staged(inputs: Iterable[Path] = ()) -> Iterator[Staging]:
    """Outputs staged in the block replace their targets if it ends without an error. None may be among `inputs`."""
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
