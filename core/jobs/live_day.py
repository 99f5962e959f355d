"""These jobs keep the day's conditions while a window edits them, and add them to its team's mission."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace

from ..flight.mission import Mission
from ..flight.resource import team_of
from ..values.errors import InputError, SearchError
from ..values.feedback import SILENT, Feedback
from .live_team import TeamForm


@dataclass(frozen=True, kw_only=True)
class DayForm:
    """A day form holds plain values that can be saved as JSON. Its wind may still lack a direction."""

    wind_mps: float = 0.0
    wind_from_deg: float | None = None

    def mission(self, team: TeamForm, feedback: Feedback) -> Mission:
        """Return the team's mission on this day. A team that feels no wind is given none."""
        mission = team.mission(feedback)
        if not team.feels_wind:
            return mission
        return replace(mission, wind_mps=self.wind_mps, wind_from_deg=self.wind_from_deg if self.wind_mps else None)

    def wind_text(self, team: TeamForm) -> str | None:
        """Return the wind as it is typed into a dialog, or None if the team feels none."""
        if not team.feels_wind:
            return None
        if not self.wind_mps:
            return "calm"
        speed = f"{self.wind_mps:g} m/s"
        return speed if self.wind_from_deg is None else f"{speed} from {self.wind_from_deg:g}°"

    def refusal(self, team: TeamForm) -> str:
        """Return why the team cannot fly in the wind, or else empty text. Faults of the team are not told here."""
        if not self.wind_mps:
            return ""
        try:
            return wind_refusal(self.mission(team, SILENT))
        except SearchError:
            return ""


DAY_KEYS = tuple(each.name for each in fields(DayForm))


def wind_refusal(mission: Mission) -> str:
    """Return why one of a mission's aircraft cannot fly in its wind, or else empty text."""
    team = team_of(mission)
    try:
        for resource in team:
            resource.check_wind()
    except InputError as error:
        return str(error)
    return ""
