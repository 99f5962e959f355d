"""A `Fleet` tells what each number of drones and sorties would find, and which are the smallest to reach a target."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import shapely

from ..flight.mission import Mission
from ..flight.notes import describe_basis
from ..flight.zone_layers import GivenZones
from ..geo.projection import to_position
from ..geo.shapes import Polygons
from ..probability.scenario import Scenario
from ..values.feedback import Feedback
from .fleet_estimates import SharedGround, estimate_teams
from .fleet_teams import Teams

_NEAR_TARGET = 0.05
_FIGURES = ("drones", "sorties", "batteries", "probability", "duration_min", "late_duration_min", "launch")

Team = dict[str, Any]


@dataclass(frozen=True, kw_only=True, eq=False)
class Fleet:
    """A fleet has an estimate for each team. `size_fleet` makes one. Probabilities run from 0 to 1.

    Attributes:
        teams: A row for each number of `drones` and of `sorties` per drone, with its `batteries`, its POS in
            `probability`, the minutes to its last landing in `duration_min`, those if its turns at a shared launch
            point fall badly in `late_duration_min`, and its `launch` points. `reaches_target` and `is_smallest` tell
            how it stands to the target.
        target: The POS to reach, or None.
        name: What the rows are called.
        poa_in_area: The probability in the search area.
        poa_in_reach: The part of that which the drones can get to see.
        assumptions: What the figures are for, in one line.

    Example:
        >>> fleet = size_fleet(load_scenario("steg"), drones=2, sorties=1, target=0.9)
        >>> fleet.smallest, fleet.best["drones"]
        ([], 2)
    """

    teams: pd.DataFrame = field(repr=False)
    target: float | None
    name: str
    poa_in_area: float
    poa_in_reach: float
    assumptions: str
    is_cut_by_dusk: bool = field(repr=False)
    credit: str | None = field(repr=False)

    @property
    def smallest(self) -> list[Team]:
        """Return the teams that reach the target, and than which no team that does is smaller in both numbers."""
        return team_records(self.teams[self.teams["is_smallest"]])

    @property
    def fewest_batteries(self) -> Team | None:
        """Return the team that reaches the target on the fewest batteries, and soonest of those, or None."""
        return min(self.smallest, key=lambda team: (team["batteries"], team["duration_min"]), default=None)

    @property
    def quickest(self) -> Team | None:
        """Return the one of the `smallest` teams that is done soonest, or None."""
        return min(self.smallest, key=lambda team: (team["duration_min"], team["batteries"]), default=None)

    @property
    def best(self) -> Team:
        """Return the team that finds most, and of equal ones that with the fewest batteries."""
        return max(team_records(self.teams), key=lambda team: (team["probability"], -team["batteries"]))

    def summary(self) -> dict[str, Any]:
        """Return all figures as plain Python values."""
        names = ("name", "target", "smallest", "fewest_batteries", "quickest", "best", "poa_in_area", "poa_in_reach")
        figures = {name: getattr(self, name) for name in (*names, "assumptions")}
        return {"teams": self.teams.to_dict("records"), **figures}

    def answer(self) -> list[str]:
        """Return lines with the smallest teams that reach the target, or else with the best that can be had."""
        if self.target is None:
            return [f"The most is found by {team_in_words(self.best)}.", self._in_reach()]
        target = f"chance of finding (POS) of {100 * self.target:.4g}%"
        if not self.smallest:
            return [
                f"No team reaches a {target}. The most is found by {team_in_words(self.best)}.",
                self._why(self.target),
            ]
        lines = [f"The smallest {'teams' if len(self.smallest) > 1 else 'team'} for a {target}:"]
        for team in self.smallest:
            notes = {
                "fewest batteries": len(self.smallest) > 1 and team == self.fewest_batteries,
                "quickest": len(self.smallest) > 1 and team == self.quickest,
                "only just": team["probability"] < (1 + _NEAR_TARGET) * self.target,
            }
            said = ", ".join(note for note, holds in notes.items() if holds)
            lines.append(f"{team_in_words(team)} ({said})" if said else team_in_words(team))
        return lines

    def grid(self) -> list[list[str]]:
        """Return a heading and a row for each number of drones, with the POS and the minutes by the sorties."""
        rows = [["Drones", *(_counted(count, "sortie", "sorties") for count in self.teams["sorties"].unique())]]
        for drones, teams in self.teams.groupby("drones"):
            figures = zip(teams["probability"], teams["duration_min"], strict=True)
            rows.append([str(drones), *(f"{found:.1%} {minutes:4,.0f} min" for found, minutes in figures)])
        return rows

    def describe(self) -> list[str]:
        """Return the answer, the table in a fixed width and the assumptions, as lines for a log."""
        table = [f"{drones:>6}" + "".join(f"{cell:>17}" for cell in cells) for drones, *cells in self.grid()]
        return [*self.answer(), *table, self.assumptions]

    def _in_reach(self) -> str:
        return (
            f"The search area holds {self.poa_in_area:.1%} of the probability, and {self.poa_in_reach:.1%} is in reach."
        )

    def _why(self, target: float) -> str:
        """Return what keeps the teams from a target, and what to try."""
        advice = []
        if self.poa_in_area < target:
            advice.append("Search a larger area.")
        if self.poa_in_reach < min(target, (1 - _NEAR_TARGET) * self.poa_in_area):
            advice.append("Try other or more launch points, or wider limits.")
        if self.is_cut_by_dusk:
            advice.append("Start earlier, or fly a thermal camera.")
        usual = "Try more drones or sorties, though no number of them finds a person whom the cover hides."
        return " ".join([self._in_reach(), *(advice or [usual])])


def sized_fleet(
    scenario: Scenario,
    mission: Mission,
    *,
    drones: int,
    sorties: int,
    target: float | None,
    name: str,
    no_fly: GivenZones,
    within: Polygons,
    feedback: Feedback,
) -> Fleet:
    """Estimate each team of up to so many of a mission's drones and sorties, and mark those that reach a target."""
    grounds, light_s = Teams(scenario, mission, drones, sorties, no_fly, within, feedback.part(0, 0.2)).grounds()
    estimates = estimate_teams(grounds, sorties, light_s, feedback.part(0.2, 1))
    launches = [_launch_text(ground) for ground in grounds]
    teams = pd.DataFrame(
        {
            "name": name,
            "drones": each.drones,
            "sorties": each.sorties,
            "batteries": each.drones * each.sorties,
            "probability": round(each.probability, 5),
            "duration_min": round(each.duration_s / 60, 1),
            "late_duration_min": round(each.late_duration_s / 60, 1),
            "launch": launches[each.drones - 1],
        }
        for each in estimates
    )
    teams["reaches_target"] = teams["probability"] >= (math.inf if target is None else target)
    reaching = teams.loc[teams["reaches_target"], ["drones", "sorties"]].to_numpy()
    no_larger = (reaching <= teams[["drones", "sorties"]].to_numpy()[:, None]).all(axis=2).sum(axis=1)
    teams["is_smallest"] = teams["reaches_target"] & (no_larger == 1)

    is_cut_by_dusk = any(each.duration_s >= light_s for each in estimates)
    searched = grounds[0].problem.scenario
    return Fleet(
        teams=teams,
        target=target,
        name=name,
        poa_in_area=float(searched.total),
        poa_in_reach=_probability_in(searched, shapely.union_all([ground.in_view for ground in grounds])),
        assumptions=_assumptions(grounds, light_s if is_cut_by_dusk else None),
        is_cut_by_dusk=is_cut_by_dusk,
        credit=scenario.credit,
    )


def _probability_in(scenario: Scenario, ground: shapely.Geometry) -> float:
    shapely.prepare(ground)
    return float(scenario.probability[shapely.contains_xy(ground, *scenario.grid.centre_axes())].sum())


def _launch_text(ground: SharedGround) -> str:
    """Return a team's launch point, or that of each drone, as a dialog takes them."""
    positions = [to_position(x, y, ground.problem.scenario.crs) for x, y in ground.problem.airspace.launches]
    places = [f"{each.lat:.6f}, {each.lon:.6f}" for each in positions]
    return places[0] if len(set(places)) == 1 else "; ".join(places)


def _assumptions(grounds: Sequence[SharedGround], light_s: float | None) -> str:
    """Return what the figures are for, in one line."""
    drone, scenario = grounds[0].problem.lead, grounds[0].problem.scored_on
    facts = [describe_basis([drone], scenario.origin.model), f"at {drone.altitude_m:g} m"]
    if drone.is_aircraft:
        facts.append(f"in {drone.conditions.describe_wind()}")
        if scenario.landscape.terrain is None:
            facts.append("over level ground")
    facts.append(f"with {drone.turnaround_s / 60:g} min between sorties")
    if light_s is not None:
        facts.append(f"until dusk after {light_s / 60:,.0f} min")
    return f"{', '.join(facts)}. These are estimates of the planner optimised: plan the team that you choose."


def team_records(teams: pd.DataFrame) -> list[Team]:
    """Return the figures of some teams as plain Python values."""
    return list(teams.filter(_FIGURES).to_dict("records"))


def _counted(count: int, one: str, several: str) -> str:
    return f"{count} {one if count == 1 else several}"


def team_in_words(team: Team) -> str:
    """Return a team and its figures, such as “2 drones × 3 sorties, 6 batteries: 51.0% in 80 min”."""
    size = f"{_counted(team['drones'], 'drone', 'drones')} × {_counted(team['sorties'], 'sortie', 'sorties')}"
    batteries = _counted(team["batteries"], "battery", "batteries")
    minutes = f"{team['duration_min']:,.0f}"
    if team["late_duration_min"] > (1 + _NEAR_TARGET) * team["duration_min"]:
        minutes += f" to {team['late_duration_min']:,.0f}"
    return f"{size}, {batteries}: {team['probability']:.1%} in {minutes} min"
