"""An algorithm's numbers, texts, choices, file names and points are read here."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from qgis.core import QgsProperty, QgsVariantUtils

from ...core.jobs.arguments import position_of
from ...core.jobs.layers import position_at
from ...core.values.errors import InputError, blaming
from ...core.values.feedback import Feedback, QuietLog
from ...core.values.parameters import kinds
from ...core.values.position import Position
from ..runtime.algorithm_run import AlgorithmRun
from ..runtime.layers import crs_text
from .choices import chosen_names, meaning_of_numbers
from .definitions import CLASS_TABLE
from .points import is_typed


class PlainInputs:
    """These methods read the parameters that take no layers."""

    def __init__(self, run: AlgorithmRun) -> None:
        self._run = run
        self._algorithm = run.algorithm
        self._feedback = run.core_feedback()

    @contextmanager
    def quiet_log(self, feedback: Feedback) -> Iterator[Feedback]:
        """Yield the feedback of a `QuietLog`, which also holds back what reading the inputs has to say."""
        outer = self._feedback
        with QuietLog(feedback) as quiet:
            self._feedback = quiet.part(0, 0)
            yield quiet
        self._feedback = outer

    def is_given(self, key: str) -> bool:
        """Return whether the user gave a parameter a value."""
        return self._run.is_given(key)

    def values(self, parameters: Iterable[kinds.Parameter]) -> dict[str, Any]:
        """Return the value of each of the table's parameters, by its key."""
        return {parameter.key: self.value(parameter) for parameter in parameters}

    def value(self, parameter: kinds.Parameter) -> Any:
        """Return a number, choice, switch or text of the table. One that was left out has its declared default."""
        key = parameter.key.upper()
        if key == "CLASSES" and (rows := self._class_rows()):
            if self.is_given(key):
                raise InputError("The classes are given twice, as text and in the table. Clear one of them.", key)
            return rows
        if not self.is_given(key):
            return parameter.default
        match parameter:
            case kinds.Count():
                return self.integer(key)
            case kinds.Number():
                return self.number(key)
            case kinds.Switch():
                return self.flag(key)
            case kinds.Choice(several=True):
                return self.choices(key)
            case kinds.Choice() | kinds.Text():
                return self.text(key)
        raise TypeError(f"A {type(parameter).__name__} is read by a method of its own.")

    def number(self, key: str) -> float:
        """Return a parameter's value as a number."""
        return float(self._run.value(self._algorithm.parameterAsDouble, key))

    def integer(self, key: str) -> int:
        """Return a parameter's value as a whole number, and refuse a fraction, which QGIS would round."""
        number = self.number(key)
        if not number.is_integer():
            raise InputError(f"{number:g} is not a whole number. Give one.", key)
        return int(number)

    def flag(self, key: str) -> bool:
        """Return whether a switch is on."""
        return bool(self._run.value(self._algorithm.parameterAsBoolean, key))

    def text(self, key: str) -> str:
        """Return a parameter's value as text, without outer spaces. A choice gives its name."""
        if self._run.has(key) and self._algorithm.parameterDefinition(key).type() == "enum":
            return self.choice(key)
        return str(self._run.value(self._algorithm.parameterAsString, key)).strip()

    def choice(self, key: str) -> str:
        """Return the name that is chosen, or else the default, or an empty text if there is neither."""
        return next(iter(self.choices(key)), None) or self._algorithm.parameterDefinition(key).defaultValue() or ""

    def choices(self, key: str) -> list[str]:
        """Return the names that are chosen in a list. One that was given empty has none, and not its default.

        QGIS's own readers would turn a misspelt name or a number into the default.
        """
        definition = self._algorithm.parameterDefinition(key)
        value = self._run.parameters.get(key, definition.defaultValue())
        if isinstance(value, QgsProperty):
            value, _ = self._run.thread.call(value.value, self._run.context.expressionContext())
        names = chosen_names(definition, value)
        if meaning := meaning_of_numbers(definition, value):
            self._feedback.info(meaning)
        return names

    def path(self, key: str) -> Path | None:
        """Return the file or folder that a parameter names, or None if it names none."""
        name = self._run.value(self._algorithm.parameterAsFile, key)
        return Path(name) if name else None

    def folder_output(self, key: str) -> Path | None:
        """Return the folder that an output is to go to, or None if none is given."""
        name = self._run.value(self._algorithm.parameterAsFileOutput, key) if self.is_given(key) else None
        return Path(name) if name else None

    def paths(self, key: str) -> list[Path]:
        """Return a list of files. A model gives an empty name for none, which must not mean the working directory."""
        return [Path(name) for name in self._run.value(self._algorithm.parameterAsFileList, key) if name.strip()]

    def position(self, key: str) -> Position | None:
        """Return the position of a point parameter. A point without a CRS is in the project's."""
        if not self.is_given(key):
            return None
        if is_typed(typed := self._run.parameters[key]):
            return position_of(typed, key, self._feedback)
        point = self._run.value(self._algorithm.parameterAsPoint, key)
        reference = self._run.value(self._algorithm.parameterAsPointCrs, key)
        crs = self._run.thread.call(crs_text, reference)
        projected_in = None if reference.isGeographic() else str(reference.description())
        with blaming(key):
            return position_at(point.x(), point.y(), None if point.isEmpty() else crs, projected_in)

    def _class_rows(self) -> str:
        """Return the filled rows of the table of classes, as the lines that core reads."""
        if not self.is_given(CLASS_TABLE):
            return ""
        given = self._run.value(self._algorithm.parameterAsMatrix, CLASS_TABLE)
        cells = ["" if QgsVariantUtils.isNull(cell) else " ".join(str(cell).split()) for cell in given]
        if isinstance(self._run.parameters[CLASS_TABLE], str):  # QGIS reads the digits in such a text as a float
            cells = [cell.strip() for cell in self._run.parameters[CLASS_TABLE].split(",")]
        if any(cells) and len(cells) % 4:
            raise InputError("Each row needs four cells: layer, field, value and class.", CLASS_TABLE)
        rows = [cells[start : start + 4] for start in range(0, len(cells), 4)]
        return "".join("{}|{}|{}={}\n".format(*row) for row in rows if any(row))
