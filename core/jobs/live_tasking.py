"""These jobs write the mission files of a window's plan, and gather the facts for its tasking sheets."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from pathlib import Path

import geopandas as gpd

from ..export.assignment_files import gpx_names, stage_gpx
from ..export.dji_models import lacks_payload, preset_name, usual_format
from ..export.settings import ExportSettings
from ..files.rasters.sources import NONE
from ..flight.layers.searched_areas import without_areas
from ..flight.violations import messages_of
from ..values.errors import InputError
from ..values.feedback import SILENT, Feedback
from ..values.mission_formats import FORMATS
from .assignments import read_assignments
from .exporting import Export, export_missions
from .hazards import HazardSources
from .live_plans import ScoredPlan
from .live_team import TeamForm
from .outputs import staged_outputs
from .tasking import Task, Tasking, WrittenFiles

__all__ = ["EXPORT_KEYS", "ExportForm", "Tasking", "broken_rules", "format_of_team", "tasking_of", "write_missions"]


@dataclass(frozen=True, kw_only=True)
class ExportForm:
    """An export form holds a window's choices for mission files. Empty text is not given.

    A choice that a plan does not ask for keeps its value, and does not count.
    """

    format: str = ""
    recording: str = "video"
    lost_link: str = ""
    payload: str = ""
    dji_model: str = ""
    level_ground: bool = False
    no_other_hazards: bool = False
    launch_height_m: float | None = None

    def holds_lost_link(self, team: TeamForm) -> bool:
        """Return whether the files of any of the team's drones say what to do on a lost link."""
        formats = (
            [self.format] if self.format else [usual_format(team.value(at, "aircraft")) for at in range(team.count)]
        )
        return any(FORMATS[each].holds_lost_link for each in formats)

    def action_on_lost_link(self, team: TeamForm) -> str | None:
        """Return the action that the team's files get in place of each drone's own, if any."""
        return self.lost_link if self.lost_link and self.holds_lost_link(team) else None

    def asks_for(self, key: str, scored: ScoredPlan) -> bool:
        """Return whether the files must name a "dji_model" or a "payload" that the plan does not tell."""
        drones = scored.plan.drones
        needs_model = self.format == "wpml" and any(each.aircraft and not preset_name(each.aircraft) for each in drones)
        if key == "dji_model":
            return needs_model
        model = self.dji_model if needs_model else None
        return self.format in ("", "wpml") and any(lacks_payload(each.aircraft, model, each.frame) for each in drones)

    def settings(self, scored: ScoredPlan) -> dict[str, ExportSettings]:
        """Return the choices that count for each of a plan's drones. Without a format, each has that of its own app."""
        return {
            drone.name: self._settings_for(self.format or usual_format(drone.aircraft), scored)
            for drone in scored.plan.drones
        }

    def _settings_for(self, format: str, scored: ScoredPlan) -> ExportSettings:
        has_ground = self.level_ground or scored.setup.scenario.landscape.terrain is not None
        names_model, names_payload = (
            format == "wpml" and self.asks_for(key, scored) for key in ("dji_model", "payload")
        )
        return ExportSettings(
            format=format,
            recording=self.recording,
            level_ground=self.level_ground,
            launch_height_m=self.launch_height_m if has_ground else None,
            lost_link=(self.lost_link or None) if FORMATS[format].holds_lost_link else None,
            dji_model=(self.dji_model or None) if names_model else None,
            payload=(self.payload or None) if names_payload else None,
        )


EXPORT_KEYS = tuple(each.name for each in fields(ExportForm))


def format_of_team(team: TeamForm) -> str:
    """Return the format of the app that flies the team's first drone."""
    aircraft = (team.value(index, "aircraft") for index in range(team.count))
    return usual_format(next(filter(None, aircraft), None))


def tasking_of(
    scored: ScoredPlan,
    incident: str,
    period: int,
    lost_link: str | None,
    no_other_hazards: bool,
    *,
    description: str = "",
    assignments: gpd.GeoDataFrame | None = None,
    only: Collection[Task] | None = None,
) -> Tasking:
    """Return the tasking of what has not begun in a window's plan and its assignments, or of `only` some tasks.

    The plan may be one without lines if there are assignments.
    """
    scenario, mission = scored.setup.scenario, scored.setup.mission
    has_teams = assignments is not None and not assignments.empty
    if scored.score is None and not has_teams:
        raise InputError("This layer has no lines yet. Draw some, or choose another plan.")
    teams = read_assignments(scenario, assignments, mission, feedback=SILENT) if has_teams else []
    return Tasking(
        scenario=scenario,
        score=scored.score,
        name=scored.name if scored.score else "",
        colours=scored.colours,
        notes=scored.notes,
        incident=incident or scenario.record.incident,
        period=period,
        description=description or scenario.record.description,
        assignments=teams,
        only=only,
        lost_link=lost_link,
        no_other_hazards=no_other_hazards,
    )


def broken_rules(scored: ScoredPlan, lost_link: str | None) -> list[str]:
    """Return a message for each rule that a plan breaks with this action on a lost link. None is each drone's own."""
    return messages_of(scored.violations(lost_link))


def write_missions(
    scored: ScoredPlan, tasking: Tasking, form: ExportForm, folder: Path, prefix: str, feedback: Feedback
) -> Tasking:
    """Write all of a tasking's files or none, under names that start with `prefix`. Return it with their figures.

    If the aircraft fly with several apps, each app gets a folder of its own, since two share an extension.
    """
    by_drone = form.settings(scored)
    kinds = list(dict.fromkeys(by_drone[name] for name, _ in tasking.open_flights.values()))
    has_several_apps = sum(each.limits.is_for_aircraft for each in kinds) > 1
    written = []
    with staged_outputs("folder") as staging:
        for done, settings in enumerate(kinds):
            export = Export(
                paths=without_areas(scored.as_planned()),
                settings=settings,
                hazards=HazardSources.given(NONE if form.no_other_hazards else None),
                scenario=tasking.scenario,
                prefix=prefix,
                only={sortie for sortie in tasking.open_flights.values() if by_drone[sortie[0]] == settings},
                teammates={name: other for name, other in by_drone.items() if other != settings},
            )
            own = Path(settings.format if has_several_apps and settings.limits.is_for_aircraft else "")
            warnings: list[str] = []
            step = feedback.part(done / len(kinds), (done + 1) / len(kinds)).recording(warnings)
            exported = export_missions(export, folder / own, staging, step)
            written.append(WrittenFiles(settings=settings, folder=own, exported=exported, warnings=warnings))
        names = gpx_names(tasking.assignments, prefix)
        for index, assignment in tasking.open_assignments.items():
            stage_gpx(assignment, folder / names[index], staging)
    tracks = {index: names[index] for index in tasking.open_assignments}
    return replace(tasking, folder=folder, written=written, assignment_files=tracks)
