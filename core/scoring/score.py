"""A `Score` is the result of scoring, which also describes itself in words, tables and layers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import geopandas as gpd
import pandas as pd

from ..flight.conflicts import conflicts_of
from ..flight.layers.plan_to_layer import drone_layer
from ..flight.mission import Mission
from ..flight.notes import describe_basis, describe_count, describe_day
from ..flight.plan import Plan
from ..flight.radio import describe_shadow, hidden_share, lost_links, radio_shadow_of
from ..flight.rules import check
from ..flight.violations import Violation, violations_layer
from ..geo.arrays import Floats
from ..landscape.landscape import Landscape
from ..probability.scenario import Scenario
from ..sensing.detection import outcome_of, outline
from ..sensing.searched import earlier_sweeps
from ..values.clock_times import zone_name
from ..values.feedback import SILENT
from ..values.vocabulary import SCORE_TITLES
from .gains import gains_of
from .tables import Fates, marked_persons, totals_by_drone, totals_over_time

PAPERS_NAME = "the paper's probability of detection"


@dataclass(frozen=True, kw_only=True, eq=False)
class Score:
    """A score tells how good a set of paths is. `score_paths` makes one. Probabilities and shares run from 0 to 1.

    Attributes:
        probability: The chance that the flights find the person.
        discounted_probability: The same, with early finds counted more.
        persons_found: How many of the sampled persons are found; None if none were given.
        persons_found_share: That number as a share of all.
        upper_bound: The probability that no paths of this length can exceed.
        search_area_share: `probability` as a share of the search area's own.
        area_km2: The ground that comes into view.
        length_km: The distance that all drones fly.
        duration_min: When the last drone ends.
        route_min: The longest sortie's time from its first waypoint to its last; an aircraft's, if there is any.
        flight_min: The same sortie's time from take-off to landing. Only an aircraft needs time for those.
        battery_left: The least share of its battery with which an aircraft lands. It is None for logs, for the
            paper's drone and on foot.
        turns_per_km: Changes of heading of more than 20°.
        waypoints_per_km: Vertices.
        pod: The chance that one pass detects a person in the open; its mean by length where the drones differ.
        conventions: The rules of the two probabilities: "exact" or "published".
        aircraft: What the score is for: the aircraft's name, or "ideal". Several are separated by semicolons.
        camera: The camera's name likewise, or None for a plain disc.
        model: The model of the map, or None for a raster that records none.

    Example:
        >>> scenario = load_scenario("steg")
        >>> score = score_paths(scenario, plan_paths(scenario, "pizza", Mission(drones=2, budget_m=3000)))
        >>> round(score.length_km, 1), list(score.drones["drone"])
        (6.0, ['1', '2'])
    """

    probability: float
    discounted_probability: float
    persons_found: int | None
    persons_found_share: float | None
    upper_bound: float
    search_area_share: float
    area_km2: float
    length_km: float
    duration_min: float
    turns_per_km: float
    waypoints_per_km: float
    route_min: float = 0.0
    flight_min: float = 0.0
    battery_left: float | None = None
    pod: float = 1.0
    conventions: str = "exact"
    aircraft: str
    camera: str | None
    model: str | None
    plan: Plan = field(repr=False)
    scenario: Scenario = field(repr=False)
    _tables: Mapping[str, Floats] = field(repr=False)
    _fates: Fates | None = field(repr=False)

    @cached_property
    def drones(self) -> pd.DataFrame:
        """Return a row per drone, which is credited with what it sees first."""
        return totals_by_drone(self.scenario, self.plan, self._tables, self.conventions)

    @cached_property
    def timeline(self) -> pd.DataFrame:
        """Return the team's scores over time."""
        return totals_over_time(self.plan, self._tables, self.conventions)

    @cached_property
    def persons(self) -> gpd.GeoDataFrame | None:
        """Return the sampled persons, each marked as found or missed, or None if none were given."""
        return None if self._fates is None else marked_persons(self._fates, self.plan)

    @property
    def landscape(self) -> Landscape:
        return self.scenario.landscape

    @cached_property
    def violations(self) -> list[Violation]:
        """Return the rules of safe flight that the sorties break. The paper's drone keeps none but its zones."""
        return check(self.plan, self.landscape, conflicts=self.conflicts if self.plan.has_aircraft else None)

    @cached_property
    def conflicts(self) -> gpd.GeoDataFrame:
        """Return the stretches on which a `drone` could come too near an `other_drone`, whenever each is launched."""
        return conflicts_of(self.plan, self.landscape, SILENT)

    @cached_property
    def radio_shadow(self) -> gpd.GeoDataFrame:
        """Return the stretches on which the terrain hides a `drone`'s `sortie` from its launch point.

        This is line of sight over the elevation alone. Each stretch has its `length_m`. The `cause` is "terrain", or
        "no elevation" where a height on the way is not known. The layer is empty for a scenario without elevation.
        """
        return radio_shadow_of(self.plan, self.landscape)

    @property
    def radio_hidden_share(self) -> float | None:
        """Return the share of the length that lies in `radio_shadow`, or None without elevation."""
        return None if self.landscape.terrain is None else hidden_share(self.radio_shadow, self.plan.flights)

    @cached_property
    def probability_with_link(self) -> float | None:
        """Return the chance of finding if each sortie ends where it first loses its radio link.

        It is None without elevation, and without an aircraft that is still to fly.
        """
        to_fly = [each.resource.is_aircraft and not each.is_over for each in self.plan.flights]
        if self.landscape.terrain is None or not any(to_fly):
            return None
        lost = {index: link for index, link in lost_links(self.plan, self.landscape).items() if to_fly[index]}
        if not lost:
            return self.probability
        flights = [each.up_to(lost[at].along_m) if at in lost else each for at, each in enumerate(self.plan.flights)]
        outcome = outcome_of(self.landscape, flights, earlier_sweeps(self.scenario), SILENT)
        return float(gains_of(self.scenario, outcome.detected, Mission())["probability"].sum())

    def _repr_html_(self) -> str:
        from ..reports.notebook import score_html

        return score_html(self)

    def summary(self) -> dict[str, Any]:
        """Return the single figures, as plain Python values.

        `start`, `end`, `sunset` and `dusk` are ISO 8601 texts in the `time_zone`. All are None without a start.
        """
        figures = {item.name: getattr(self, item.name) for item in fields(self) if item.repr}
        figures |= {name: getattr(self, name) for name in ("radio_hidden_share", "probability_with_link")}
        start, sun = self.plan.start, self.plan.sun
        moments = {"start": start, "end": self.plan.end, "sunset": sun and sun.sunset, "dusk": sun and sun.dusk}
        figures |= {name: moment and moment.isoformat() for name, moment in moments.items()}
        return figures | {"time_zone": start and zone_name(start)}

    def paths(self) -> gpd.GeoDataFrame:
        """Return the table of drones with their lines, settings and schedule. Scoring it gives this score again.

        A drone whose settings change between sorties has a further row for each change, without scores.
        """
        lines = drone_layer(self.plan)
        scores = self.drone_table().set_index("drone").reindex(lines["drone"].mask(lines["drone"].duplicated()))
        table = pd.concat([lines[["drone"]], scores.reset_index(drop=True), lines.drop(columns="drone")], axis=1)
        return gpd.GeoDataFrame(table, geometry="geometry", crs=self.plan.crs)

    def swath(self) -> gpd.GeoDataFrame:
        """Return the ground that each drone sees, as polygons."""
        outlines = [outline(flights, landscape=self.landscape) for flights in self.plan.by_drone.values()]
        return gpd.GeoDataFrame(self.drones[["drone"]], geometry=outlines, crs=self.plan.crs)

    def violation_points(self) -> gpd.GeoDataFrame:
        """Return a point for each of the `violations`, with its figure and its fix."""
        return violations_layer(self.violations)

    def drone_table(self) -> pd.DataFrame:
        """Return the table `drones`, with each drone's `radio_hidden_share` if there is elevation."""
        if self.landscape.terrain is None:
            return self.drones
        shares = [hidden_share(self.radio_shadow, flights) for flights in self.plan.by_drone.values()]
        return self.drones.assign(radio_hidden_share=shares)

    @property
    def is_papers(self) -> bool:
        """Return whether the paper's drone flies, for which the paper has another name for the chance of finding."""
        return any(not (drone.is_aircraft or drone.is_on_foot) for drone in self.plan.drones)

    def describe_probability(self) -> str:
        """Return the chance of finding as a line for a log."""
        share = f"{self.search_area_share:.1%} of the search area's own"
        beside = f"{PAPERS_NAME}; {share}" if self.is_papers else share
        return f"{SCORE_TITLES['probability']}: {self.probability:.2%} ({beside})"

    def describe(self) -> list[str]:
        """Return the figures as lines for a log."""
        drones = describe_count([flights[0].resource for flights in self.plan.by_drone.values()])
        lines = [
            self.describe_probability(),
            f"Time-discounted probability: {self.discounted_probability:.2%}",
            f"Upper bound for this length: {self.upper_bound:.2%}",
            f"Area seen: {self.area_km2:,.2f} km². POD per pass: {self.pod:.3g}{' in the open' if self.camera else ''}",
            f"Length flown: {self.length_km:,.2f} km by {drones}, in {self.duration_min:,.1f} min. "
            f"Per km: {self.turns_per_km:.1f} turns, {self.waypoints_per_km:.1f} waypoints",
        ]
        if self._fates is not None:
            lines.insert(2, f"Persons found: {self.persons_found:,} of {len(self._fates.persons):,}")
        if self.plan.has_aircraft:
            longest = f"{self.flight_min:,.1f} min from take-off to landing, {self.route_min:,.1f} of them on its route"
            lines.append(f"Longest sortie: {longest}")
        if self.battery_left is not None:
            lines.append(f"Battery left at landing: at least {self.battery_left:.0%}, in {self.plan.describe_wind()}")
        if self.radio_hidden_share:
            lines.append(f"Radio link hidden: {describe_shadow(self.radio_shadow, self.plan.flights)}")
        if self.probability_with_link not in (None, self.probability):
            lines.append(f"Chance of finding (POS) before the link is first lost: {self.probability_with_link:.2%}")
        basis = f"{describe_basis(self.plan.drones, self.model)}. Conventions: {self.conventions}"
        return [*lines, *describe_day(self.plan), basis]
