"""The start and the time last seen, from one algorithm to the next."""

import pytest
from qgis.core import QgsProcessingException

from qsarenv.core import load_scenario
from qsarenv.core.values import sample
from qsarenv.core.values.feedback import SILENT
from support.algorithms import IPP, column, run

PLACE = {"IPP": IPP, "OSM_FILE": str(sample.OSM_FILE), "SIZE": "small", "SUBJECT": "dementia"}
EVENING = {"START": "2027-01-15 17:25", "TIME_ZONE": "Europe/Vaduz"}


@pytest.mark.slow
def test_a_search_at_dusk():
    built = run("buildscenario", PLACE | EVENING | {"LAST_SEEN": "16:55"})
    assert column(built["REACH"], "hours") == [0.5]
    team = {"MAP": built["MAP"], "PLANNER": "square", "AIRCRAFT": "M3E", "DRONES": 1}
    paths = run("planpaths", team | {"START": EVENING["START"]})["OUTPUT"]  # in the map's time zone
    assert column(paths, "landing") == ["at 17:33 on 2027-01-15"]

    flown = {"MAP": built["MAP"], "PATHS": paths}
    assert run("scorepaths", flown)["VIOLATION_COUNT"] == 0
    assert run("scorepaths", flown | {"START": "2027-01-15T19:00Z"})["PROBABILITY"] == 0
    updated = run("updateprobability", flown)
    assert load_scenario(updated["OUTPUT"], feedback=SILENT).case.hours_missing == 0.63
    with pytest.raises(QgsProcessingException, match=r"\[START\].*it is dark"):
        run("planpaths", team | EVENING | {"START": "2027-01-15 19:00"})
