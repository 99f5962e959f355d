"""Where the dock's team launches, and what it reaches from there."""

import numpy as np
import pytest
import shapely
from qgis.core import QgsProject
from qgis.PyQt.QtCore import Qt

from qsarenv.core import SAMPLE_ELEVATION
from support import call_out
from support.inspector import sorties_in
from support.window import RIGHT, answering, dialog_values, layers_on_show, named, wait_until

REACH = "Out of the drones' reach"
"""This layer has the ground in reach, and hatches the rest."""


@pytest.fixture
def drone(window, hilly, tmp_path):
    """The dock with one M3T over the sample's hills."""
    window.incident.change(aircraft="M3T", drones=1, battery_min=10.0, missions_folder=str(tmp_path))
    window.open(hilly)
    return window


def shape_of(window, name):
    """A layer's one feature, in metres from the IPP."""
    window.scored()
    wait_until(lambda: QgsProject.instance().mapLayersByName(name))
    (feature,) = named(name).getFeatures()
    return shapely.transform(
        shapely.from_wkt(feature.geometry().asWkt()), lambda xy: xy - window.incident.scenario.ipp_xy
    )


def start_of_file(window):
    """Where the mission file takes off, in metres from the IPP."""
    (sortie,) = sorties_in(call_out.fly(window), SAMPLE_ELEVATION)
    ipp = window.incident.scenario.ipp
    azimuth, _, length_m = call_out.GEOD.inv(ipp.lon, ipp.lat, *sortie.start)
    return length_m * np.sin(np.radians(azimuth)), length_m * np.cos(np.radians(azimuth))


@pytest.mark.planners("pizza")
def test_the_ground_in_reach_holds_the_plan_and_follows_the_link(drone):
    drone.incident.change(battery_min=12.0)  # which lasts for 2 km and back in this thin air
    in_sight = shape_of(drone, REACH)
    wait_until(lambda: "pizza" in drone.incident.plans)
    (flight,) = drone.incident.plans["pizza"].plan.flights
    assert in_sight.buffer(15).covers(shapely.LineString(flight.xy - drone.incident.scenario.ipp_xy))
    behind_the_ridge = shapely.Point(2000, 0)
    assert not in_sight.covers(behind_the_ridge)

    QgsProject.instance().layerTreeRoot().findLayer(named(REACH)).setItemVisibilityChecked(False)
    drone.pick("link", "Ignore: we have a relay")
    assert shape_of(drone, REACH).covers(behind_the_ridge)
    assert REACH not in layers_on_show()
    QgsProject.instance().layerTreeRoot().findLayer(named(REACH)).setItemVisibilityChecked(True)
    drone.pick("aircraft", "Ideal: the paper's drone")
    drone.settle()
    assert not QgsProject.instance().mapLayersByName(REACH)


def test_a_click_on_a_marked_site_launches_the_team_there(drone):
    drone.type_in("drones", "2")
    drone.tick("alike")
    drone.press("find_sites")
    tool = drone.canvas.mapTool()
    wait_until(lambda: tool.sites)
    sites = tool.sites
    assert [text for _, text in tool.pins.places] == [
        f"{rank}. POS {site.probability:.1%}" for rank, site in enumerate(sites, start=1)
    ]
    assert sites[0].probability >= sites[-1].probability > 0
    assert all(drone.canvas.extent().contains(centre) for centre in tool.pins.centres())

    drone.click(*np.subtract(sites[1].xy, drone.incident.scenario.ipp_xy))
    assert drone.incident.setup.launches == pytest.approx(np.array([sites[1].xy] * 2), abs=1)
    assert (tool.isActive(), tool.pins.places) == (False, [])

    drone.press("find_sites")
    drone.key(Qt.Key.Key_Escape)
    assert not drone.incident.background.is_busy("setup/sites")
    assert dialog_values(drone, "Team", "Rank launch sites", ["TEAM"], as_text=True)["TEAM"].count("M3T") == 2


@pytest.mark.planners("pizza")
def test_a_plan_for_auto_is_shown_and_exported_from_the_chosen_site(drone):
    drone.type_in("launch", "auto")
    launch = shape_of(drone, "Launch points")
    assert launch.distance(shapely.Point(0, 0)) > 50
    assert drone.reveal("chosen_launch").text()
    wait_until(lambda: "pizza" in drone.incident.plans)
    drone.incident.choose("pizza")
    assert start_of_file(drone) == pytest.approx(launch.coords[0], abs=0.02 * launch.distance(shapely.Point(0, 0)))
    assert drone.incident.state.launch == "auto"


def test_under_a_wire_the_launch_point_moves_and_drawing_starts_there(drone):
    drone.type_in("launch_height_m", "1400")
    drone.press("draw_wire")
    drone.click(-200, 0)
    drone.click(200, 0)
    with answering(name=20):
        drone.click(200, 0, RIGHT)
    launch = shape_of(drone, "Launch points")
    assert abs(launch.y) > 30 or abs(launch.x) > 200
    assert "too near the IPP" in drone.notices()
    assert drone.incident.state.launch_height_m is None
    drone.draw((launch.x, 3 * launch.y))
    assert shape_of(drone, "My paths").coords[0] == pytest.approx(launch.coords[0], abs=0.1)
    assert start_of_file(drone) == pytest.approx(launch.coords[0], abs=3)
