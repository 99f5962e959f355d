"""A case's record holds what people wrote down: its name, the person's description, a timed log and the closing."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from datetime import datetime, timezone, tzinfo
from typing import Any

from .checks import check_choice, check_text
from .clock_times import describe_moment, later, moment_text, stored_moment, zone_name
from .errors import InputError
from .limits import MAX_TEXT
from .position import Position
from .vocabulary import CLOSING, CLUE, NOTE, RESULT, TASKING

ENTRY_KINDS = (NOTE, CLUE, TASKING, RESULT, CLOSING)
FOUND, SUSPENDED = "found", "suspended"


@dataclass(frozen=True, kw_only=True)
class LogEntry:
    """An entry of the log says what happened at a time, and perhaps where. `kind` is one of `ENTRY_KINDS`."""

    time: datetime
    kind: str
    text: str
    place: Position | None = None

    def __post_init__(self) -> None:
        check_choice(self.kind, ENTRY_KINDS, "kind of entry", "kind")
        check_text(self.text, "text")
        _check_moment(self.time)
        if not self.text.strip():
            raise InputError("The entry is empty. Say what happened.", "text")

    def describe(self) -> str:
        """Return a line such as “2027-06-21 20:30  Clue: red cap (42.54000° N, 1.60000° E)”."""
        where = "" if self.place is None else f" ({self.place})"
        return f"{self.describe_time(self.time.tzinfo)}  {self.kind.capitalize()}: {self.text}{where}"

    def describe_time(self, zone: tzinfo | None) -> str:
        """Return the date and the time in a zone, to the nearest minute."""
        return f"{later(self.time.astimezone(zone), 29):%Y-%m-%d %H:%M}"


@dataclass(frozen=True, kw_only=True)
class Closing:
    """A case is closed at a time: with the `place` of the find, or without one if the search is suspended."""

    time: datetime
    place: Position | None = None
    note: str = ""

    def __post_init__(self) -> None:
        check_text(self.note, "note")
        _check_moment(self.time)

    @property
    def outcome(self) -> str:
        """Return "found" or "suspended"."""
        return SUSPENDED if self.place is None else FOUND

    def describe(self) -> str:
        """Return words such as “Suspended at 20:30 on 2027-06-21”."""
        where = "" if self.place is None else f", at {self.place}"
        return f"{self.outcome.capitalize()} at {describe_moment(self.time)}{where}"


@dataclass(frozen=True, kw_only=True)
class CaseRecord:
    """A record is the written side of a case. A scenario has it as `record`, and keeps it through updates.

    Attributes:
        incident: The case's name or number.
        description: The missing person, as searchers are to be told.
        time_zone: The zone that was given for the case, in which later steps read a time. None if none was.
        log: The clues, taskings, results and notes, in the order of their times. Each has its `time`, `kind`, `text`
            and perhaps a `place`.
        closing: None while the case is open. Otherwise it has the `outcome`, the `time`, the `place` and a `note`.

    Example:
        >>> scenario = build_scenario("47.11, 9.58", use_osm=False, subject="dementia", incident="Steg 14")
        >>> record = scenario.record.logged("note", "The hut is empty.")
        >>> record.incident, [entry.text for entry in record.log]
        ('Steg 14', ['The hut is empty.'])
    """

    incident: str = ""
    description: str = ""
    time_zone: str | None = None
    log: tuple[LogEntry, ...] = ()
    closing: Closing | None = None

    def __post_init__(self) -> None:
        check_text(self.incident, "incident")
        check_text(self.description, "description")
        if self.time_zone is not None:
            check_text(self.time_zone, "time_zone")
        object.__setattr__(self, "log", tuple(sorted(self.log, key=lambda entry: entry.time.timestamp())))

    def named(self, incident: str | None, description: str | None) -> CaseRecord:
        """Return the record with this name and description. One that is None or empty stays as it was."""
        return replace(self, incident=incident or self.incident, description=description or self.description)

    def logged(self, kind: str, text: str, time: datetime | None = None, place: Position | None = None) -> CaseRecord:
        """Return the record with one more entry. Without a `time` it is made now, by the clock of the last entry."""
        entry = LogEntry(time=time or now_in(self.zone), kind=kind, text=text, place=place)
        return replace(self, log=(*self.log, entry))

    def closed(self, closing: Closing) -> CaseRecord:
        """Return the record with this closing in place of any earlier one, which stays in the log."""
        text = ". ".join(filter(None, [closing.outcome.capitalize(), closing.note]))[:MAX_TEXT]
        return replace(self.logged(CLOSING, text, closing.time, closing.place), closing=closing)

    def reopened(self, time: datetime | None = None) -> CaseRecord:
        """Return the record of a case that goes on. The log says so if it was closed."""
        if self.closing is None:
            return self
        return replace(self.logged(NOTE, "The case is open again.", time), closing=None)

    @property
    def zone(self) -> tzinfo | None:
        """Return the time zone of the last entry, or None if there is none."""
        return self.log[-1].time.tzinfo if self.log else None

    def describe(self) -> list[str]:
        """Return lines with what is known of the name, the person and the closing."""
        closing = "" if self.closing is None else self.closing.describe()
        facts = {"Case": self.incident, "Person": self.description, "Closed": closing}
        return [f"{title}: {text}" for title, text in facts.items() if text]

    def describe_log(self) -> list[str]:
        """Return a line for each entry, all by the clock of the last, below a line that names its zone."""
        if not self.log:
            return ["The log is empty."]
        entries = [replace(entry, time=entry.time.astimezone(self.zone)) for entry in self.log]
        return [f"Log ({zone_name(entries[-1].time)}):", *(entry.describe() for entry in entries)]

    def to_json(self) -> dict[str, Any]:
        """Return the record as plain values for JSON."""
        return {
            "incident": self.incident,
            "description": self.description,
            "time_zone": self.time_zone,
            "log": [_timed_values(entry) for entry in self.log],
            "closing": None if self.closing is None else _timed_values(self.closing),
        }

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> CaseRecord:
        """Return the record that `to_json` wrote. No values give an empty one."""
        closing = values.get("closing")
        return cls(
            incident=values.get("incident", ""),
            description=values.get("description", ""),
            time_zone=values.get("time_zone"),
            log=tuple(LogEntry(**_timed_fields(entry)) for entry in values.get("log", ())),
            closing=None if closing is None else Closing(**_timed_fields(closing)),
        )


def now_in(zone: tzinfo | None) -> datetime:
    """Return the present moment, to the second, in a time zone or else in the computer's."""
    return datetime.now(timezone.utc).replace(microsecond=0).astimezone(zone)


def _check_moment(moment: datetime) -> None:
    if not isinstance(moment, datetime) or moment.utcoffset() is None:
        raise InputError(f"{moment!r} is no time with a zone. Give a datetime that has one.", "time")


def _timed_values(timed: LogEntry | Closing) -> dict[str, Any]:
    return asdict(timed) | {"time": moment_text(timed.time)}


def _timed_fields(values: dict[str, Any]) -> dict[str, Any]:
    place = values.get("place")
    return values | {"time": stored_moment(values["time"]), "place": None if place is None else Position(**place)}
