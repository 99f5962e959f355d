"""This part of the page Results sets the planned minutes of a battery against those that the logs give."""

from __future__ import annotations

from ...core.jobs.live_batteries import BatteryCheck, battery_checks
from ...core.jobs.live_team import TeamForm
from ...processing_provider.resources import tr
from ...processing_provider.wording import decimal, drone_title
from ..incident import Incident
from ..results import BATTERIES
from .form import Form
from .widgets import label


class Batteries(Form):
    """This form has a line for each kind of drone whose logs tell its minutes, and a button to take them."""

    def __init__(self, incident: Incident) -> None:
        super().__init__(incident)
        self._checks: list[BatteryCheck] = []
        self._made_of: tuple[object, ...] = ()
        self._figures = label(name="battery_figures", wrap=True)
        self._figures.setToolTip(tr("The minutes are those of a hover at sea level, until the battery is empty."))
        self.add_row(self._figures)
        tip = tr("Put the minutes that the logs give on the page Team")
        self._take = self.button("take_battery", "", tip, "mActionRefresh", self._take_minutes)
        self.add_row(self._take)
        self.follow(self._figures, self._show_checks)

    @property
    def has_figures(self) -> bool:
        return bool(self._checks)

    def _show_checks(self) -> None:
        team = self.incident.state.team
        records = [layer.customProperty(BATTERIES, "") for layer in self.incident.layers("logs")]
        if (records, team) == self._made_of:
            return
        self._made_of = (records, team)
        self._checks = battery_checks(records, team)
        self._figures.setText("\n".join(_in_words(check, team) for check in self._checks))
        offered = [check.fit for check in self._checks if check.fit is not None and check.is_open(team)]
        self._take.setVisible(bool(offered))
        if len(offered) == 1:
            self._take.setText(tr("Plan with {} min from now on").format(decimal(offered[0].battery_min)))
        else:
            self._take.setText(tr("Plan with these minutes from now on"))

    def _take_minutes(self) -> None:
        team = self.incident.state.team
        for check in self._checks:
            team = check.applied_to(team)
        self.incident.change_team(team)


def _in_words(check: BatteryCheck, team: TeamForm) -> str:
    """Return the planned and the real minutes as sentences, which name the drones unless those are the whole team."""
    title = tr("Battery")
    if len(check.indices) < team.count:
        title = tr("Battery of {}").format(", ".join(drone_title(team.names[index]) for index in check.indices))
    fit = check.fit
    if fit is None:
        return f"{title}: {check.refusal}"
    spread = tr("one flight")
    if len(fit.flights) > 1:
        spread = tr("{} flights, {} to {}").format(len(fit.flights), decimal(fit.lowest_min), decimal(fit.highest_min))
    figures = tr("{} min by the logs ({}).").format(decimal(fit.battery_min), spread)
    if check.planned_min is not None:
        figures = tr("{} min planned, {}").format(decimal(check.planned_min), figures)
    sentences = [f"{title}: {figures}"]
    if check.lacks_height:
        sentences.append(tr("That is on the low side: without elevation, sea level is assumed."))
    if not check.is_open(team):
        sentences.append(tr("Plans now use it."))
    return " ".join(sentences)
