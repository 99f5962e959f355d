"""Long work reports its progress, messages and warnings through feedback, and learns from it that it should stop."""

from __future__ import annotations

import inspect
import logging
import traceback
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import takewhile

from .errors import CancelledError, SearchWarning
from .file_references import without_folders

_CORE = __name__.removesuffix("values.feedback")

WHEN_BUILT = "When the map was built: "
WHEN_ELEVATION_ADDED = "When the elevation was added: "


def fact_in(text: str) -> str:
    """Return a message without the words with which a scenario repeats a warning from when it was made."""
    return text.removeprefix(WHEN_BUILT).removeprefix(WHEN_ELEVATION_ADDED)


def _python_warning(text: str) -> None:
    """Give a Python warning that points at the user's own line."""
    callers = [frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(inspect.currentframe())]
    ours = list(takewhile(lambda module: module.startswith(_CORE), callers))
    warnings.warn(text, SearchWarning, stacklevel=len(ours) + 1)


@dataclass(frozen=True)
class Feedback:
    """Feedback holds the callbacks of one run. By default, it uses the logger `qsarenv` and Python's `warnings`.

    `warn` is for what the user can act on, `info` for what every user should read, and `detail` for what is shown only
    on request. By default, details go to the logger at the level DEBUG.
    """

    info: Callable[[str], None] = logging.getLogger("qsarenv").info
    warn: Callable[[str], None] = _python_warning
    on_progress: Callable[[float], None] = lambda _share: None
    is_cancelled: Callable[[], bool] = lambda: False
    detail: Callable[[str], None] = logging.getLogger("qsarenv").debug
    on_assumption: Callable[[str, str], None] | None = None
    on_status: Callable[[str], None] | None = None
    is_news: Callable[[str], bool] = lambda _fact: True
    """Whether no earlier step of the same model has told a fact. To ask counts as telling it."""

    def status(self, text: str) -> None:
        """Tell what the user is waiting for, such as a download. A `QuietLog` does not hold this back."""
        (self.on_status or self.info)(text)

    def assume(self, brief: str, text: str) -> None:
        """Tell what a result rests on. A `QuietLog` lists the few words of `brief`, and makes the `text` a detail."""
        if self.on_assumption is None:
            self.info(text)
        else:
            self.on_assumption(brief, text)

    def as_details(self) -> Feedback:
        """Return feedback whose messages are details. Its warnings stay warnings."""
        return replace(self, info=self.detail)

    def progress(self, share: float) -> None:
        """Report the share of the work done, from 0 to 1, and raise CancelledError if the user has cancelled."""
        self.on_progress(share)
        if self.is_cancelled():
            raise CancelledError("Cancelled. Nothing was written.")

    def part(self, start: float, end: float) -> Feedback:
        """Return feedback for a step that takes the progress from `start` to `end`."""
        return replace(self, on_progress=lambda share: self.on_progress(start + share * (end - start)))

    def without_repeats(self) -> Feedback:
        """Return feedback that gives each warning only once."""
        said: set[str] = set()

        def warn(text: str) -> None:
            if text not in said:
                said.add(text)
                self.warn(text)

        return replace(self, warn=warn)

    def recording(self, record: list[str]) -> Feedback:
        """Return feedback that also appends its warnings to `record`, without the folders that they name."""

        def warn(text: str) -> None:
            record.append(without_folders(text))
            self.warn(text)

        return replace(self, warn=warn)


class QuietLog:
    """A quiet log holds a run's messages back until its block ends, so that the result can be told first.

    It then tells each once: the warnings, the other messages, the assumptions as one line, and the details. Only a
    status is told at once.
    """

    def __init__(self, feedback: Feedback) -> None:
        self._feedback = feedback
        self._warnings: list[str] = []
        self._infos: list[str] = []
        self._details: list[str] = []
        self._statuses: set[str] = set()
        self.assumptions: dict[str, str] = {}
        """Each assumption's text leads to its few words."""

    def __enter__(self) -> Feedback:
        return replace(
            self._feedback,
            warn=self._warnings.append,
            info=self._infos.append,
            detail=self._details.append,
            on_assumption=lambda brief, text: self.assumptions.update({text: brief}),
            on_status=self._tell_status,
        )

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        feedback = self._feedback
        for text in dict.fromkeys(self._warnings):
            feedback.warn(text)
        for text in dict.fromkeys(self._infos):
            feedback.info(text)
        if error is None:
            self._tell_assumptions()
        for text in dict.fromkeys(self._details):
            feedback.detail(text)

    def _tell_status(self, text: str) -> None:
        if text not in self._statuses:
            self._statuses.add(text)
            self._feedback.status(text)

    def _tell_assumptions(self) -> None:
        """Hand the assumptions to a quiet log around this one, or else tell them as one line and as details."""
        feedback = self._feedback
        briefs = sorted(set(self.assumptions.values()), key=str.casefold)
        if feedback.on_assumption is None and (news := list(filter(feedback.is_news, briefs))):
            feedback.info(f"Assumed: {'; '.join(news)}. The verbose log has the details.")
        for text, brief in self.assumptions.items():
            if feedback.on_assumption is None:
                feedback.detail(text)
            else:
                feedback.on_assumption(brief, text)


DEFAULT_FEEDBACK = Feedback()
SILENT = Feedback(info=lambda _text: None, warn=lambda _text: None, detail=lambda _text: None)
