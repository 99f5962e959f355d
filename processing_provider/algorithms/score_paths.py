"""The algorithm sarenv:scorepaths scores any lines as drone paths."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingOutputNumber, QgsProcessingOutputString, QgsProcessingParameterField

from ...core.values.errors import InputError
from ...core.values.feedback import Feedback
from ...core.values.parameters import assignments, maps, planning
from ..parameters import flight_parameters, map_parameters
from ..parameters.definitions import (
    LINES,
    POINTS,
    POLYGONS,
    TABLE,
    Parameter,
    advanced,
    from_table,
    help_of,
    helped,
    sink,
    title_of,
)
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ...core import Alternatives
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


def _figures() -> dict[str, str]:
    """Return the titles of the numeric outputs. Each key, in lower case, is an attribute of core's Score."""
    return {
        "PROBABILITY": tr("Chance of finding (POS)"),
        "DISCOUNTED_PROBABILITY": tr("Time-discounted probability"),
        "PERSONS_FOUND": tr("Persons found"),
        "PERSONS_FOUND_SHARE": tr("Share of the persons found"),
        "UPPER_BOUND": tr("Upper bound for this length"),
        "SEARCH_AREA_SHARE": tr("Share of the search area's own probability"),
        "AREA_KM2": tr("Area seen (km²)"),
        "LENGTH_KM": tr("Length flown (km)"),
        "DURATION_MIN": tr("Duration (minutes)"),
        "ROUTE_MIN": tr("Longest sortie, from its first waypoint to its last (minutes)"),
        "FLIGHT_MIN": tr("Longest sortie, from take-off to landing (minutes)"),
        "BATTERY_LEFT": tr("Least share of the battery that is left at landing"),
        "RADIO_HIDDEN_SHARE": tr("Share of the length that the terrain hides from the launch point"),
        "PROBABILITY_WITH_LINK": tr("Chance of finding (POS) before the radio link is first lost"),
        "TURNS_PER_KM": tr("Turns per km"),
        "WAYPOINTS_PER_KM": tr("Waypoints per km"),
    }


class ScorePaths(Algorithm):
    def about(self) -> About:
        return About(
            id="scorepaths",
            title=tr("Score paths"),
            group="search",
            shown="MAP PATHS EACH_FEATURE PLAN_FIELD AIRCRAFT WIND START NO_FLY",
            tags=tr("evaluate,judge,metrics,detection,pod,swath,coverage,drawn"),
            help=tr(
                "Scores any lines as drone paths, above all those that you drew.\n\n"
                "All lines are one team, unless a plan field, each feature by itself or an earlier ranking makes them "
                "alternatives. Each of those is scored as if the others were not flown. The layers and tables then "
                "have a field plan, and the single figures are the best plan's.\n\n"
                "The chance of finding (POS) is the map's probability on all ground in view, times the POD there. With "
                "a camera, the POD falls with height and under trees, by assumed constants. The time-discounted "
                "probability counts early ground more. No paths of the same length can exceed the upper bound.\n\n"
                "Each drone flies from its first vertex, at time 0 or at its recorded start. Gaps between parts are "
                "not flown. Unsaved edits count. Imported tracks are flown at their recorded times, heights and "
                "gimbal angles.\n\n"
                "What the paths record counts, unless you give another value. A line that records nothing is flown "
                "by an M3T with its thermal camera. Time counts take-off, climbs, corners, the way home and landing, "
                "in the wind. Warnings name the rules that a sortie breaks, such as its battery. A map with elevation "
                "also shows where the terrain hides a drone from its launch point."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from from_table(maps.MAP, maps.SEARCH_SIZE, planning.PATHS)
        field = QgsProcessingParameterField("DRONE_FIELD", title_of(planning.DRONE_FIELD), None, "PATHS", optional=True)
        yield helped(field, help_of(planning.DRONE_FIELD))
        yield from flight_parameters.alternatives()
        zones = tr(
            "A sortie that enters one, or its margin, breaks a rule. They count beside any that the paths record."
        )
        yield from from_table(planning.PERSONS, planning.NO_FLY.replace(help=zones))
        yield from flight_parameters.mission("score")
        yield from flight_parameters.stated()
        yield from from_table(*assignments.SEARCHED_ON_FOOT)
        yield from map_parameters.hazards()
        yield from from_table(planning.RULES)
        yield sink("TOTALS", tr("Totals"), TABLE, tr("A row per plan with its rank, the best first."), optional=True)
        help = tr("The paths with their own fields, their plan's rank and their drone's scores.")
        yield sink("SCORED_PATHS", tr("Scored paths"), LINES, help, optional=True)
        yield sink("SWATH", tr("Swath"), POLYGONS, tr("The ground that each drone sees."), optional=True)
        yield sink(
            "MARKED_PERSONS",
            tr("Persons found and missed"),
            POINTS,
            tr("The lost persons, if any are given, with their own fields, their status, the time and the drone."),
            optional=True,
        )
        yield sink(
            "PER_DRONE",
            tr("Scores per drone"),
            TABLE,
            tr("A drone is credited with what it sees first."),
            optional=True,
        )
        help = tr("The team's scores at even steps of time.")
        yield advanced(sink("TIMELINE", tr("Scores over time"), TABLE, help, optional=True))
        help = tr("A point for each rule of safe flight that a sortie breaks, with its figure and its fix.")
        yield advanced(sink("VIOLATIONS", tr("Violations"), POINTS, help, optional=True, by_default=False))
        yield flight_parameters.conflicts()
        help = tr(
            "Where the terrain hides a drone from its launch point. It needs a map with elevation, and makes no "
            "allowance for trees, buildings, the Fresnel zone or the radio's range."
        )
        yield advanced(sink("RADIO_SHADOW", tr("Radio shadow"), LINES, help, optional=True, by_default=False))
        yield QgsProcessingOutputString("BEST_PLAN", tr("Name of the best plan"))
        yield from (QgsProcessingOutputNumber(key, title) for key, title in _figures().items())
        yield QgsProcessingOutputNumber("VIOLATION_COUNT", tr("Violations of the rules of safe flight"))
        yield QgsProcessingOutputString("CONVENTIONS_USED", tr("Conventions used"))
        yield QgsProcessingOutputString("AIRCRAFT_USED", tr("The aircraft that the scores are for"))
        yield QgsProcessingOutputString("CAMERA_USED", tr("The camera that the scores are for"))
        yield QgsProcessingOutputString("MODEL_USED", tr("The model of the map"))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.scores import score_plans

        mission = inputs.mission("score")
        plans = score_plans(
            inputs.scenario(feedback),
            inputs.flown_paths(),
            mission,
            inputs.optional_frame("PERSONS"),
            **inputs.searched_on_foot(),
            no_fly=inputs.zones(),
            hazards=inputs.hazards(),
            drone_field=inputs.text("DRONE_FIELD"),
            **inputs.values(planning.ALTERNATIVES),
            conventions=inputs.choice("CONVENTIONS"),
            feedback=feedback,
        )
        first, *others = plans.describe()
        outputs.log_lines([first])
        (outputs.log_table if plans.is_split else outputs.log_lines)(others)
        best = plans.scores[plans.best]
        outputs.values(**{key: getattr(best, key.lower()) for key in _figures()}, CONVENTIONS_USED=best.conventions)
        outputs.values(AIRCRAFT_USED=best.aircraft, CAMERA_USED=best.camera or "", MODEL_USED=best.model or "")
        outputs.values(BEST_PLAN=plans.best, VIOLATION_COUNT=len(best.violations))
        _write_layers(plans, outputs, feedback)


def _write_layers(plans: Alternatives, outputs: Outputs, feedback: Feedback) -> None:
    """Write the layers and tables that are wanted, each with all the plans."""
    from ...core import Score
    from ...core.jobs.scores import known_radio_shadow
    from ...core.reports import styles

    outputs.table("TOTALS", plans.ranking(), tr("Totals"))
    if outputs.is_wanted("SCORED_PATHS"):
        lines = plans.lines()
        geometry_type = "MultiLineStringZ" if lines.has_z.any() else "MultiLineString"
        style = styles.scored_lines(lines, plans.scores)
        outputs.layer("SCORED_PATHS", lines, geometry_type, tr("Scored paths"), style)
    if outputs.is_wanted("SWATH"):
        swath = plans.joined(Score.swath)
        style = styles.swath(swath["plan"], "plan") if plans.is_split else styles.swath(swath["drone"])
        outputs.layer("SWATH", swath, "MultiPolygon", tr("Swath"), style)
    if plans.scores[plans.best].persons is not None:
        persons = plans.joined(lambda score: score.persons)
        outputs.layer("MARKED_PERSONS", persons, "Point", tr("Persons found and missed"), styles.marked_persons())
    outputs.table("PER_DRONE", plans.joined(Score.drone_table), tr("Scores per drone"))
    outputs.table("TIMELINE", plans.joined(lambda score: score.timeline), tr("Scores over time"))
    if outputs.is_wanted("VIOLATIONS"):
        outputs.layer(
            "VIOLATIONS", plans.joined(Score.violation_points), "Point", tr("Violations"), styles.violations()
        )
    if outputs.is_wanted("CONFLICTS"):
        conflicts = plans.joined(lambda score: score.conflicts)
        outputs.layer("CONFLICTS", conflicts, "LineString", tr("Conflicts"), styles.conflicts())
    if outputs.is_wanted("RADIO_SHADOW"):
        try:
            shadow = plans.joined(known_radio_shadow)
        except InputError as error:  # an optional output that cannot be made does not cost the others
            feedback.warn(str(error))
        else:
            outputs.layer("RADIO_SHADOW", shadow, "LineString", tr("Radio shadow"), styles.radio_shadow())
