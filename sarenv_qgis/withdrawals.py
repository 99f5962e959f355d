"""The dock remembers each sortie's mission files, and moves them aside when it withdraws the sortie."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any

from ..core.jobs.tasking import Tasking
from ..core.values.sortie_states import sortie_title
from ..processing_provider.resources import tr

_SUBFOLDER = "withdrawn"

Filed = dict[str, Any]
"""The `files` of a `drone`'s `sortie` lie in a `folder`, whose name is the `version`. It may be `withdrawn`."""


def filed_in(written: Tasking) -> list[Filed]:
    folder = written.folder or Path()
    return [
        {
            "drone": each.name,
            "sortie": each.number,
            "version": folder.name,
            "folder": str(folder),
            "files": [(each.written.folder / name).as_posix() for name in each.briefing.files],
            "withdrawn": False,
        }
        for each in written.sorties
        if each.written is not None
    ]


def withdraw(filed: Sequence[Filed], sorties: Collection[tuple[str, int]] | None) -> tuple[list[Filed], list[str]]:
    """Move the files of some sorties, or of all. Return the new records, and a warning for each file that stays."""
    records, warnings = [], []
    for each in filed:
        is_due = not each["withdrawn"] and (sorties is None or (each["drone"], each["sortie"]) in sorties)
        records.append(each | {"withdrawn": True} if is_due else each)
        for name in each["files"] if is_due and each["folder"] else ():
            try:
                _move_aside(Path(each["folder"]), Path(name))
            except OSError as error:
                text = tr("“{}” is withdrawn, but could not be moved: {}. Take it out of {} yourself.")
                warnings.append(text.format(name, error.strerror, each["version"]))
    return records, warnings


def _move_aside(folder: Path, name: Path) -> None:
    """Move a file that is still there into the subfolder, where it replaces none."""
    if (folder / name).is_file():
        usual = folder / _SUBFOLDER / name
        usual.parent.mkdir(parents=True, exist_ok=True)
        targets = chain([usual], (usual.with_stem(f"{usual.stem}-{number}") for number in count(2)))
        (folder / name).rename(next(each for each in targets if not each.exists()))


def titles_by_version(filed: Sequence[Filed]) -> dict[str, list[str]]:
    titles: dict[str, list[str]] = {}
    for each in filed:
        titles.setdefault(each["version"], []).append(sortie_title(each["drone"], each["sortie"]))
    return titles
