"""Files of no-fly zones in the dock."""

import pytest
import shapely
from qgis.core import QgsProject, QgsVectorLayer

from qsarenv.core.geo.projection import reproject_geometry
from support import call_out
from support.maps import CRS
from support.window import algorithm_dialogs, answering, named, wait_until
from support.zones import AWKWARD, Z1, Z2

BOX, CIRCLE = (reproject_geometry(zone, "EPSG:4326", CRS) for zone in (Z1, Z2))


def open_zones(window, file):
    with answering(file=file):
        window.from_menu("zones", "Open a file")
    wait_until(lambda: window.incident.state.zones or "Cannot" in window.notices())
    window.settle()


@pytest.mark.parametrize(
    ("name", "closed"),
    [("zones-openair.txt", BOX.union(CIRCLE)), ("zones-ed318-no-restriction.json", CIRCLE)],
    ids=["OpenAir", "ED-318"],
)
def test_a_file_becomes_a_layer_with_its_circles_and_heights(window, name, closed):
    open_zones(window, AWKWARD / name)
    assert window.incident.setup.no_fly.hausdorff_distance(closed) < 4
    assert "Z2" in [feature["name"] for feature in named((AWKWARD / name).stem).getFeatures()]
    assert "Z2." in window["zones_in_use"].text()


@pytest.mark.planners("optimised")
def test_a_ticked_layer_brings_the_circle_that_qgis_drops_and_a_line_counts(window):
    circles = QgsVectorLayer(f"{AWKWARD / 'zones-ed318-circle.json'}|geometrytype=Polygon", "published")
    QgsProject.instance().addMapLayer(circles)
    window.from_menu("zones", "published")
    open_zones(window, AWKWARD / "zones-wire-and-mast.geojson")
    wait_until(lambda: len(window.incident.state.zones) == 3)
    window.settle()
    call_out.choose_the_optimised_plan(window)
    closed = window.incident.setup.no_fly
    assert closed.buffer(1).covers(BOX.union(CIRCLE))
    assert len(shapely.get_parts(closed)) == 3  # the cableway crosses the circle
    for feature in named("Plan: Optimised").getFeatures():
        assert (
            closed.distance(shapely.from_wkt(feature.geometry().asWkt()))
            >= window.incident.setup.team[0].no_fly_margin_m - 0.01
        )


def test_a_dialog_takes_a_file_that_qgis_cannot_open(window):
    file = str(AWKWARD / "zones-openair.txt")
    window.turn_to("Plan")
    others = algorithm_dialogs()
    window.from_menu("toolbox", "Plan paths")
    (dialog,) = algorithm_dialogs() - others
    dialog.setParameters(dialog.createProcessingParameters() | {"NO_FLY": file})
    parameters = dialog.createProcessingParameters()
    is_valid, message = dialog.algorithm().checkParameterValues(parameters, dialog.processingContext())
    dialog.close()
    assert (parameters["NO_FLY"], is_valid, message) == (file, True, "")
