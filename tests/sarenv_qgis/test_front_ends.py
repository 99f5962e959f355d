"""One table of cases through Python, the command line, `processing.run`, the real dialogs and the dock.

Each front end gives a chance of finding, or the message with which it refuses. All must agree.
"""

import json
import re
import warnings
from importlib import import_module

import processing
import pytest
from qgis.core import QgsApplication, QgsProcessingException, QgsProcessingFeedback
from qgis.utils import iface

from support import call_out
from support.algorithms import run, temporary_outputs
from support.window import Window, wait_until

SHORT = {"drones": 1, "battery_min": 4}
USUAL = {"aircraft": "M3T", "camera": "M3T-thermal", "altitude_m": 80, "speed_mps": 10, "ceiling_m": 120}
TRACK = (
    "time,latitude,longitude,altitude_agl\n0,47.11,9.575,40\n40,47.11,9.58,40\n100,47.1115,9.5875,40\n"
    "160,47.113,9.595,40\n"
)
UNKNOWN = "not known how well the ground was seen"

# A case is what is typed, and then a refusal's words, or None. Cases under one name must give one result, and cases
# under different names different ones.
PLANS = {
    "the default": [(SHORT, None), (SHORT | USUAL, None)],
    "the paper's drone": [({"aircraft": "ideal", "drones": 1, "budget_km": 1}, None)],
    "a disc": [(SHORT | {"fov_deg": 45}, None)],
    "a higher ceiling": [(SHORT | {"altitude_m": 150, "ceiling_m": 200}, None)],
    "refused": [
        (SHORT | {"altitude_m": 150}, "above the ceiling of 120 m"),
        (SHORT | {"aircraft": "M3E", "camera": "M3T-thermal"}, "does not have the camera"),
        (SHORT | {"speed_mps": 40}, "flies at most 21 m/s"),
    ],
}
# Of a plan that was made at 50 m.
SCORES = {
    "as recorded": [({}, None), ({"altitude_m": 50, "aircraft": "M3T"}, None)],
    "at the default altitude": [({"altitude_m": 80}, None)],
    "with the default POD of a disc": [({"pod": 1}, None)],
    "with the default field of view": [({"fov_deg": 45}, None), ({"aircraft": "ideal"}, None)],
}
# Of a log at 40 m. The dock always has a team, and so is left out where nothing is typed.
UPDATES = {
    "the aircraft's camera": [({"aircraft": "M3T"}, None), ({"camera": "M3T-thermal"}, None)],
    "a POD": [({"pod": 0.8}, None), ({"camera": "M3T-thermal", "pod": 0.8}, None)],
    "the paper's drone": [({"aircraft": "ideal"}, None), ({"fov_deg": 45, "pod": 1}, None)],
    "refused": [({}, UNKNOWN), ({"aircraft": "M3T", "fov_deg": 45}, UNKNOWN)],
}
ALGORITHMS = {"plan": "planpaths", "score": "scorepaths", "update": "updateprobability", "coverage": "coveragemap"}


def core():
    """The plugin's present module, after any reload."""
    return import_module("qsarenv.core")


class FrontEnds:
    """Each method does a step with the typed values, and returns the chance of finding."""

    def __init__(self, steg, folder, capsys):
        self.steg, self.folder, self.capsys = steg, folder, capsys
        self.map = str(steg / "probability.tif")
        self.scenario = core().load_scenario(steg)
        self.log = folder / "log.csv"
        self.log.write_text(TRACK)
        self.plan = str(folder / "at 50 m.gpkg")
        core().plan_paths(self.scenario, "spiral", core().Mission(**SHORT, altitude_m=50)).to_file(self.plan)

    def python(self, step, typed):
        values = dict(typed)
        if "budget_km" in values:
            values["budget_m"] = 1000 * values.pop("budget_km")
        mission = core().Mission(**values)
        if step == "plan":
            return core().score_paths(self.scenario, core().plan_paths(self.scenario, "spiral", mission)).probability
        if step == "score":
            return core().score_paths(self.scenario, self.plan, mission).probability
        if step == "coverage":
            return core().coverage_map(self.scenario, self.log, mission).cumulative_pos
        return core().update_scenario(self.scenario, self.log, mission).origin.success

    def command_line(self, step, typed):
        options = [word for key, value in typed.items() for word in (f"--{key.replace('_', '-')}", value)]
        if step == "plan":
            self._command("plan", self.steg, "--planner", "spiral", *options, "--out", self.folder / "plan.gpkg")
            return json.loads(self._command("score", self.steg, self.folder / "plan.gpkg", "--json"))["probability"]
        if step == "score":
            return json.loads(self._command("score", self.steg, self.plan, *options, "--json"))["probability"]
        out = self.folder / ("pod.tif" if step == "coverage" else f"next {len(list(self.folder.iterdir()))}")
        return json.loads(self._command(step, self.steg, self.log, *options, "--json", "--out", out))["cumulative_pos"]

    def _command(self, *words):
        self.capsys.readouterr()
        status = import_module("qsarenv.core.cli").main([str(word) for word in words])
        printed = self.capsys.readouterr()
        if status:
            raise core().InputError(printed.err)
        return printed.out

    def processing_run(self, step, typed):
        return self._figure(step, run(ALGORITHMS[step], self._parameters(step, typed)))

    def dialog(self, step, typed):
        name = ALGORITHMS[step]
        dialog = processing.createAlgorithmDialog(
            QgsApplication.processingRegistry().createAlgorithmById(f"sarenv:{name}")
        )
        try:
            parameters = self._parameters(step, typed)
            for key, value in parameters.items():
                dialog.mainWidget().wrappers[key].setParameterValue(value, dialog.processingContext())
            sent = dialog.createProcessingParameters()
        finally:
            dialog.close()
        return self._figure(step, run(name, sent | temporary_outputs(name), QgsProcessingFeedback()))

    def _parameters(self, step, typed):
        parameters = {"MAP": self.map} | {key.upper(): value for key, value in typed.items()}
        if step == "plan":
            return parameters | {"PLANNER": "spiral"}
        if step == "score":
            return parameters | {"PATHS": self.plan}
        imported = run("importflights", {"FILES": [str(self.log)], "OUTPUT": str(self.folder / "flown.gpkg")})
        return parameters | {"PATHS": imported["OUTPUT"]}

    def _figure(self, step, results):
        if step == "plan":
            results = run("scorepaths", {"MAP": self.map, "PATHS": results["OUTPUT"]})
        return results["PROBABILITY" if step in ("plan", "score") else "CUMULATIVE_POS"]

    def dock(self, step, typed):
        window = self._dock_with(typed if step == "plan" else SHORT | typed)

        def refused():
            return "Error" in window.notices()

        if step == "plan":
            wait_until(lambda: "spiral" in window.incident.plans or refused())
        else:
            window.scored()
            if "pod" in typed:
                window.type_in("pod", str(typed["pod"]))
            window.drop("add_logs", [self.log])
            wait_until(lambda: (window.incident.state.logs and window.panel.results.debrief) or refused())
        if refused():
            raise core().InputError(window.notices())
        if step == "plan":
            return window.incident.plans["spiral"].score.probability
        call_out.debriefed(window)
        return window.panel.results.debrief.operation.now.origin.success

    def _dock_with(self, typed):
        """In a new project, with the values typed into the dock's own widgets."""
        iface.newProject(False)
        window = Window()
        if window.notices():
            window.press("dismiss")
        for key, value in typed.items():
            if isinstance(value, str):
                window.pick(key, window[key].itemText(window[key].findData(value)))
            elif key != "pod":
                window.type_in(key, str(value))
        window.panel.map_maker.open_folder(self.steg)
        return window


@pytest.fixture
def front_ends(steg, tmp_path, capsys):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", core().SearchWarning)
        yield FrontEnds(steg, tmp_path, capsys)


def outcome(front_end, step, typed):
    try:
        return front_end(step, typed)
    except (core().SearchError, QgsProcessingException) as error:
        return str(error)


@pytest.mark.parametrize(
    ("step", "table"), [("plan", PLANS), ("score", SCORES), ("update", UPDATES), ("coverage", UPDATES)]
)
@pytest.mark.planners("spiral")
def test_the_front_ends_agree_in_results_and_refusals(front_ends, step, table):
    results = {}
    for name, cases in table.items():
        for typed, refusal in cases:
            ways = [front_ends.python, front_ends.command_line, front_ends.processing_run, front_ends.dialog]
            if step in ("plan", "update") and typed:
                ways.append(front_ends.dock)
            outcomes = {way.__name__: outcome(way, step, typed) for way in ways}
            if refusal:
                assert all(re.search(refusal, str(each)) for each in outcomes.values()), (typed, outcomes)
            else:
                expected = results.setdefault(name, outcomes["python"])
                assert outcomes == dict.fromkeys(outcomes, pytest.approx(expected, rel=1e-4)), typed
    assert len({round(float(result), 5) for result in results.values()}) == len(results), results
