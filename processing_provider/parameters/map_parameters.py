"""The parameters about maps that several algorithms share. `inputs` reads them by the same keys."""

from __future__ import annotations

from collections.abc import Iterator

from qgis.core import (
    QgsProcessingOutputNumber,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterPoint,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
)

from ...core.geo.degrees import EXAMPLES
from ...core.values.sites import paper_sites
from ...core.values.vocabulary import (
    AUTO_SIZE,
    CLASSES,
    CLIMATES,
    DEFAULT_BACKGROUND_WEIGHT,
    DEFAULT_CELL_M,
    MODELS,
    RASTER_ROLES,
    SIZES,
    TAG_TABLES,
    TERRAINS,
)
from ..resources import tr
from .definitions import (
    ANY_GEOMETRY,
    LINES,
    POINTS,
    POLYGONS,
    Parameter,
    advanced,
    choice,
    file,
    flag,
    folder_output,
    helped,
    more_polygons,
    number,
    sink,
    source,
    text,
)

WHOLE_MAP = "whole"
NO_SITE = "none"


def ipp(needed: bool = True) -> Iterator[Parameter]:
    """Three ways to give the IPP. Where it is not `needed`, it serves a raster that records none."""
    only = "" if needed else " " + tr("Only for a raster from elsewhere, whose centre is otherwise taken for the IPP.")
    for parameter in (
        helped(
            QgsProcessingParameterPoint("IPP", tr("Initial planning point (IPP)"), optional=True),
            tr("Where the person was last seen. Click on the map, or write x,y and the CRS: 9.58,47.11 [EPSG:4326].")
            + only,
        ),
        text(
            "IPP_TEXT",
            tr("IPP as text"),
            tr("In place of a click: degrees with latitude first, UTM or MGRS, like {}.").format(EXAMPLES) + only,
        ),
        source(
            "IPP_LAYER",
            tr("IPP as a layer"),
            POINTS,
            tr("In place of a click: a layer or selection of one point.") + only,
            optional=True,
        ),
    ):
        yield parameter if needed else advanced(parameter)


def osm_data() -> Iterator[Parameter]:
    yield file(
        "OSM_FILE",
        tr("OpenStreetMap file (empty: download)"),
        tr("OpenStreetMap files (*.pbf *.osm *.gz *.bz2 *.xml *.json)"),
        tr(
            "A .osm.pbf, .osm, .osm.gz or .osm.bz2 file that covers the search circle. Without one, the data "
            "is downloaded."
        ),
    )
    yield advanced(
        text("OVERPASS_URL", tr("Overpass server"), tr("Empty: the one in Settings, Options, Processing, Providers."))
    )
    yield advanced(
        flag(
            "REFRESH",
            tr("Download again"),
            False,
            tr("Otherwise a download is reused for a week, and longer when offline."),
        )
    )
    yield advanced(
        choice(
            "TAGS",
            tr("Tag table"),
            TAG_TABLES,
            TAG_TABLES[0],
            tr("Which tags make which class. sarenv is the paper's authors' choice."),
        )
    )
    yield advanced(
        table("TAG_FILE", tr("Own tag table"), tr("In place of a shipped one: the columns class, key and values."))
    )


def own_layers() -> Iterator[Parameter]:
    yield advanced(
        helped(
            QgsProcessingParameterMultipleLayers("LAYERS", tr("Own feature layers"), ANY_GEOMETRY, optional=True),
            tr("Any mix of point, line and polygon layers, classed per layer or by a field."),
        )
    )
    yield from classing()
    yield advanced(
        flag("USE_OSM", tr("Use OpenStreetMap"), True, tr("Switch it off to build from your own data alone."))
    )


def classing() -> Iterator[Parameter]:
    help = tr(
        "A class for each layer, in their order; or pairs such as Trails=linear, Wald=woodland, whose left side is a "
        "layer's name or a value of the class field. The classes: {}; sea gets no probability, and ignore is left out."
    )
    yield advanced(text("CLASSES", tr("Classes of own features"), help.format(", ".join(CLASSES))))
    yield advanced(
        text("CLASS_FIELD", tr("Class field"), tr("The field that holds each feature's class. Empty: class."))
    )


def own_raster() -> Iterator[Parameter]:
    yield advanced(
        helped(
            QgsProcessingParameterRasterLayer("RASTER", tr("Own raster"), optional=True),
            tr("Such as a factor for slope, 0 behind a barrier, or 2 for a hunch."),
        )
    )
    help = tr(
        "multiplier: the map is multiplied by it and scaled back to its total; NoData counts as 1. "
        "map: it is the probability map, normalised to 1 and cut to the search area."
    )
    yield advanced(choice("RASTER_ROLE", tr("The raster is the"), RASTER_ROLES, RASTER_ROLES[0], help))


def table(key: str, title: str, help: str) -> Parameter:
    return file(key, title, tr("Tables (*.csv *.tsv *.txt *.xlsx *.ods)"), help)


def profile() -> Iterator[Parameter]:
    yield choice(
        "TERRAIN",
        tr("Terrain"),
        TERRAINS,
        "flat",
        tr("With the climate, it sets how far hikers are found from the IPP."),
    )
    yield choice(
        "CLIMATE", tr("Climate"), CLIMATES, "temperate", tr("Sets the distances, and the weight of each feature class.")
    )
    yield table("PROFILE", tr("Profile file"), tr("From Fit profile. It takes the place of terrain and climate."))


def weights() -> Iterator[Parameter]:
    help = tr(
        "Such as road=20, water=2. Other classes keep their weights, which are shares of finds in %. The classes: {}."
    )
    yield advanced(text("WEIGHTS", tr("Own class weights"), help.format(", ".join(CLASSES))))
    yield advanced(table("WEIGHTS_FILE", tr("Table of class weights"), tr("With the columns class and weight.")))


def search_area() -> Iterator[Parameter]:
    yield source(
        "AREA",
        tr("Search area"),
        POLYGONS,
        tr("Polygons to search, in place of the circle of that size."),
        optional=True,
    )
    yield advanced(more_polygons("AREA", tr("More layers of the search area")))


def model_settings() -> Iterator[Parameter]:
    help = tr("The ring to build out to. Small holds 25% of past finds, medium 50%, large 75% and xlarge 95%.")
    yield choice("SIZE", tr("Size"), SIZES, "xlarge", help)
    help = tr(
        "calibrated: each ring holds the share of finds that the statistics give it. paper: the SAREnv paper's "
        "equations as written, which give far rings too much; use it to compare with published work."
    )
    yield choice("MODEL", tr("Model"), MODELS, MODELS[0], help)
    help = tr("The side of a cell, and the width of a line's corridor.")
    yield advanced(number("CELL_M", tr("Cell size (m)"), DEFAULT_CELL_M, help))


def map_settings() -> Iterator[Parameter]:
    yield from model_settings()
    help = tr("The distances within which 25, 50, 75 and 95% are found, such as 0.5; 1; 2; 6. Empty: the profile's.")
    yield advanced(text("RADII_KM", tr("Own radii (km)"), help))
    yield from weights()
    help = tr("In place of the IPP, the terrain and the climate: one of the sites of the SAREnv dataset.")
    labels = [site.label for site in paper_sites()]
    yield advanced(choice("SITE", tr("One of the paper's 60 sites"), [NO_SITE, *labels], NO_SITE, help))


def background_weight() -> Parameter:
    return advanced(
        number(
            "BACKGROUND_WEIGHT",
            tr("Weight of unmapped land"),
            DEFAULT_BACKGROUND_WEIGHT,
            tr("On the scale of the class weights. It is an assumption. The paper model gives unmapped land 0."),
        )
    )


def map_output(key: str, title: str = "") -> Iterator[Parameter | QgsProcessingOutputNumber]:
    yield helped(
        QgsProcessingParameterRasterDestination(key, title or tr("Probability map")),
        tr(
            "A GeoTIFF. Each cell holds the probability that the person is in it; the metadata holds the IPP "
            "and profile."
        ),
    )
    yield QgsProcessingOutputNumber("MAP_PROBABILITY", tr("Probability that the person is on the map"))


def features_output(key: str, optional: bool = False) -> Parameter:
    help = tr("Polygons with class, OpenStreetMap id, name, area and probability of area (POA).")
    return sink(key, tr("Features"), POLYGONS, help, optional)


def probability_map(default_size: str | None, optional: bool = False) -> Iterator[Parameter]:
    """Without a `default_size`, the whole map is used."""
    yield helped(
        QgsProcessingParameterRasterLayer("MAP", tr("Probability map"), optional=optional),
        tr("A map from Build scenario or Probability map. Any other raster is normalised so that its cells sum to 1."),
    )
    if default_size is None:
        return
    yield choice(
        "SIZE",
        tr("Size of the search area"),
        (AUTO_SIZE, *SIZES, WHOLE_MAP),
        default_size,
        tr(
            "Work inside the ring of 25% (small), 50% (medium), 75% (large) or 95% (xlarge) of finds, or on "
            "the whole map. "
            "auto is the medium ring, or the whole map if it has no such ring or a polygon is searched."
        ),
    )


def scenario_outputs() -> Iterator[Parameter]:
    yield from map_output("MAP")
    yield features_output("FEATURES", optional=True)
    yield sink("RINGS", tr("Rings"), LINES, tr("The distances that hold 25, 50, 75 and 95% of finds."), optional=True)
    yield sink("IPP_POINT", tr("IPP"), POINTS, tr("The initial planning point."), optional=True)
    help = tr("Saves probability.tif and scenario.gpkg, with their styles. The command line opens this folder too.")
    yield folder_output("FOLDER", tr("Scenario folder"), help, optional=True)
