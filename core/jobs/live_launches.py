"""These jobs find where a window's team can launch, and the ground that it reaches from there."""

from __future__ import annotations

from dataclasses import dataclass

import geopandas as gpd

from ..geo.projection import to_position
from ..values.feedback import Feedback
from ..values.position import is_auto
from .launching import launch_reach, rank_launch_sites
from .live_maps import position_text
from .live_setup import Setup
from .live_team import TeamForm

_OFFERED = 5


@dataclass(frozen=True, kw_only=True)
class Site:
    """A site lies at `xy` on the map, which is `launch` as text. `probability` estimates the team's POS from there."""

    xy: tuple[float, float]
    launch: str
    probability: float


def best_sites(setup: Setup, feedback: Feedback) -> list[Site]:
    """Return the best few sites for the whole team, the best first."""
    setup.check_flyable()
    scenario, zones = setup.own_copies()
    best = rank_launch_sites(scenario, setup.mission_in_service, no_fly=zones, feedback=feedback).head(_OFFERED)
    return [
        Site(xy=(point.x, point.y), launch=launch, probability=probability)
        for point, launch, probability in zip(best.geometry, best["launch"], best["probability"], strict=True)
    ]


def ground_in_reach(setup: Setup, feedback: Feedback) -> gpd.GeoDataFrame:
    """Return the ground that the team's aircraft may use, with a polygon for each launch point and kind."""
    setup.check_flyable()
    scenario, zones = setup.own_copies()
    reach = launch_reach(scenario, setup.mission, no_fly=zones, feedback=feedback)
    aircraft = {each.name for each in setup.team if each.is_aircraft}
    others = set(setup.names) - aircraft
    return reach[[not set(names.split(", ")) <= others for names in reach["drones"]]]


def chosen_launch(setup: Setup, team: TeamForm, index: int) -> str:
    """Return the launch point that was chosen for a resource whose user gave none, or else empty text."""
    given = team.value(index, "launch")
    if setup.refusal or index >= len(setup.team):
        return ""
    if setup.team[index].launch is None or (given and not is_auto(given)):
        return ""
    x, y = setup.launches[index]
    return position_text(to_position(x, y, setup.scenario.crs))
