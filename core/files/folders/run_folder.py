"""Long work keeps its progress in a folder, so that it can resume."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ...values.errors import OutputError
from ..staging import locked, staged

FORMAT_VERSION = 1


@contextmanager
def claimed_folder(file: Path, settings: Mapping[str, Any], work: Sequence[str]) -> Iterator[None]:
    """Hold the folder of `file` for the block, as the only run in it and with the settings of the work that it has."""
    with suppress(OSError):  # writing the settings says what is wrong
        file.parent.mkdir(parents=True, exist_ok=True)
    with locked(file.parent, "run", patience_s=0):
        _record_settings(file, settings, work)
        yield


def _record_settings(file: Path, settings: Mapping[str, Any], work: Sequence[str]) -> None:
    """Record the settings in `file`, or refuse if the files beside it that `work` names were made with others."""
    wanted = json.loads(json.dumps({"format_version": FORMAT_VERSION, **settings}))
    if not any(file.with_name(name).exists() for name in work):
        with staged() as staging:
            staging.path_for(file).write_text(json.dumps(wanted, indent=2) + "\n", encoding="utf-8")
        return
    try:
        stored = dict(json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise OutputError(
            f"“{file.parent}” holds results, but no readable {file.name} with their settings. Choose a new folder."
        ) from error
    if changed := [key for key in wanted | stored if wanted.get(key) != stored.get(key)]:
        was = _quoted(stored.get(changed[0]))
        now = _quoted(wanted.get(changed[0]))
        raise OutputError(
            f"“{file.parent}” holds work with other settings, and the two must not be mixed: {changed[0]} was {was} "
            f"and is now {now}. Use the same settings to resume it, or choose a new folder."
        )


def _quoted(setting: object) -> str:
    return json.dumps(setting, ensure_ascii=False)[:200]


class Journal:
    """A journal keeps records as a line of JSON each, so that they survive a kill."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self) -> list[dict[str, Any]]:
        """Return the whole records. A line that a kill or a full disk cut short is passed over."""
        if not self._path.exists():
            return []
        records = []
        for line in self._path.read_bytes().splitlines():
            try:
                records.append(dict(json.loads(line)))
            except (ValueError, TypeError):
                continue
        return records

    def append(self, record: Mapping[str, Any]) -> None:
        """Add a record, which is on the disk when this returns."""
        try:
            with self._path.open("a", encoding="utf-8") as file:
                # The line break comes first, so that a record never continues a broken line.
                file.write("\n" + json.dumps(record))
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise OutputError(f"Cannot write “{self._path}”: {error.strerror}. Make room, then run again.") from error
