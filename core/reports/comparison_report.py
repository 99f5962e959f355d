"""Write the HTML report of a comparison of plans."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..flight.airspace import has_launch_points
from ..flight.mission import Mission
from ..flight.resource import Resource, team_of
from ..planning.comparison import Comparison
from ..probability.profile import describe_profile
from ..probability.scenario import Scenario
from ..scoring.alternatives import describe_plans
from ..sensing.notes import sensor_lines
from ..sensing.sweeps import sensor_of
from ..values.feedback import Feedback
from ..values.labels import planner_label
from ..values.vocabulary import SCORE_TITLES
from . import charts, map_figures
from .aircraft_facts import aircraft_facts, describe_team, once_or_each
from .html_page import Html, element, facts, legend, page, swatch, table
from .palette import PROBABILITY_COLOURS, densities_in_words, drone_label, line_colour, line_colours, probability_stops


def comparison_report(
    comparison: Comparison, warnings: Sequence[str], assumptions: Sequence[str], feedback: Feedback
) -> str:
    """Return the report, with the ranking, the scores over time, a map of each plan, the settings and assumptions."""
    scenario = comparison.scenario
    settings = {
        **_scenario_facts(scenario),
        **_mission_facts(comparison.mission),
        "Conventions": next(iter(comparison.scores.values())).conventions,
        "Seed": comparison.seed,
    }
    return page(
        f"Search plans for {scenario.name}" if scenario.name else "Search plans",
        element(
            "p",
            f"Within {scenario.radius_m / 1000:.3g} km of {scenario.ipp}. This search area holds "
            f"{scenario.total:.1%} of the probability.",
        ),
        *(element("p", warning, css="warning") for warning in dict.fromkeys(warnings)),
        *_ranking(comparison),
        *_flying(comparison),
        *_over_time(comparison),
        *_maps(comparison, feedback),
        *_team(comparison.mission),
        element("h2", "Settings"),
        facts(settings),
        *_assumptions(assumptions, settings),
        credit=scenario.credit,
    )


def _assumptions(assumptions: Sequence[str], settings: Mapping[str, object]) -> list[Html]:
    """Return the section with all that the scores rest on, but for figures that the settings already give."""
    given = " ".join(map(str, settings.values()))
    items = [element("li", text) for text in assumptions if text not in given]
    return [element("h2", "Assumptions"), element("ul", *items)] if items else []


def _label(comparison: Comparison, name: str) -> str:
    """Return what the report calls a plan. One of the user's own keeps its name, even if that is a planner's."""
    return planner_label(name) if name in comparison.planners else name


def _ranking(comparison: Comparison) -> list[Html]:
    """Return the section with the ranking, and the drones and the model that it is for."""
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
    return [
        element("h2", "Ranking"),
        element("p", f"{describe_plans(comparison.scores)}."),
        *(element("p", line) for line in comparison.describe_time()),
        table(headings, rows, text_columns=(1, 11)),
        element("p", note, css="note"),
    ]


def _flying(comparison: Comparison) -> list[Html]:
    """Return the section on what each plan asks of the batteries and the radio link, where those are known."""
    scores = comparison.scores.values()
    columns = {}
    notes = []
    if not all(drone.clock.is_even for score in scores for drone in score.plan.drones):
        columns["Longest sortie (min)"] = [f"{score.flight_min:.1f}" for score in scores]
        landings_s = [score.plan.of_aircraft().end_s or score.plan.end_s for score in scores]
        columns["Last landing (min)"] = [f"{landing_s / 60:.1f}" for landing_s in landings_s]
        notes.append("An aircraft's sortie counts from take-off to landing.")
    if comparison.scenario.landscape.terrain is not None:
        columns["Hidden from the launch point"] = [f"{score.radio_hidden_share:.1%}" for score in scores]
        if any(score.probability_with_link not in (None, score.probability) for score in scores):
            linked = [score.probability_with_link for score in scores]
            columns["Found before the link is lost"] = ["" if each is None else f"{each:.2%}" for each in linked]
        notes.append("What is hidden is a share of the length.")
    if not columns:
        return []
    labels = [_label(comparison, name) for name in comparison.scores]
    rows = zip(labels, *columns.values(), strict=True)
    return [element("h2", "Flying"), table(["Plan", *columns], rows), element("p", " ".join(notes), css="note")]


def _over_time(comparison: Comparison) -> list[Html]:
    """Return the section with a chart of each score over time."""
    timelines = {name: score.timeline for name, score in comparison.scores.items()}
    images = [charts.over_time(timelines, column, title) for column, title in SCORE_TITLES.items()]
    figures = [element("figure", Html(image)) for image in images]
    return [
        element("h2", "Scores over time"),
        legend((_label(comparison, name), line_colour(index)) for index, name in enumerate(timelines)),
        element("div", *figures, css="figures"),
    ]


def _maps(comparison: Comparison, feedback: Feedback) -> list[Html]:
    """Return the section with a map of each plan, all at one scale."""
    scenario = comparison.scenario
    bounds = map_figures.map_bounds(scenario, list(comparison.scores.values()))
    colours = _drone_colours(comparison)
    figures = []
    for index, (name, score) in enumerate(comparison.scores.items()):
        feedback.progress(index / len(comparison.scores))
        label = _label(comparison, name)
        caption = element("figcaption", element("b", label), f": {score.probability:.2%}")
        alt = f"Map of {label}"
        image = map_figures.plan_map(scenario, score, bounds, colours, alt, comparison.no_fly, comparison.within)
        figures.append(element("figure", caption, Html(image)))
    legends = [_map_legend(comparison)]
    if len(colours) <= map_figures.LONGEST_LEGEND:
        legends.append(legend((drone_label(name), colour) for name, colour in colours.items()))
    return [element("h2", "Plans"), *legends, element("div", *figures, css="figures maps")]


def _drone_colours(comparison: Comparison) -> dict[object, str]:
    """Return a colour for each drone's name, which it has in all plans. The team's drones come first, in its order."""
    names = dict.fromkeys(name for score in comparison.scores.values() for name in score.plan.by_drone)
    in_team = [drone.name for drone in team_of(comparison.mission) if drone.name in names]
    return line_colours([*in_team, *names])


def _map_legend(comparison: Comparison) -> Html:
    """Return the key to the maps' probability and symbols."""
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
    """Return what the map was made from, by the titles of the settings."""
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
        success = f"a chance of finding (POS) of {origin.success:.1%} in all"
        values["Searches so far"] = f"{len(origin.searches)}, with {success}"
    values["Date of the data"] = origin.data_date or "not recorded"
    return values


def _team(mission: Mission) -> list[Html]:
    """Return the section with a row for each drone or team on foot. There is none without a team table."""
    if mission.team is None:
        return []
    headings = [
        "Name",
        "Kind",
        "Height (m)",
        "Speed (m/s)",
        "Sorties",
        "Longest sortie (min)",
        "Turnaround (min)",
        "Launch",
    ]
    rows = [
        [
            each.name,
            each.description,
            "" if each.is_on_foot else f"{each.altitude_m:g}",
            f"{each.speed_mps:g}",
            each.sorties,
            f"{each.budget_s / 60:.4g}",
            f"{each.turnaround_s / 60:g}" if each.sorties > 1 else "",
            each.launch or "the IPP",
        ]
        for each in team_of(mission)
    ]
    return [element("h2", "Team"), table(headings, rows, text_columns=(0, 1, 7))]


def _mission_facts(mission: Mission) -> dict[str, object]:
    """Return the mission's settings by their titles, but for those that the section on a team table has."""
    team = team_of(mission)
    first = team[0]
    values: dict[str, object] = {"Team": describe_team(mission)}
    if mission.team is None:
        values["Team"] = f"{values['Team']}, at {once_or_each(f'{each.speed_mps:g}' for each in team)} m/s"
    values |= {title: fact for title, fact in aircraft_facts(mission).items() if title != "Assumptions"}
    if mission.team is None and first.sorties > 1:
        values["Sorties"] = f"{first.sorties} per drone, {first.turnaround_s / 60:g} min apart"
    if mission.team is None and has_launch_points(team):
        values["Launch"] = once_or_each(str(each.launch or "the IPP") for each in team)
    if any(each.return_to_launch for each in team):
        values["Return to launch"] = "yes"
    if any(each.no_fly_margin_m for each in team):
        values["Margin around no-fly zones"] = f"{once_or_each(f'{each.no_fly_margin_m:g}' for each in team)} m"
    values |= _sensor_facts(team, mission.overlap)
    values["Time horizon"] = f"{mission.horizon_s / 60:g} min"
    return values


def _sensor_facts(team: Sequence[Resource], overlap: float) -> dict[str, object]:
    """Return what the team's sensors see, by the titles of the settings."""
    if all(each.camera is None for each in team):
        discs = once_or_each(
            f"{each.fov_deg:g}° from {each.altitude_m:g} m: a swath of {sensor_of(each).swath_m:.1f} m" for each in team
        )
        return {"Sensor": f"{discs}, with {overlap:.0%} overlap"}
    lines = dict.fromkeys(" ".join(sensor_lines(each)) for each in team)
    return {"Sensor": " ".join(lines), "Overlap": f"{overlap:.0%}"}
