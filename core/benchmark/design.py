"""Describe a benchmark: its scenarios, planners, teams and seeds, and the runs that they make."""

from __future__ import annotations

import hashlib
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain, count, product
from pathlib import Path
from typing import Any

from ..files.folders.scenarios import is_scenario_folder
from ..files.planner_files import PlannerChoice
from ..flight.mission import Mission, PlannerSettings
from ..flight.resource import check_plannable, team_of
from ..planning.planning import refuse_constraints
from ..probability.scenario import Scenario
from ..values.checks import check_choice
from ..values.errors import InputError
from ..values.limits import MAX_RADIUS_KM, MAX_RUNS
from ..values.parameters.mission import mission_fields
from ..values.parameters.planning import COUNT, SEED
from ..values.vocabulary import SIZES

KEY_COLUMNS = ("scenario", "size", "planner", "drones", "budget_km", "seed")
_STORED = ("altitude_m", "fov_deg", "overlap", "speed_mps", "horizon_s")


@dataclass(frozen=True, kw_only=True)
class Run:
    """A run is one planner on one scenario, with one mission and one seed."""

    scenario: str
    size: str
    planner: PlannerChoice
    mission: Mission
    seed: int
    planning: PlannerSettings
    persons: int
    launch_offset_m: Sequence[float] | None
    keeps_paths: bool

    @property
    def key(self) -> tuple[Any, ...]:
        """Return the run's values of `KEY_COLUMNS`."""
        budget_km = (self.mission.budget_m or 0) / 1000
        return self.scenario, self.size, self.planner.name, self.mission.drones, budget_km, self.seed


@dataclass(frozen=True, kw_only=True)
class Design:
    """A design runs every combination of its lists. `mission` gives the sensor, and any aircraft but the paper's.

    Budgets are per drone. Where there is a battery too, a sortie ends with whichever of the two runs out first.
    `launch_offset_m` is the launch point in metres east and north of each scenario's IPP.
    """

    scenarios: Mapping[str, Path | Scenario]
    planners: Sequence[PlannerChoice]
    sizes: Sequence[str]
    drones: Sequence[int]
    budgets_km: Sequence[float]
    seeds: Sequence[int]
    mission: Mission
    planning: PlannerSettings
    persons: int
    launch_offset_m: Sequence[float] | None = None
    keeps_paths: bool = False

    def __post_init__(self) -> None:
        if self.mission.team is not None:
            raise InputError(
                "A benchmark varies the number of drones and their budget, so it takes no team table. Compare planners "
                "for your team instead.",
                "team",
            )
        if self.mission.start is not None:
            raise InputError(
                "A benchmark's maps may lie anywhere, so it is flown by day. Leave out the start.", "start"
            )
        object.__setattr__(self, "mission", self.mission.or_ideal())
        runs = 1
        for name in ("scenarios", "planners", "sizes", "drones", "budgets_km", "seeds"):
            values = getattr(self, name)
            if not values or (len(values) <= MAX_RUNS and len(set(values)) < len(values)):
                raise InputError(f"Give at least one of the {name.removesuffix('_km')}, and each only once.", name)
            runs *= len(values)
        if runs > MAX_RUNS:
            raise InputError(f"That makes {runs:,} runs; the limit is {MAX_RUNS:,}. Split the benchmark.")
        for size in self.sizes:
            check_choice(size, SIZES, "size", "sizes")
        for seed in self.seeds:
            SEED.check(seed)
        COUNT.check(self.persons)
        self._check_launch()
        self._check_teams()

    def _check_launch(self) -> None:
        """Refuse a launch offset that is malformed, or that does not go with the other settings."""
        offset_m = self.launch_offset_m
        if offset_m is not None and (len(offset_m) != 2 or not math.hypot(*offset_m) <= 1000 * MAX_RADIUS_KM):
            raise InputError(
                f"Give two numbers, the metres east and north of the IPP, within {MAX_RADIUS_KM:g} km of it.",
                "launch_offset_m",
            )
        if offset_m is not None and self.mission.launches:
            raise InputError("The launch point is given twice. Leave out the point or the offset.", "launch_offset_m")
        if self.planning.conventions == "published":
            refuse_constraints(team_of(self.missions()[0]), has_others=offset_m is not None)

    def _check_teams(self) -> None:
        """Refuse at once what would fail in every run."""
        for mission in self.missions():
            try:
                mission.check_team(mission.drones)
            except InputError as error:
                if len(self.drones) == 1:
                    raise
                advice = "A value for each drone suits only one number of drones: run a benchmark for each."
                raise InputError(f"{error} {advice}", error.parameter) from None
            check_plannable(team_of(mission))

    @property
    def filled_mission(self) -> Mission:
        """Return the mission with its defaults filled in."""
        return self.mission.with_defaults()

    def missions(self) -> list[Mission]:
        """Return a mission for each number of drones and each budget."""
        teams = product(self.drones, self.budgets_km)
        return [
            replace(self.filled_mission, **mission_fields({"drones": drones, "budget_km": km})) for drones, km in teams
        ]

    def runs(self) -> Iterator[Run]:
        """Yield all runs, in the order of the results."""
        combinations = product(self.scenarios, self.sizes, self.planners, self.missions(), self.seeds)
        for scenario, size, planner, mission, seed in combinations:
            yield Run(
                scenario=scenario,
                size=size,
                planner=planner,
                mission=mission,
                seed=seed,
                planning=self.planning,
                persons=self.persons,
                launch_offset_m=self.launch_offset_m,
                keeps_paths=self.keeps_paths,
            )

    def settings(self) -> dict[str, Any]:
        """Return all that decides the results, but for the maps."""
        usual = asdict(Mission().or_ideal().with_defaults())
        sensor = {
            key: value for key, value in asdict(self.filled_mission).items() if key in _STORED or value != usual[key]
        }
        sensor.pop("budget_m", None)
        sensor.pop("drones", None)
        if self.launch_offset_m is not None:
            sensor["launch_offset_m"] = list(self.launch_offset_m)
        lists = {key: list(getattr(self, key)) for key in ("sizes", "drones", "budgets_km", "seeds")}
        planners = {each.name: each.code and f"{each.file_name} {fingerprint(each.code)}" for each in self.planners}
        planning = {key: getattr(self.planning, key) for key in ("conventions", "objective", "effort")}
        return {"planners": planners, **lists, **sensor, **planning, "persons": self.persons}


def fingerprint(data: bytes) -> str:
    """Return a short text that changes with `data`."""
    return hashlib.sha256(data).hexdigest()[:12]


def find_scenarios(sources: Sequence[Path]) -> dict[str, Path]:
    """Return the scenarios by their names, made unique. Each source is a scenario, or a folder of scenario folders."""
    found = [path.resolve() for source in sources for path in _scenarios_in(source)]
    paths = list(dict.fromkeys(found))
    return dict(zip(_unique_names(paths), paths, strict=True))


def _scenarios_in(source: Path) -> list[Path]:
    """Return the scenario folders in `source`, with "2" before "10", or else `source` itself."""
    if is_scenario_folder(source) or not source.is_dir():
        return [source]
    inside = [path for path in source.iterdir() if is_scenario_folder(path)]
    return sorted(inside, key=_with_padded_numbers) or [source]


def _with_padded_numbers(path: Path) -> str:
    """Return a path's name in a form that sorts its numbers by their values."""
    return re.sub(r"\d+", lambda number: number[0].zfill(9), path.name)


def _unique_names(paths: Sequence[Path]) -> list[str]:
    """Return the scenarios' names. One that is taken gets a number, since the folders above it are private."""
    names: list[str] = []
    for path in paths:
        name = _named_path(path).name
        numbered = (f"{name} ({number})" for number in count(2))
        names.append(next(each for each in chain([name], numbered) if each not in names))
    return names


def _named_path(scenario: Path) -> Path:
    """Return the path that ends in the scenario's name: its folder, or its raster without the suffix."""
    if scenario.name == "probability.tif":
        return scenario.parent
    return scenario.with_suffix("") if scenario.is_file() else scenario
