"""What a benchmark consists of, and a single run of it."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from ..files.folders.scenarios import is_scenario_folder
from ..files.planner_files import PlannerChoice
from ..flight.mission import Mission, PlannerSettings
from ..planning.planning import plan_paths
from ..probability.persons import sample_persons
from ..probability.scenario import Scenario
from ..scoring.scoring import score_paths
from ..values.checks import check_choice, check_count, check_seed
from ..values.errors import CancelledError, InputError, SearchError, described
from ..values.feedback import SILENT, Feedback
from ..values.limits import MAX_PERSONS, MAX_RUNS
from ..values.vocabulary import SIZES

KEY_COLUMNS = ("scenario", "size", "planner", "drones", "budget_km", "seed")
TIMELINE_COLUMNS = ("time_min", "probability", "discounted_probability", "persons_found")
_TIMELINE_ROWS = 60


@dataclass(frozen=True, kw_only=True)
class Run:
    """One planner on one scenario."""

    scenario: str
    size: str
    planner: PlannerChoice
    mission: Mission
    seed: int
    planning: PlannerSettings
    persons: int

    @property
    def key(self) -> tuple[Any, ...]:
        """The values of `KEY_COLUMNS`."""
        return self.scenario, self.size, self.planner.name, self.mission.drones, self.mission.budget_m / 1000, self.seed


@dataclass(frozen=True, kw_only=True)
class Design:
    """Every combination of the lists is run. `mission` gives the sensor; budgets are per drone."""

    scenarios: Mapping[str, Path]
    planners: Sequence[PlannerChoice]
    sizes: Sequence[str]
    drones: Sequence[int]
    budgets_km: Sequence[float]
    seeds: Sequence[int]
    mission: Mission
    planning: PlannerSettings
    persons: int

    def __post_init__(self) -> None:
        count = 1
        for name in ("scenarios", "planners", "sizes", "drones", "budgets_km", "seeds"):
            values = getattr(self, name)
            if not values or (len(values) <= MAX_RUNS and len(set(values)) < len(values)):
                raise InputError(f"Give at least one of the {name.removesuffix('_km')}, and each only once.", name)
            count *= len(values)
        if count > MAX_RUNS:
            raise InputError(f"That makes {count:,} runs; the limit is {MAX_RUNS:,}. Split the benchmark.")
        for size in self.sizes:
            check_choice(size, SIZES, "size", "sizes")
        for seed in self.seeds:
            check_seed(seed)
        check_count(self.persons, "The number of persons", "count", at_least=1, at_most=MAX_PERSONS)
        self.missions()

    def missions(self) -> list[Mission]:
        sensor = asdict(self.mission)
        return [
            Mission.from_user_units(sensor | {"drones": n, "budget_km": km})
            for n, km in product(self.drones, self.budgets_km)
        ]

    def runs(self) -> Iterator[Run]:
        """In the order of the results."""
        for scenario, size, planner, mission, seed in product(
            self.scenarios, self.sizes, self.planners, self.missions(), self.seeds
        ):
            yield Run(
                scenario=scenario,
                size=size,
                planner=planner,
                mission=mission,
                seed=seed,
                planning=self.planning,
                persons=self.persons,
            )

    def settings(self) -> dict[str, Any]:
        """All that decides the results, but for the maps."""
        sensor = {
            key: getattr(self.mission, key) for key in ("altitude_m", "fov_deg", "overlap", "speed_mps", "horizon_s")
        }
        lists = {key: list(getattr(self, key)) for key in ("sizes", "drones", "budgets_km", "seeds")}
        planners = {each.name: each.code and f"{each.file_name} {fingerprint(each.code)}" for each in self.planners}
        planning = {key: getattr(self.planning, key) for key in ("conventions", "objective", "effort")}
        return {"planners": planners, **lists, **sensor, **planning, "persons": self.persons}


def fingerprint(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


def find_scenarios(sources: Sequence[Path]) -> dict[str, Path]:
    """Each source is a scenario, or a folder of scenario folders. The keys are their names, made unique."""
    found: list[Path] = []
    for source in sources:
        inside = (
            []
            if is_scenario_folder(source) or not source.is_dir()
            else list(filter(is_scenario_folder, source.iterdir()))
        )
        found += sorted(inside, key=lambda path: re.sub(r"\d+", lambda number: number[0].zfill(9), path.name)) or [
            source
        ]
    paths = list(dict.fromkeys(path.resolve() for path in found))
    places = [
        path.parent if path.name == "probability.tif" else path.with_suffix("") if path.is_file() else path
        for path in paths
    ]
    for depth in range(1, max((len(place.parts) for place in places), default=0) + 1):
        names = ["/".join(place.parts[-depth:]) for place in places]
        if len(set(names)) == len(names):
            return dict(zip(names, paths, strict=True))
    return {str(path): path for path in paths}


def carry_out(run: Run, scenario: Scenario, feedback: Feedback = SILENT) -> dict[str, Any]:
    """The run's record. Whatever the planner does wrong becomes its `error`."""
    try:
        run.planner.install()
        # The planner gets a copy, so that nothing it does to the scenario reaches other runs.
        paths = plan_paths(
            replace(scenario), run.planner.name, run.mission, run.seed, **asdict(run.planning), feedback=feedback
        )
        persons = sample_persons(scenario, run.persons, seed=run.seed)
        score = score_paths(
            scenario, paths, run.mission, persons, conventions=run.planning.conventions, feedback=feedback
        )
    except CancelledError:
        raise
    except Exception as error:  # noqa: BLE001 - the row says why, and the other runs go on
        return failure(run, scenario, str(error) if isinstance(error, SearchError) else described(error))
    stride = -(-len(score.timeline) // _TIMELINE_ROWS)
    timeline = score.timeline.iloc[[*range(0, len(score.timeline) - 1, stride), -1]]
    return failure(run, scenario, "") | score.summary() | {"timeline": timeline[list(TIMELINE_COLUMNS)].to_dict("list")}


def failure(run: Run, scenario: Scenario, error: str) -> dict[str, Any]:
    """A record without scores."""
    kind = {key: getattr(scenario.profile, key, None) for key in ("terrain", "climate")}
    return (
        dict(zip(KEY_COLUMNS, run.key, strict=True)) | kind | {"conventions": run.planning.conventions, "error": error}
    )
