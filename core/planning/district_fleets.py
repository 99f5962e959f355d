"""`DistrictFleets` has the fleet of each of a district's scenarios, and tells which one team serves them all."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import geopandas as gpd
import pandas as pd

from .fleet import Fleet, Team, team_in_words, team_records


@dataclass(frozen=True, kw_only=True, eq=False)
class DistrictFleets:
    """These are the fleets of a district's scenarios. `size_district_fleets` makes them.

    Attributes:
        fleets: The `Fleet` of each scenario that could be sized, under its name.
        launches: Where the first drone of each takes off.
        left_out: The names of the other scenarios.
        target: The POS to reach, or None.

    Example:
        >>> fleets = size_district_fleets([load_scenario("steg")], drones=1, sorties=2, target=0.001)
        >>> fleets.choices[["drones", "sorties"]].to_numpy().tolist()
        [[1, 1]]
    """

    fleets: list[Fleet] = field(repr=False)
    launches: gpd.GeoSeries = field(repr=False)
    left_out: list[str]
    target: float | None

    @property
    def teams(self) -> pd.DataFrame:
        """Return the tables of all fleets as one, in which `name` is the scenario's."""
        return pd.concat([fleet.teams for fleet in self.fleets], ignore_index=True)

    @property
    def choices(self) -> gpd.GeoDataFrame:
        """Return a point for each scenario with the team that reaches the target on the fewest batteries.

        Where none does, it has the team that finds most.
        """
        rows = [
            {
                "name": fleet.name,
                "reaches_target": bool(fleet.smallest),
                **(fleet.fewest_batteries or fleet.best),
                "poa_in_reach": round(fleet.poa_in_reach, 5),
            }
            for fleet in self.fleets
        ]
        return gpd.GeoDataFrame(rows, geometry=self.launches.to_numpy(), crs=self.launches.crs)

    @property
    def for_all(self) -> Team | None:
        """Return the team with the fewest batteries that reaches the target wherever any does, or None.

        It has the least POS and the longest time of those scenarios.
        """
        tables = [fleet.teams for fleet in self.fleets if fleet.smallest]
        if not tables:
            return None
        teams = pd.concat(tables).query("reaches_target").groupby(["drones", "sorties", "batteries"])
        worst = teams.agg({"probability": "min", "duration_min": "max", "late_duration_min": "max"})
        enough = team_records(worst[teams.size() == len(tables)].reset_index())
        return min(enough, key=lambda team: (team["batteries"], team["duration_min"]), default=None)

    @property
    def all_reach_target(self) -> bool:
        """Return whether every scenario has a team that reaches the target."""
        return not self.left_out and all(fleet.smallest for fleet in self.fleets)

    @property
    def assumptions(self) -> list[str]:
        """Return what the figures are for, in a line for each basis that the scenarios have."""
        return list(dict.fromkeys(fleet.assumptions for fleet in self.fleets))

    def summary(self) -> dict[str, Any]:
        """Return all figures as plain Python values."""
        scenarios = [fleet.summary() for fleet in self.fleets]
        teams = [team for each in scenarios for team in each.pop("teams")]
        figures = {"target": self.target, "for_all": self.for_all, "left_out": self.left_out}
        return {"teams": teams, "scenarios": scenarios, **figures}

    def answer(self) -> list[str]:
        """Return lines that tell in how many scenarios the target is reached, and by which one team."""
        if self.target is None:
            return ["No target is given, so each scenario has the team that finds most."]
        reached, count = sum(bool(fleet.smallest) for fleet in self.fleets), len(self.fleets) + len(self.left_out)
        lines = [f"A chance of finding (POS) of {100 * self.target:.4g}% is reached in {reached} of {count} scenarios."]
        if reached > 1 and (team := self.for_all):
            lines.append(f"One team for all {reached}, with its figures at worst: {team_in_words(team)}.")
        if reached < len(self.fleets):
            lines.append("Where it is not reached, the team that finds most is listed.")
        return lines

    def rows(self) -> list[list[str]]:
        """Return a heading and a row for each scenario, with its choice."""
        rows = [["Drones", "Sorties", "Batteries", "POS", "Minutes", "In reach", "Scenario"]]
        for team in self.choices.to_dict("records"):
            counts = [str(team[key]) for key in ("drones", "sorties", "batteries")]
            figures = [f"{team['probability']:.1%}", f"{team['duration_min']:,.0f}", f"{team['poa_in_reach']:.1%}"]
            is_short = self.target is not None and not team["reaches_target"]
            rows.append([*counts, *figures, f"{team['name']} (not reached)" if is_short else team["name"]])
        return rows

    def describe(self) -> list[str]:
        """Return the answer, the table in a fixed width and the assumptions, as lines for a log."""
        rows = self.rows()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = ["  ".join([*map(str.rjust, figures, widths), name]) for *figures, name in rows]
        return [*self.answer(), *table, *self.assumptions]
