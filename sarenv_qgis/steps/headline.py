"""The top of the page Plan says the chosen plan's POS, what that rests on, and what needs attention."""

from __future__ import annotations

from ...core.jobs.live_drawing import Preview
from ...core.jobs.live_plans import describe_aircraft
from ...core.values.clock_times import clock_text, later
from ...core.values.wind import compass_point
from ...processing_provider.resources import tr
from ...processing_provider.wording import decimal, drone_title, percent, whole_percent
from ..canvas.draw_tool import DrawTool
from ..incident import Incident
from ..sorties import Sorties
from .broken_rules import warnings_of
from .day_form import wind_speed
from .form import Form
from .widgets import Note, big_figure


class Headline(Form):
    """While the user draws, the figures include the leg under the pointer."""

    def __init__(self, incident: Incident, sorties: Sorties, tool: DrawTool) -> None:
        super().__init__(incident)
        self._tool = tool
        self._sorties = sorties
        self._preview: Preview | None = None
        self._found = big_figure("found")
        self._found.setToolTip(tr("The chance that the team finds the person. A plain disc finds all it sees."))
        tip = tr("Of the chosen plan. Length and time are the team's, and the battery is the emptiest.")
        self._details = Note("details", lines=4, tip=tip)
        self.add_row(self._found, self._details)
        self._hint = Note("hint", lines=2)
        self.add_row(self._hint)
        tool.moved.connect(self._show)
        sorties.changed.connect(lambda: self._show(self._preview))
        tool.activated.connect(self._advise)
        tool.deactivated.connect(lambda: self._show(self._preview))
        incident.background.changed.connect(self._advise)
        self._show(None)

    def _show(self, preview: Preview | None) -> None:
        """Show the figures of the user's paths, or those of a planner's plan if one is chosen."""
        self._preview = preview
        state = self.incident.state
        scored = self.incident.plans.get(state.selected)
        figures = None if scored is None else scored.live.figures
        if state.selected in state.attempts and preview is not None:
            figures = preview.figures
        title = tr("Chance of finding (POS)") if state.team.sees_only_discs else tr("Chance of finding, assumed POD")
        probability = None if figures is None else figures.probability
        overview = self._sorties.overview
        if overview is not None and overview.has_teams and overview.scored is scored and not self._tool.isActive():
            title, probability = tr("POS of everyone, assumed POD"), overview.probability
        self._found.setText("–" if probability is None else percent(probability))
        totals, duration_min = "", 0.0
        if figures is not None:
            duration_min = figures.duration_min
            totals = f"{decimal(figures.length_km, 2)} km, {decimal(duration_min, 0)} min"
        if scored is not None and not self._tool.isActive() and (left := scored.plan.battery_left) is not None:
            totals += tr(", lands with {}").format(whole_percent(left))
        self._details.setText("\n".join(filter(None, [title, totals, self._assumptions(), self._basis(duration_min)])))
        self._advise()

    def _basis(self, duration_min: float) -> str:
        """Return a line with the clock times, and the drone and the model that the figure is for."""
        setup = self.incident.setup
        if setup is None:
            return ""
        scored = self.incident.plans.get(self.incident.state.selected)
        basis = [describe_aircraft(setup, scored), setup.scenario.origin.model]
        if scored is not None and (start := scored.plan.start) is not None:
            end = later(start, 60 * duration_min)
            basis.insert(0, tr("{} to {}").format(clock_text(start), clock_text(end)))
        return ", ".join(filter(None, basis))

    def _assumptions(self) -> str:
        """Return a line with the wind that the minutes are for, and whether they are for level ground."""
        setup = self.incident.setup
        if setup is None or setup.refusal or not setup.has_aircraft:
            return ""
        day = self.incident.state.day
        text = tr("Still air")
        if day.wind_mps and day.wind_from_deg is not None:
            text = tr("Wind {} from {}").format(wind_speed(self.incident.state), compass_point(day.wind_from_deg))
        return text + tr(", level ground") if setup.scenario.landscape.terrain is None else text

    def _advise(self) -> None:
        incident, preview = self.incident, self._preview
        scored = incident.plans.get(incident.state.selected)
        if incident.wind_refusal:
            text = tr("Change the wind or the aircraft on the page Team.")
        elif preview is not None and preview.is_in_zone:
            text = f"⚠ {tr('This leg enters a no-fly zone or its margin.')}"
        elif preview is not None and preview.obstacle:
            text = f"⚠ {preview.obstacle}"
        elif scored is not None and (warnings := warnings_of(scored)):
            text = f"⚠ {'; '.join(warnings)}"
        elif self._tool.isActive():
            text = tr("Click to add a leg, where the map is darkest. Right-click ends this drone.")
        elif incident.state.selected not in incident.state.attempts and incident.background.is_busy("setup/plan"):
            text = tr("Planning…") if scored is None else tr("{} is shown. Planning goes on.").format(scored.name)
        elif scored is None or scored.score is None:
            text = tr("Press Draw, or choose a plan under Leaderboard.")
        elif incident.state.failed:
            text = tr("Out of service: {}. The page Fly hands the plan out.").format(
                ", ".join(map(drone_title, incident.state.failed))
            )
        else:
            text = tr("{} is shown. The page Fly hands it out.").format(scored.name)
        if text != self._hint.text():
            self._hint.setText(text)
