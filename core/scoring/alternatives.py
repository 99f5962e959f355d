"""Several plans on one map are ranked, and what is said of each is told once."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import geopandas as gpd
import pandas as pd

from ..flight.notes import describe_basis
from ..flight.violations import summaries_of
from ..values.aircraft import IDEAL
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.vocabulary import SCORE_TITLES
from .own_fields import with_room_for, with_scores
from .score import PAPERS_NAME, Score

ALL_LINES = "all lines"
"""The one plan has this name if a layer is not split into alternatives."""

_FIGURES = (
    *SCORE_TITLES,
    "upper_bound",
    "search_area_share",
    "area_km2",
    "length_km",
    "turns_per_km",
    "waypoints_per_km",
    "conventions",
    "aircraft",
    "camera",
    "model",
)
_OF_A_DRONE = (*SCORE_TITLES, "area_km2", "duration_min")


@dataclass(frozen=True, kw_only=True, eq=False)
class Alternatives:
    """Alternatives are the plans in one layer, each scored as if the others were not flown. `score_paths` makes them.

    Attributes:
        scores: Each plan's `Score` by its name, the best first.
        is_split: Whether the layer was split. If not, its one plan is called "all lines".

    Example:
        >>> scenario = load_scenario("steg")
        >>> x, y = scenario.ipp_xy
        >>> lines = [[(x, y), (x + 100, y)], [(x, y), (x + 900, y)]]
        >>> alternatives = score_paths(scenario, lines, each_feature=True)
        >>> alternatives.best, alternatives.ranking()["plan"].tolist()
        ('line 2', ['line 2', 'line 1'])
    """

    scores: Mapping[str, Score]
    _layers: Mapping[str, gpd.GeoDataFrame] = field(repr=False)
    is_split: bool = field(default=True, repr=False)

    @property
    def best(self) -> str:
        """Return the name of the plan with the greatest chance of finding."""
        return next(iter(self.scores))

    def ranking(self) -> pd.DataFrame:
        """Return the totals, with a row per plan. Equal scores share a rank, and `notes` has what is unsafe."""
        scores = self.scores.values()
        return ranking_of(self.scores, "probability").assign(
            duration_min=[score.duration_min for score in scores],
            battery_left=pd.Series([score.battery_left for score in scores], dtype=float),
            violations=[len(score.violations) for score in scores],
            notes=["; ".join(summaries_of(score.violations)) for score in scores],
        )

    def joined(self, table_of: Callable[[Score], pd.DataFrame]) -> pd.DataFrame:
        """Return a table or layer of all scores, such as `Score.swath`, with each row's plan in the column `plan`."""
        if not self.is_split:
            return table_of(self.scores[self.best])
        # A feature's id comes once for each plan, so a GeoPackage must not take it for its key.
        tables = {name: with_room_for(["plan", "fid"], table_of(score)) for name, score in self.scores.items()}
        filled = {name: table for name, table in tables.items() if len(table)} or tables
        joined = pd.concat(filled.values(), ignore_index=True)
        joined.insert(0, "plan", [name for name, table in filled.items() for _ in range(len(table))])
        return joined.astype({"plan": object})

    def lines(self) -> gpd.GeoDataFrame:
        """Return the lines as they were given, with their plan's rank and probability, and their drone's scores.

        Only the first feature of a drone has its scores, so that they add up to the plan's.
        """
        tables = []
        for name, rank in self.ranking()[["plan", "rank"]].itertuples(index=False):
            score = self.scores[name]
            layer = self._layers[name]
            by_row = {flight.row: flight.resource.name for flight in score.plan.flights}
            drones = pd.Series([by_row.get(row) for row in range(len(layer))], index=layer.index, dtype=object)
            own = score.drones.set_index("drone").filter(_OF_A_DRONE).reindex(drones.mask(drones.duplicated()))
            table = pd.DataFrame({"plan": name, "rank": rank, "plan_probability": score.probability, "drone": drones})
            tables.append(table.join(own.set_axis(layer.index)))
        scores = pd.concat(tables)
        return with_scores(pd.concat(self._layers.values()).sort_index(), scores.sort_index())

    def describe(self) -> list[str]:
        """Return the result as lines for a log: the best plan and the ranking, or the figures of a single plan."""
        best = self.scores[self.best]
        if not self.is_split:
            return best.describe()
        return [f"Best: {self.best}. {best.describe_probability()}", *ranking_lines(self.ranking(), self.scores)]

    def _repr_html_(self) -> str:
        return str(self.ranking().to_html(index=False))


def best_first(scores: Mapping[str, Score], rank_by: str) -> dict[str, Score]:
    """Return scores in the order of one figure. Equal ones keep their order."""
    return dict(sorted(scores.items(), key=lambda item: -getattr(item[1], rank_by)))


def ranking_of(scores: Mapping[str, Score], rank_by: str) -> pd.DataFrame:
    """Return a row of figures for each named score. Equal scores share a rank."""
    ranking = pd.DataFrame(
        {"plan": name, **{figure: getattr(score, figure) for figure in _FIGURES}, "drones": len(score.drones)}
        for name, score in scores.items()
    )
    ranking["persons_found"] = pd.to_numeric(ranking["persons_found"])
    ranking.insert(0, "rank", ranking[rank_by].round(12).rank(method="min", ascending=False).astype(int))
    return ranking


def ranking_lines(ranking: pd.DataFrame, scores: Mapping[str, Score]) -> list[str]:
    """Return a ranking as lines of a fixed-width table, and a last line with what it is for."""
    width = max(4, *(len(name) for name in ranking["plan"]))
    title = SCORE_TITLES["probability"]
    has_persons = ranking["persons_found"].notna().all()
    lines = [f"Rank  {'Plan':<{width}}  {title}  Discounted  {'Persons  ' if has_persons else ''}Upper bound  Length"]
    for row in ranking.itertuples():
        persons = f"{row.persons_found:>7,}  " if has_persons else ""
        lines.append(
            f"{row.rank:>4}  {row.plan:<{width}}  {row.probability:>{len(title)}.2%}  "
            f"{row.discounted_probability:>10.2%}  {persons}{row.upper_bound:>11.2%}  {row.length_km:.1f} km  "
            f"{row.notes}".rstrip()
        )
    return [*lines, describe_plans(scores)]


def describe_plans(scores: Mapping[str, Score]) -> str:
    """Return a line with the drones and the model that scores are for, and the paper's name for its drone's POS."""
    drones = [drone for score in scores.values() for drone in score.plan.drones]
    basis = describe_basis(drones, next(iter(scores.values())).model)
    return f"{basis}. For {IDEAL}, POS is {PAPERS_NAME}" if any(each.is_papers for each in scores.values()) else basis


class PlanMessages:
    """Plan messages collect what is said of each of several plans, and tell it once, with the plans that it is of."""

    def __init__(self, feedback: Feedback) -> None:
        self._feedback = feedback
        self._names: list[str] = []
        self._warnings: dict[str, list[str]] = {}
        self._infos: dict[str, list[str]] = {}
        self._details: dict[str, list[str]] = {}

    def of(self, name: str, feedback: Feedback) -> Feedback:
        """Return feedback with the same progress, whose messages are kept as those of this plan."""
        self._names.append(name)

        def into(record: dict[str, list[str]]) -> Callable[[str], None]:
            return lambda text: record.setdefault(text, []).append(name)

        return replace(feedback, warn=into(self._warnings), info=into(self._infos), detail=into(self._details))

    def tell(self, planners: Collection[str] = ()) -> None:
        """Tell all that was said. A message that only some of the `planners` give is a detail, unless it warns."""
        feedback = self._feedback
        for text, names in self._warnings.items():
            feedback.warn(text if set(names) & set(planners) else self._named(text, names))
        for text, names in self._infos.items():
            if planners and set(names) >= set(planners):
                feedback.info(text)
            elif set(names) <= set(planners):
                feedback.detail(self._named(text, names))
            else:
                feedback.info(self._named(text, names))
        for text, names in self._details.items():
            feedback.detail(self._named(text, names))

    def _named(self, text: str, names: list[str]) -> str:
        """Return a message after the names of its plans, unless it holds for all of several."""
        is_of_all = len(self._names) > 1 and set(names) == set(self._names)
        return text if is_of_all else f"{', '.join(dict.fromkeys(names))}: {text}"


@contextmanager
def naming_plan(name: str) -> Iterator[None]:
    """Put the plan's name before the message of an InputError, unless the persons or the zones are at fault."""
    try:
        yield
    except InputError as error:
        if error.parameter in ("persons", "no_fly"):
            raise
        raise InputError(f"{name}: {error}", error.parameter) from None
