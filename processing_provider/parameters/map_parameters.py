"""Several algorithms share these groups of parameters about maps, which include those that only dialogs have."""

from __future__ import annotations

from collections.abc import Iterator

from qgis.core import (
    QgsProcessingOutputNumber,
    QgsProcessingOutputRasterLayer,
    QgsProcessingParameterMatrix,
    QgsProcessingParameterRasterDestination,
)

from ...core.values.parameters import case, maps
from ...core.values.position import EXAMPLES
from ...core.values.vocabulary import CLASSES
from ..resources import tr
from .definitions import (
    CLASS_TABLE,
    LINES,
    POINTS,
    POLYGONS,
    Parameter,
    advanced,
    file,
    finished,
    folder_output,
    from_table,
    helped,
    needed,
    sink,
    source,
    text,
)

POSITION_EXAMPLE = "47.11, 9.58"


def how_to_type() -> str:
    """Return the help on typing a position."""
    return tr("Type degrees with the latitude first, UTM or MGRS, like {}.").format(EXAMPLES)


def how_to_click() -> str:
    """Return the help on a position that is given by a click."""
    return tr("In place of the text. A script writes x,y and the CRS, so the longitude first: 9.58,47.11 [EPSG:4326].")


def ipp(is_needed: bool = True) -> Iterator[Parameter]:
    """Yield the three ways to give the IPP, of which dialogs show the first."""
    help = tr("Where the person was last seen: a click on the map. {} A script writes x,y and the CRS: {}.")
    (click,) = from_table(maps.IPP)
    helped(click, help.format(how_to_type(), "9.58,47.11 [EPSG:4326]"))
    yield needed(click) if is_needed else finished(click)
    help = tr("In place of a click. {} It also takes QGIS's x,y and CRS: {}.")
    help = help.format(how_to_type(), "544004,5217551 [EPSG:25832]")
    yield text("IPP_TEXT", tr("IPP (latitude, longitude)"), help, example=POSITION_EXAMPLE)
    help = tr("In place of a click: a layer or selection of one point.")
    yield source("IPP_LAYER", tr("IPP as a layer"), POINTS, help, optional=True)


def ipp_of_raster() -> Iterator[Parameter]:
    """Yield the ways to give the IPP of a raster that records none."""
    only = tr("Only for a raster from elsewhere, whose centre is otherwise taken for the IPP.")
    for parameter in ipp(is_needed=False):
        yield advanced(helped(parameter, f"{parameter.help()} {only}"))


def osm_data() -> Iterator[Parameter]:
    """Yield what `Inputs.osm_data` and `Inputs.servers` read."""
    yield from from_table(*maps.OSM_DATA)
    yield tag_file()


def tag_file() -> Parameter:
    """Return the parameter that takes the user's own tag table."""
    help = tr("In place of a shipped one: the columns class, key and values.")
    return advanced(file("TAG_FILE", tr("Own tag table"), tr(maps.TABLES), help))


def own_layers() -> Iterator[Parameter]:
    """Yield what `Inputs.own_layers` reads."""
    yield from from_table(maps.LAYERS, maps.LAYER_CLASSES, maps.CLASS_FIELD, maps.USE_OSM)
    yield class_table()


def class_table() -> Parameter:
    """Return the table that `Inputs.value` reads in place of the classes as text."""
    headers = [tr("Layer"), tr("Field"), tr("Value"), tr("Class")]
    help = tr(
        "A row gives a class to the features of a layer whose field holds the value. A row without a value is for all "
        "its other features. Choose the layers first: picking a field then lists its values. "
        "The classes: {}; sea gets no probability, and ignore is left out."
    )
    table = QgsProcessingParameterMatrix(CLASS_TABLE, tr("Classes of own features"), 1, False, headers, optional=True)
    return helped(finished(table), help.format(", ".join(CLASSES)))


def hazards() -> Iterator[Parameter]:
    """Yield what `Inputs.hazards` reads, except the download."""
    return from_table(maps.HAZARDS, maps.NO_OTHER_HAZARDS)


def hazard_outputs() -> Iterator[Parameter]:
    """Yield the layers of hazards. Each is made only if the map has such hazards."""
    help = tr("With their kinds and heights. To change or open one, edit it and give the layer as Hazards.")
    yield sink("HAZARD_LINES", tr("Wires"), LINES, help, optional=True)
    yield sink("HAZARD_POINTS", tr("Masts, peaks and helipads"), POINTS, help, optional=True)
    yield sink("HAZARD_AREAS", tr("Landing places"), POLYGONS, help, optional=True)


def elevation_and_canopy(with_map_data: bool) -> Iterator[Parameter]:
    """Yield the rasters, the download and the unit of each. `with_map_data` is whether that may be downloaded too."""
    elevation, canopy = maps.DOWNLOAD_ELEVATION, maps.DOWNLOAD_CANOPY
    if not with_map_data:
        elevation = elevation.replace(if_empty=tr("no"))
        canopy = canopy.replace(if_empty=tr("no"))
    yield from from_table(maps.ELEVATION, elevation, maps.ELEVATION_UNIT, maps.ELEVATION_CRS)
    yield from from_table(maps.CANOPY, canopy, maps.CANOPY_UNIT)


def elevation_for_terrain() -> Iterator[Parameter]:
    """Yield the elevation of an algorithm that stores none, and only tells the terrain class from it."""
    yield from from_table(*maps.ELEVATION_FOR_TERRAIN)
    yield from from_table(maps.DOWNLOAD_ELEVATION)


def map_settings() -> Iterator[Parameter]:
    """Yield what `Inputs.map_settings` reads, except the IPP and the weight of unmapped land."""
    yield from from_table(maps.SUBJECT, maps.TERRAIN)
    yield from map(needed, from_table(maps.CLIMATE.replace(title=tr("Climate (a hiker or a child needs it)"))))
    size = maps.SIZE.replace(if_empty=tr("extra large, or what the file covers"))
    yield from from_table(maps.PROFILE, size, maps.MODEL, maps.CELL_M)
    yield from from_table(maps.RADII_KM, maps.WEIGHTS, maps.WEIGHTS_FILE, maps.SITE, maps.AREA)


def clues_and_time() -> Iterator[Parameter]:
    """Yield what `Inputs.case` reads, except the direction of travel."""
    yield text(
        "CLUE_TEXT", tr("Clue (latitude, longitude)"), f"{tr(case.CLUE.help)} {how_to_type()}", example=POSITION_EXAMPLE
    )
    yield from from_table(case.CLUE.replace(title=tr("Clue by a click on the map"), help=how_to_click()))
    yield from from_table(*case.CLUES_AND_TIME[1:])


def case_outputs() -> Iterator[Parameter | QgsProcessingOutputNumber]:
    """Yield the outputs that show the case. Each is made only if the map has such a thing."""
    help = tr("With a time missing: how far the person can have walked.")
    yield advanced(sink("REACH", tr("Reach on foot"), POLYGONS, help, optional=True))
    help = tr("The clues and the points of hypotheses, if there are any, with their shares of the map.")
    yield sink("HYPOTHESIS_POINTS", tr("Clues and hypotheses"), POINTS, help, optional=True)
    help = tr("The polygons of hypotheses, if there are any.")
    yield advanced(sink("HYPOTHESIS_AREAS", tr("Areas of hypotheses"), POLYGONS, help, optional=True))
    yield QgsProcessingOutputNumber("BEYOND_REACH", tr("Probability beyond the reach on foot"))


def map_output(key: str, title: str = "") -> Iterator[Parameter | QgsProcessingOutputNumber]:
    """Yield a probability map to write, and the figure of its total."""
    yield helped(
        QgsProcessingParameterRasterDestination(key, title or tr("Probability map")),
        tr(
            "A GeoTIFF. Each cell holds the probability that the person is in it; the metadata holds the IPP "
            "and profile."
        ),
    )
    yield QgsProcessingOutputNumber("MAP_PROBABILITY", tr("Probability that the person is on the map"))


def features_output(key: str, optional: bool = False) -> Parameter:
    """Return the feature layer to write."""
    help = tr("Polygons with class, OpenStreetMap id, name, area and probability of area (POA).")
    return sink(key, tr("Features"), POLYGONS, help, optional)


def scenario_outputs() -> Iterator[Parameter]:
    """Yield the outputs of an algorithm that makes a scenario."""
    yield from map_output("MAP")
    help = tr("Saves probability.tif and scenario.gpkg, with their styles. The command line opens this folder too.")
    yield from scenario_folder(help)
    yield advanced(features_output("FEATURES", optional=True))
    yield sink("RINGS", tr("Rings"), LINES, tr("The distances that hold 25, 50, 75 and 95% of finds."), optional=True)
    yield sink("IPP_POINT", tr("IPP"), POINTS, tr("The initial planning point."), optional=True)
    yield from map(advanced, hazard_outputs())
    yield from case_outputs()


def scenario_folder(help: str) -> Iterator[Parameter | QgsProcessingOutputRasterLayer]:
    """Yield the output folder, and the map in it.

    A model passes that map on, because it alone knows the features and the flights.
    """
    yield folder_output("FOLDER", tr("Scenario folder"), help, optional=True)
    yield QgsProcessingOutputRasterLayer("FOLDER_MAP", tr("Map in the scenario folder"))
