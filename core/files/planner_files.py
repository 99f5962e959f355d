"""Load planners from the user's Python files. Loading one runs its code."""

from __future__ import annotations

import hashlib
import importlib.util
import inspect
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path
from types import ModuleType
from typing import Any

from ..planning.own_planners import names_their_keywords, takes_only_keywords
from ..values.checks import check_choice
from ..values.errors import InputError, blaming, described
from ..values.planners import Planner, planner_names, register_planner
from .scratch import scratch_folder


@dataclass(frozen=True)
class PlannerChoice:
    """A choice names a planner. One from a file carries the file's `code`, so that other processes can load it too.

    A Python user may have `given` a function, or a planner that is to go by another name.
    """

    name: str
    file_name: str | None = None
    code: bytes | None = None
    folder: Path | None = None
    given: Planner | None = None

    def install(self) -> None:
        """Make the name known in this process."""
        if self.file_name is not None and self.code is not None:
            register_planner(self.name, _functions_in(self.file_name, self.code, self.folder)[self.name])


def choose_planners(items: Iterable[str]) -> list[PlannerChoice]:
    """Return the planners that the items name, each once.

    An item is a planner's name, FILE.py for all planners in a file, or FILE.py:NAME for one.
    """
    choices: list[PlannerChoice] = []
    for item in items:
        if item.strip():
            choices += _choices_for(item.strip())
    # A planner from a file takes the place of a bare name that is the same.
    by_name = {choice.name: choice for choice in choices}
    by_name |= {choice.name: choice for choice in choices if choice.code is not None}
    if clash := [each.name for each in choices if each.code not in (None, by_name[each.name].code)]:
        raise InputError(f"Two files both have a planner “{clash[0]}”. Rename one.", "planner_file")
    return [by_name[name] for name in dict.fromkeys(choice.name for choice in choices)]


def choose_planner(item: str, preferred: str = "") -> PlannerChoice:
    """Return the one planner that an item names. If its file has several, one must be called `preferred`."""
    choices = choose_planners([item])
    by_name = {choice.name: choice for choice in choices}
    if len(choices) == 1:
        return choices[0]
    if preferred not in by_name:
        raise InputError(f"Choose one of the file's planners ({', '.join(by_name)}), as in FILE.py:NAME.", "planner")
    return by_name[preferred]


def _choices_for(item: str) -> list[PlannerChoice]:
    file, _, name = item.rpartition(":")
    with blaming("planner_file"):
        if item.lower().endswith(".py"):
            return _from_file(Path(item), only="")
        if file.lower().endswith(".py"):
            return _from_file(Path(file), only=name)
    check_choice(item, planner_names(), "planner", "planner")
    return [PlannerChoice(item)]


def _from_file(path: Path, only: str) -> list[PlannerChoice]:
    try:
        code = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot open “{path}”: {error.strerror}. Check the name.") from error
    kinds = _planners_among(_functions_in(path.name, code, path.resolve().parent))
    names = list(dict.fromkeys(chain(*kinds))) if only else next(filter(None, kinds), [])
    if not names:
        raise InputError(f"“{path.name}” has no planner. Define one, as in “def sweep(scenario, mission, rng):”.")
    if only:
        check_choice(only, names, f"planner in {path.name} called", "planner")
        names = [only]
    choices = [PlannerChoice(name, path.name, code, path.resolve().parent) for name in names]
    for choice in choices:
        choice.install()
    return choices


@cache
def _functions_in(file_name: str, code: bytes, home: Path | None) -> dict[str, Callable[..., Any]]:
    """Return the public functions that a file itself defines, by name."""
    module = _load_module(file_name, code, home)
    return {
        name: function
        for name, function in vars(module).items()
        if not name.startswith("_") and inspect.isfunction(function) and function.__module__ == module.__name__
    }


def _planners_among(functions: dict[str, Callable[..., Any]]) -> list[list[str]]:
    """Return the names of the functions that may be planners, by kind.

    The first kind that a file has keeps its helpers out.
    """
    arguments = {name: list(inspect.signature(function).parameters) for name, function in functions.items()}
    return [
        [name for name, listed in arguments.items() if listed[:2] == ["scenario", "mission"] and len(listed) > 2],
        [name for name, function in functions.items() if names_their_keywords(function)],
        [name for name, listed in arguments.items() if len(listed) == 3],
        [name for name, function in functions.items() if takes_only_keywords(function)],
    ]


def _load_module(file_name: str, code: bytes, home: Path | None) -> ModuleType:
    """Run the code. Meanwhile it can import from `home`, its own folder, on machines that have that."""
    name = f"qsarenv_planner_{hashlib.sha256(code).hexdigest()[:16]}"
    with scratch_folder() as folder:
        path = folder / f"{Path(file_name).stem}.py"
        path.write_bytes(code)
        spec = importlib.util.spec_from_file_location(name, path)
        if spec is None or spec.loader is None:
            raise InputError(f"“{file_name}” is not a Python file. Choose one that ends in .py.")
        module = importlib.util.module_from_spec(spec)
        sys.modules[name] = module
        if home is not None and home.is_dir():
            module.__file__ = str(home / file_name)
        sys.path.append(str(home or folder))
        try:
            spec.loader.exec_module(module)
        except (Exception, SystemExit) as error:
            raise InputError(f"“{file_name}” cannot be loaded: {described(error)}. Mend the file.") from error
        finally:
            sys.path.remove(str(home or folder))
    return module
