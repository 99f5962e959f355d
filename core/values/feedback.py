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


def _python_warning(text: str) -> None:
    """Give a Python warning that points at the user's own line."""
    callers = [frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(inspect.currentframe())]
    ours = list(takewhile(lambda module: module.startswith(_CORE), callers))
    warnings.warn(text, SearchWarning, stacklevel=len(ours) + 1)


@dataclass(frozen=True)
class Feedback:
    """Feedback holds the callbacks of one run. By default, it uses the logger `qsarenv` and Python's `warnings`."""

    info: Callable[[str], None] = logging.getLogger("qsarenv").info
    warn: Callable[[str], None] = _python_warning
    on_progress: Callable[[float], None] = lambda _share: None
    is_cancelled: Callable[[], bool] = lambda: False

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


DEFAULT_FEEDBACK = Feedback()
SILENT = Feedback(info=lambda _text: None, warn=lambda _text: None)
