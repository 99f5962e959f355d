"""The HTML report of a comparison of plans."""

from __future__ import annotations

from collections.abc import Sequence

from ..flight.mission import Mission
from ..planning.comparison import Comparison
from ..probability.scenario import Scenario
from ..sensing.sweeps import sensor_of
from ..values.feedback import Feedback
from ..values.vocabulary import SCORE_TITLES
from . import charts
from .html_page import Html, element, facts, page, swatch, table
from .palette import PROBABILITY_COLOURS, line_colour, percent_per_km2, probability_stops


def comparison_report(comparison: Comparison, warnings: Sequence[str], feedback: Feedback) -> str:
    """The ranking, the scores over time, a map of each plan, and the settings."""
    scenario = comparison.scenario
    return page(
        f"Search plans for {scenario.name}" if scenario.name else "Search plans",
        element(
            "p",
            f"Within {scenario.radius_m / 1000:.3g} km of {scenario.ipp}. This search area holds "
            f"{scenario.total:.1%} of the probability.",
        ),
        *(element("p", warning, css="warning") for warning in warnings),
        *_ranking(comparison),
        *_over_time(comparison),
        *_maps(comparison, feedback),
        element("h2", "Settings"),
        facts(
            {
                **_scenario_facts(scenario),
                **_mission_facts(comparison.mission),
                "Conventions": comparison.ranking()["conventions"].iloc[0],
                "Seed": comparison.seed,
            }
        ),
        credit=scenario.origin.attribution,
    )


def _ranking(comparison: Comparison) -> list[Html]:
    headings = [
        "Rank",
        "Plan",
        *SCORE_TITLES.values(),
        "Upper bound",
        "Area (km²)",
        "Length (km)",
        "Turns per km",
        "Waypoints per km",
        "Drones",
        "Notes",
    ]
    rows = [
        [
            row.rank,
            element("b", swatch(line_colour(index)), row.plan),
            f"{row.probability:.2%}",
            f"{row.discounted_probability:.2%}",
            f"{row.persons_found:,} of {comparison.persons:,}",
            f"{row.upper_bound:.2%}",
            f"{row.area_km2:,.2f}",
            f"{row.length_km:,.1f}",
            f"{row.turns_per_km:.1f}",
            f"{row.waypoints_per_km:.1f}",
            row.drones,
            row.notes,
        ]
        for index, row in enumerate(comparison.ranking().itertuples())
    ]
    note = (
        f"Ranked by {SCORE_TITLES[comparison.rank_by].lower()}. Probability of detection is the chance that the "
        "person is on ground that a camera passes over; it assumes that whoever is in view is seen. The discounted "
        "score counts early finds more. No plan of the same length can exceed the upper bound. Sampled persons "
        "all lie inside the search area, so the share of them found is higher than the probability."
    )
    return [element("h2", "Ranking"), table(headings, rows, (1, 11)), element("p", note, css="note")]


def _over_time(comparison: Comparison) -> list[Html]:
    timelines = {name: score.timeline for name, score in comparison.scores.items()}
    legend = [element("span", swatch(line_colour(index)), name) for index, name in enumerate(timelines)]
    figures = [element("figure", Html(charts.over_time(timelines, *score))) for score in SCORE_TITLES.items()]
    return [
        element("h2", "Scores over time"),
        element("p", *legend, css="legend"),
        element("div", *figures, css="figures"),
    ]


def _maps(comparison: Comparison, feedback: Feedback) -> list[Html]:
    scenario = comparison.scenario
    bounds = charts.map_bounds(scenario, list(comparison.scores.values()))
    figures = []
    for index, (name, score) in enumerate(comparison.scores.items()):
        feedback.progress(index / len(comparison.scores))
        caption = element("figcaption", element("b", name), f": {score.probability:.2%}")
        figures.append(
            element(
                "figure",
                caption,
                Html(charts.plan_map(scenario, score, bounds, f"Map of {name}", comparison.no_fly, comparison.within)),
            )
        )
    stops = probability_stops(scenario)
    legend = element(
        "p",
        f"Probability per km², log scale: {percent_per_km2(scenario, stops[0])}%",
        element("span", css="ramp", style=f"background:linear-gradient(90deg,{','.join(PROBABILITY_COLOURS)})"),
        f"{percent_per_km2(scenario, stops[-1])}%. Each drone has a colour. The star is the IPP; green dots are "
        "persons found, white ones missed. North is up.",
        " No-fly zones are hatched." * (comparison.no_fly is not None),
        css="note",
    )
    return [element("h2", "Plans"), legend, element("div", *figures, css="figures maps")]


def _scenario_facts(scenario: Scenario) -> dict[str, object]:
    origin, profile = scenario.origin, scenario.profile
    return {
        "IPP": f"{scenario.ipp}{' (assumed: the centre of the raster)' * scenario.ipp_is_assumed}",
        "Profile": profile and f"{profile.name}; radii {', '.join(f'{radius:g}' for radius in profile.radii_km)} km",
        "Model": origin.model,
        "Cells": f"{scenario.grid.cell_m:g} m",
        "Data": origin.source,
        "Searches so far": f"{len(origin.searches)}, with a cumulative probability of success of {origin.success:.1%}"
        if origin.searches
        else None,
        "Date of the data": origin.data_date or "not recorded",
    }


def _mission_facts(mission: Mission) -> dict[str, object]:
    return {
        "Team": f"{mission.drones} × {mission.budget_m / 1000:g} km at {mission.speed_mps:g} m/s",
        "Sorties": f"{mission.sorties} per drone, {mission.turnaround_s / 60:g} min apart"
        if mission.sorties > 1
        else None,
        "Launch": "; ".join(map(str, mission.launches)) or None,
        "Return to launch": "yes" if mission.return_to_launch else None,
        "Margin around no-fly zones": f"{mission.no_fly_margin_m:g} m" if mission.no_fly_margin_m else None,
        "Sensor": f"{mission.fov_deg:g}° from {mission.altitude_m:g} m: a swath of "
        f"{sensor_of(mission).swath_m:.1f} m, with {mission.overlap:.0%} overlap",
        "Time horizon": f"{mission.horizon_s / 60:g} min",
    }
