"""A validation judges maps by where people were really found."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from ..geo.arrays import Floats
from ..values.position import Position
from ..values.vocabulary import SIZES

DISTANCE_ALONE = "distance alone"
WITH_IPP = "with IPP"
WITHOUT_IPP = "without IPP"
ALL_PROFILES = "all"
SQUARE_M = 25_000.0
"""This is the side of MapScore's square around the IPP."""
AROUND_FIND_M = 2_000.0
LEAST_RATIO = 1e-3
"""A find where a map has no probability would gain minus infinity, and so counts as this share of the mean."""
FLOOR_NOTE = (
    f"A find where a map has no probability counts as {LEAST_RATIO:.1%} of the mean, a gain of "
    f"{math.log(LEAST_RATIO):.1f}."
)


@dataclass(frozen=True, kw_only=True)
class PastCase:
    """A past case is a row of a table of finds. `subject` is None if the table has no such column."""

    line: int
    find: Position
    ipp: Position | None
    subject: str | None
    terrain: str
    climate: str


def score_find(at_find: float, compared: Floats) -> dict[str, float]:
    """Return a find's scores, from its cell's value and those of all cells that it is compared with, itself included.

    `area_share` is the share of that ground which is searched first, best cells first. MapScore's R follows from it.
    It counts half of `tied_share`, the ground that has the find's own value.
    """
    above = np.count_nonzero(compared > at_find)
    level = np.count_nonzero(compared == at_find)
    area_share = (above + level / 2) / len(compared)
    mean = float(compared.mean())
    ratio = at_find / mean if mean else 1.0
    return {
        "gain": math.log(max(ratio, LEAST_RATIO)),
        "mapscore_r": 1 - 2 * area_share,
        "area_share": area_share,
        "tied_share": level / len(compared),
        "unforeseen": float(ratio < LEAST_RATIO),
    }


def found_after(cases: pd.DataFrame, searched: Floats) -> Floats:
    """Return the share of the finds made after each share of the ground. Equal cells are searched in any order."""
    middle, tied = (cases[column].to_numpy()[:, None] for column in ("area_share", "tied_share"))
    return np.asarray(np.clip((searched - middle) / tied + 0.5, 0, 1).mean(axis=0))


@dataclass(frozen=True, kw_only=True, eq=False)
class Validation:
    """A validation says how well each model foresaw the finds. Cases with and without an IPP are never mixed.

    Attributes:
        cases: A row for each case and model, with its `gain` in nats and its `mapscore_r`. With an IPP also the
            distance, whether the find lies in each ring, and the probability that the map gives that ring.
        left_out: A row for each case that lacks scores, with its `line` in the table and the `reason`.
        profiles: The source and the limits of each profile in use.
        data: What the maps were made from.
        credit: Whom to credit for that.

    Example:
        >>> with open("cases.csv", "w") as file:
        ...     print("ipp_lat,ipp_lon,find_lat,find_lon", "47.11,9.58,47.115,9.58", sep="\\n", file=file)
        >>> judged = validate_models("cases.csv", use_osm=False, terrain="flat", climate="dry", models=["empirical"])
        >>> judged.summary()[["model", "finds_in_small"]].to_numpy().tolist()
        [['empirical', 1.0], ['distance alone', 1.0]]
    """

    cases: pd.DataFrame
    left_out: pd.DataFrame
    profiles: tuple[str, ...]
    data: str
    credit: str

    def summary(self) -> pd.DataFrame:
        """Return the means over the cases for each group, profile and model, with the scores' standard errors."""
        rows = []
        for group, of_group in self.cases.groupby("group", sort=False):
            parts = dict(list(of_group.groupby("subject", sort=False)))
            for subject, part in ({ALL_PROFILES: of_group} | parts if len(parts) > 1 else parts).items():
                for model, cases in part.groupby("model", sort=False):
                    rows.append({"group": group, "subject": subject, "model": model, **_means(cases)})
        return pd.DataFrame(rows)

    def differences(self) -> pd.DataFrame:
        """Return for each pair of models the mean difference of their scores on the same case, and its error."""
        rows = []
        for group, of_group in self.cases.dropna(subset="gain").groupby("group", sort=False):
            by_model = {model: cases.set_index("line") for model, cases in of_group.groupby("model", sort=False)}
            for first, second in combinations(by_model, 2):
                scores = ["gain", "mapscore_r"]
                difference = (by_model[first][scores] - by_model[second][scores]).dropna()
                pair = {"group": group, "model": first, "against": second, "cases": len(difference)}
                rows.append(pair | _with_errors(difference))
        columns = ["group", "model", "against", "cases", "gain", "gain_se", "mapscore_r", "mapscore_r_se"]
        return pd.DataFrame(rows, columns=columns)

    def describe(self) -> list[str]:
        """Return the scores, the rings and the differences as lines of fixed width."""
        lines = []
        for (group, subject), means in self.summary().groupby(["group", "subject"], sort=False):
            lines += [
                "",
                f"Cases {group}, {subject}: {means['cases'].max():,}, of which {means['scored'].max():,} scored",
            ]
            if group == WITH_IPP:
                lines.append(
                    f"  Finds inside the 25, 50, 75 and 95% rings: {', '.join(ring_shares(means.iloc[0], 'finds'))}"
                )
            for _, row in means.iterrows():
                lines.append(
                    f"  {row['model']:<15} gain {score_text(row, 'gain'):<15} R {score_text(row, 'mapscore_r')}"
                )
        for group, pairs in self.differences().groupby("group", sort=False):
            lines += ["", f"Paired differences, cases {group}"]
            for _, row in pairs.iterrows():
                pair = f"{row['model']} - {row['against']}"
                lines.append(f"  {pair:<28} gain {score_text(row, 'gain'):<15} R {score_text(row, 'mapscore_r')}")
        lines += ["", f"Gains are in nats; ± is one standard error. {FLOOR_NOTE}"]
        return [*lines[1:], *(f"Profile: {each}" for each in self.profiles)]

    def data_warnings(self) -> list[str]:
        """Return the warnings about the cases' map data. Of those that differ only in numbers, the first is given."""
        if self.data == "none":
            return []
        warned = self.cases.drop_duplicates("line").query("warnings != ''")
        texts = []
        for _, alike in warned.groupby([re.sub(r"[\d.,]|s\b", "", each) for each in warned["warnings"]], sort=False):
            first = alike.iloc[0]
            others = f", and {len(alike) - 1:,} more like it in scores.csv" if len(alike) > 1 else ""
            texts.append(f"The case in line {first['line']}{others}: {first['warnings']}")
        return texts


def score_text(row: pd.Series, score: str) -> str:
    """Return a mean score with its standard error, as text."""
    if math.isnan(row[score]):
        return "none"
    error = row[f"{score}_se"]
    return f"{round(row[score], 2) + 0.0:.2f}" + ("" if math.isnan(error) else f" ± {error:.2f}")


def ring_shares(row: pd.Series, what: str) -> list[str]:
    """Return the share of the "finds" or of the "map" inside each ring, as text."""
    return [f"{row[f'{what}_in_{size}']:.0%}" for size in SIZES]


def _means(cases: pd.DataFrame) -> dict[str, float]:
    """Return the counts, the mean scores and the shares inside the rings of some cases."""
    counts = {"cases": len(cases), "scored": cases["gain"].count(), "unforeseen": int(cases["unforeseen"].sum())}
    rings = {f"finds_in_{size}": cases[f"find_in_{size}"].mean() for size in SIZES}
    rings |= {f"map_in_{size}": cases[f"map_in_{size}"].mean() for size in SIZES}
    return counts | _with_errors(cases) | rings


def _with_errors(cases: pd.DataFrame) -> dict[str, float]:
    """Return the mean gain and the mean R of some cases, each with its standard error."""
    return {
        "gain": cases["gain"].mean(),
        "gain_se": cases["gain"].sem(),
        "mapscore_r": cases["mapscore_r"].mean(),
        "mapscore_r_se": cases["mapscore_r"].sem(),
    }
