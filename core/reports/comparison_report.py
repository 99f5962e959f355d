"""The HTML report of a comparison of plans."""

from __future__ import annotations

from collections.abc import Sequence

from ..flight.airspace import has_launch_points
from ..flight.mission import Mission
from ..flight.radio import RADIO_ASSUMPTIONS
from ..flight.resource import Resource, team_of
from ..planning.comparison import Comparison
from ..probability.scenario import Scenario
from ..probability.subjects import describe_profile
from ..sensing.notes import ASSUMPTIONS, sensor_lines
from ..sensing.sweeps import sensor_of
from ..values.feedback import Feedback
from ..values.labels import planner_label
from ..values.vocabulary import SCORE_TITLES
from . import charts, map_figures
from .aircraft_facts import aircraft_facts, describe_team, once_or_each
from .html_page import Html, element, facts, page, swatch, table
from .palette import PROBABILITY_COLOURS, densities_in_words, line_colour, probability_stops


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
        *_flying(comparison),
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
        credit=scenario.credit,
    )


def _label(comparison: Comparison, name: str) -> str:
    """A plan of the user's own keeps its name, even if that is a planner's."""
    return planner_label(name) if name in comparison.planners else name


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
            element("b", swatch(line_colour(index)), _label(comparison, row.plan)),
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
        f"Ranked by: {SCORE_TITLES[comparison.rank_by]}. The chance of finding is the probability on the ground in "
        "view, times the POD there. With no camera and no POD, whoever is in view is taken to be seen. The discounted "
        "score counts early finds more. No plan of the same length can exceed the upper bound. Sampled persons "
        "all lie inside the search area, so the share of them found is higher than the probability."
    )
    return [element("h2", "Ranking"), table(headings, rows, text_columns=(1, 11)), element("p", note, css="note")]


def _flying(comparison: Comparison) -> list[Html]:
    """What each plan asks of the batteries and the radio link, where there are aircraft or elevation."""
    scores = comparison.scores.values()
    columns = {}
    notes = []
    if any(score.plan.has_aircraft for score in scores):
        columns["Longest sortie (min)"] = [f"{score.flight_min:.1f}" for score in scores]
        columns["Last landing (min)"] = [f"{score.duration_min:.1f}" for score in scores]
        notes.append("An aircraft's sortie counts from take-off to landing, in still air.")
    if comparison.scenario.landscape.terrain is not None:
        columns["Hidden from the launch point"] = [f"{score.radio_hidden_share:.1%}" for score in scores]
        notes.append(f"The hidden share of the length is by {RADIO_ASSUMPTIONS}.")
    if not columns:
        return []
    labels = [_label(comparison, name) for name in comparison.scores]
    rows = zip(labels, *columns.values(), strict=True)
    return [element("h2", "Flying"), table(["Plan", *columns], rows), element("p", " ".join(notes), css="note")]


def _over_time(comparison: Comparison) -> list[Html]:
    timelines = {name: score.timeline for name, score in comparison.scores.items()}
    labels = [_label(comparison, name) for name in timelines]
    legend = [element("span", swatch(line_colour(index)), label) for index, label in enumerate(labels)]
    images = [charts.over_time(timelines, column, title) for column, title in SCORE_TITLES.items()]
    figures = [element("figure", Html(image)) for image in images]
    return [
        element("h2", "Scores over time"),
        element("p", *legend, css="legend"),
        element("div", *figures, css="figures"),
    ]


def _maps(comparison: Comparison, feedback: Feedback) -> list[Html]:
    scenario = comparison.scenario
    bounds = map_figures.map_bounds(scenario, list(comparison.scores.values()))
    figures = []
    for index, (name, score) in enumerate(comparison.scores.items()):
        feedback.progress(index / len(comparison.scores))
        label = _label(comparison, name)
        caption = element("figcaption", element("b", label), f": {score.probability:.2%}")
        image = map_figures.plan_map(scenario, score, bounds, f"Map of {label}", comparison.no_fly, comparison.within)
        figures.append(element("figure", caption, Html(image)))
    return [element("h2", "Plans"), _map_legend(comparison), element("div", *figures, css="figures maps")]


def _map_legend(comparison: Comparison) -> Html:
    stops = probability_stops(comparison.scenario)
    lowest, highest = densities_in_words(comparison.scenario, [stops[0], stops[-1]])
    ramp = element("span", css="ramp", style=f"background:linear-gradient(90deg,{','.join(PROBABILITY_COLOURS)})")
    symbols = (
        "Each drone has a colour. The star is the IPP; green dots are persons found, white ones missed. North is up."
    )
    if comparison.no_fly is not None:
        symbols += " No-fly zones are hatched."
    return element("p", f"Probability, on a log scale: {lowest}", ramp, f"{highest}. {symbols}", css="note")


def _scenario_facts(scenario: Scenario) -> dict[str, object]:
    origin = scenario.origin
    values: dict[str, object] = {"IPP": str(scenario.ipp)}
    if scenario.ipp_is_assumed:
        values["IPP"] = f"{scenario.ipp} (assumed: the centre of the raster)"
    if scenario.profile:
        radii_km = ", ".join(f"{radius:g}" for radius in scenario.profile.radii_km)
        values["Profile"] = describe_profile(scenario.profile)
        values["Radii"] = f"{radii_km} km"
        values["Also known"] = " ".join(scenario.describe_case()[1:]) or None
    values["Model"] = origin.model
    values["Cells"] = f"{scenario.grid.cell_m:g} m"
    values["Data"] = origin.source
    if origin.searches:
        success = f"a cumulative probability of success of {origin.success:.1%}"
        values["Searches so far"] = f"{len(origin.searches)}, with {success}"
    values["Date of the data"] = origin.data_date or "not recorded"
    return values


def _mission_facts(mission: Mission) -> dict[str, object]:
    team = team_of(mission)

    def figure(name: str, unit: float = 1) -> str:
        return once_or_each(f"{getattr(each, name) / unit:g}" for each in team)

    values: dict[str, object] = {}
    if mission.team is not None:
        values["Names"] = "; ".join(each.name for each in team)
    values["Team"] = f"{describe_team(mission)}, at {figure('speed_mps')} m/s"
    values |= aircraft_facts(mission)
    if any(each.sorties > 1 for each in team):
        values["Sorties"] = f"{figure('sorties')} per drone, {figure('turnaround_s', 60)} min apart"
    if has_launch_points(team):
        values["Launch"] = once_or_each(str(each.launch or "the IPP") for each in team)
    if any(each.return_to_launch for each in team):
        values["Return to launch"] = "yes"
    if any(each.no_fly_margin_m for each in team):
        values["Margin around no-fly zones"] = f"{figure('no_fly_margin_m')} m"
    values |= _sensor_facts(team, mission.overlap)
    values["Time horizon"] = f"{mission.horizon_s / 60:g} min"
    return values


def _sensor_facts(team: Sequence[Resource], overlap: float) -> dict[str, object]:
    if all(each.camera is None for each in team):
        discs = once_or_each(
            f"{each.fov_deg:g}° from {each.altitude_m:g} m: a swath of {sensor_of(each).swath_m:.1f} m" for each in team
        )
        return {"Sensor": f"{discs}, with {overlap:.0%} overlap"}
    lines = dict.fromkeys(" ".join(sensor_lines(each)) for each in team)
    values: dict[str, object] = {"Sensor": " ".join(lines), "Overlap": f"{overlap:.0%}"}
    if any(each.frame for each in team):
        values["Assumptions"] = ASSUMPTIONS
    return values
