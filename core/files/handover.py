"""A handover file is a zip of a whole case. Its index, case.json, says what each member is.

Nothing in it names a folder of the machine that made it. A path among a window's settings becomes a member.
"""

from __future__ import annotations

import json
import re
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from ..values.case_record import CaseRecord
from ..values.errors import InputError, OutputError, SearchError
from ..values.feedback import Feedback
from ..values.file_references import is_absolute_path, name_in, remember_as, without_folders
from ..values.product import NAME, VERSION
from .folders.layout import MAP_FILE
from .rasters.probability_raster import FORMAT_VERSION
from .records import DAMAGE
from .staging import Staging

INDEX_FILE = "case.json"
SCENARIO_FOLDER = "scenario"
_MEMBER = "packed_as"
_MOST_BYTES = 4 * 2**30
_MOST_MEMBERS = 20_000
_MOST_INDEX_BYTES = 32 * 2**20
_SIDECARS = (".shx", ".dbf", ".prj", ".cpg", ".tfw")
_LONGEST_NAME = 100
_LONGEST_SUFFIX = 20
_UNFIT_FOR_NAMES = re.compile(r'[\x00-\x1f<>:"/\\|?*]')
WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Index:
    """An index has each member of each group by its name, a window's `settings`, and a copy of the case's `record`."""

    record: CaseRecord
    groups: dict[str, dict[str, str]] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)


class Contents:
    """The contents of a handover file are gathered in a folder, each under a name that suits every system."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.groups: dict[str, dict[str, str]] = {}
        self._taken: set[str] = set()
        self._sizes: list[int] = []

    def place_for(self, group: str, name: str, file_name: str) -> Path:
        """Return where to write the file or the folder that `group` holds under `name`."""
        place = self._free_place(group, file_name)
        self.groups.setdefault(group, {})[name] = place.relative_to(self.folder).as_posix()
        return place

    def copy(self, group: str, name: str, source: Path) -> str:
        """Copy a file with its sidecars, or a folder with all that is in it, and return the member."""
        place = self.place_for(group, name, source.absolute().name)
        member = self.groups[group][name]
        if source.is_dir():
            files = list(islice(filter(Path.is_file, source.rglob("*")), _MOST_MEMBERS + 1))
        else:
            files = [source, *filter(Path.is_file, {source.with_suffix(each) for each in _SIDECARS} - {source})]
        if not files:
            raise InputError(f"The folder “{source}” is empty. Leave it out.")
        self._sizes += [each.stat().st_size for each in files]
        _check_size(self._sizes, "The case", "Leave out videos, and what the map counts already.")
        for file in sorted(files):
            if source.is_dir():
                folders = map(_plain_name, file.relative_to(source).parent.parts)
                shutil.copyfile(file, self._free_place("/".join([member, *folders]), file.name))
            else:
                shutil.copyfile(file, place if file == source else place.with_suffix(file.suffix))
        return member

    def _free_place(self, folder: str, file_name: str) -> Path:
        """Return a place that no other member has, even where letter case makes no difference."""
        member = f"{folder}/{_plain_name(file_name)}"
        number = 1
        while member.casefold() in self._taken:  # in a folder of its own, since a log's name may tell its drone
            number += 1
            member = f"{folder}/{number}/{_plain_name(file_name)}"
        self._taken.add(member.casefold())
        (self.folder / member).parent.mkdir(parents=True, exist_ok=True)
        return self.folder / member

    def write(self, record: CaseRecord, settings: dict[str, Any], file: Path, feedback: Feedback) -> None:
        """Write the zip, with its index."""
        index = {
            "format_version": FORMAT_VERSION,
            "made_with": f"{NAME} {VERSION}",
            "record": record.to_json(),
            "groups": self.groups,
            "settings": settings,
        }
        members = sorted(each for each in self.folder.rglob("*") if each.is_file())
        _check_size([each.stat().st_size for each in members], "The case", "Leave out earlier periods and logs.")
        with ZipFile(file, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.writestr(INDEX_FILE, json.dumps(index, indent=1))
            for done, member in enumerate(members):
                feedback.progress(done / len(members))
                archive.write(member, member.relative_to(self.folder).as_posix())


def _plain_name(name: str) -> str:
    """Return a file's name as every system takes it."""
    plain = PurePosixPath(_UNFIT_FOR_NAMES.sub("_", name).strip(" .") or "_")
    stem = plain.stem.encode(errors="replace")[:_LONGEST_NAME].decode(errors="ignore").rstrip(" .")
    return ("_" if WINDOWS_DEVICE.match(plain.name) else "") + stem + plain.suffix[:_LONGEST_SUFFIX].rstrip()


def _check_size(sizes: list[int], subject: str, advice: str) -> None:
    if len(sizes) > _MOST_MEMBERS or sum(sizes) > _MOST_BYTES:
        raise InputError(f"{subject} holds more than {_MOST_BYTES / 2**30:g} GB or {_MOST_MEMBERS:,} files. {advice}")


def without_paths(value: Any, member_for: Callable[[str], str | None]) -> Any:
    """Return JSON values with the member that `member_for` gives in place of each path, or else with empty text."""
    if isinstance(value, dict):
        return {bare_text(key): without_paths(each, member_for) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [without_paths(each, member_for) for each in value]
    if not isinstance(value, str) or not is_absolute_path(value):
        return bare_text(value)
    file, bar, part = value.partition("|")
    member = member_for(file)
    return "" if member is None else {_MEMBER: f"{member}{bar}{part}"}


def bare_text(value: Any) -> Any:
    """Return text with only the last name of any path that it is or quotes. Other values stay as they are."""
    if not isinstance(value, str):
        return value
    return name_in(value) if is_absolute_path(value) else without_folders(value)


def _with_paths(value: Any, folder: Path) -> Any:
    """Return what `without_paths` made with the path in `folder` of each member."""
    if isinstance(value, list):
        return [_with_paths(each, folder) for each in value]
    if not isinstance(value, dict):
        return value
    if set(value) == {_MEMBER}:
        member, bar, part = value[_MEMBER].partition("|")
        return f"{folder / _checked(member)}{bar}{part}"
    return {key: _with_paths(each, folder) for key, each in value.items()}


def stage_contents(file: Path, folder: Path, staging: Staging, feedback: Feedback) -> Index:
    """Stage all that a handover file holds in a folder, where it replaces nothing, and return its index."""
    with _opened(file) as archive:
        members = [each for each in archive.infolist() if not each.is_dir() and each.filename != INDEX_FILE]
        _check_size([each.file_size for each in members], f"“{file.name}”", "Have it packed again with fewer logs.")
        index = _read_index(archive, file, folder)
        if len({_checked(each.filename).casefold() for each in members}) < len(members):
            raise ValueError("two of its files have one name")
        for done, member in enumerate(members):
            feedback.progress(done / len(members))
            target = folder / member.filename
            if target.exists() or target.is_symlink():
                raise OutputError(f"“{target}” is there already, and would be lost. Choose a new folder.", "folder")
            staged = staging.path_for(target)
            with archive.open(member) as source, staged.open("wb") as copy:
                shutil.copyfileobj(source, copy)
            remember_as(staged, target)
    return index


@contextmanager
def _opened(file: Path) -> Iterator[ZipFile]:
    """Yield a zip, and tell of any damage that shows while it is read."""
    if not file.is_file():
        raise InputError(f"There is no file “{file}”. Check the name.")
    try:
        with ZipFile(file) as archive:
            if any(each.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for each in archive.infolist()):
                raise ValueError("it is compressed in an unusual way")
            if any(each.header_offset < 0 for each in archive.infolist()):
                raise ValueError("its list of files is wrong")
            yield archive
    except SearchError:
        raise
    except (BadZipFile, EOFError, RuntimeError, zlib.error, *DAMAGE) as error:
        raise InputError(
            f"“{file.name}” is no handover file, or is damaged ({error}). Have it sent again, or packed again."
        ) from error


def _read_index(archive: ZipFile, file: Path, folder: Path) -> Index:
    """Return the index, and refuse a file that lacks any member which that lists."""
    names = set(archive.namelist())
    if INDEX_FILE not in names:
        raise InputError(f"“{file.name}” is no handover file: it has no {INDEX_FILE}. Choose one that was packed.")
    if archive.getinfo(INDEX_FILE).file_size > _MOST_INDEX_BYTES:
        raise ValueError(f"its {INDEX_FILE} has more than {_MOST_INDEX_BYTES / 2**20:g} MB")
    values = json.loads(archive.read(INDEX_FILE))
    if values["format_version"] > FORMAT_VERSION:
        raise InputError(f"“{file.name}” was packed by a later release. Update {NAME}.")
    groups = {group: dict(members) for group, members in values["groups"].items()}
    listed = [_checked(member) for members in groups.values() for member in members.values()]
    folders = {str(parent) for name in names for parent in PurePosixPath(name).parents}
    if missing := sorted({f"{SCENARIO_FOLDER}/{MAP_FILE}", *listed} - names - folders):
        raise ValueError(f"{missing[0]} is missing")
    settings = _with_paths(dict(values["settings"]), folder)
    return Index(record=CaseRecord.from_json(values["record"]), groups=groups, settings=settings)


def _checked(member: str) -> str:
    """Return a member's name, and refuse one that leads out of the folder, or that some system does not take."""
    for part in member.split("/"):
        if not part or part[-1] in " ." or _UNFIT_FOR_NAMES.search(part) or WINDOWS_DEVICE.match(part):
            raise ValueError(f"“{member}” is no name for a file inside it")
    return member
