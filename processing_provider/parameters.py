"""The parameters that several algorithms share. `inputs` reads them by the same keys."""

from __future__ import annotations

from collections.abc import Iterator

from qgis.core import (
    QgsProcessingOutputNumber,
    QgsProcessingParameterFile,
    QgsProcessingParameterPoint,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
)

from ..core.values.mission import Mission
from ..core.values.settings import MapSettings
from ..core.values.vocabulary import CLASSES, CLIMATES, MODELS, SIZES, TERRAINS
from .definitions import POLYGONS, Parameter, advanced, choice, helped, number, sink, text
from .resources import tr

WHOLE_MAP = "whole"


def ipp() -> Iterator[Parameter]:
    yield helped(
        QgsProcessingParameterPoint("IPP", tr("Initial planning point (IPP)")),
        tr("Where the person was last seen. Click on the map, or write x,y and the CRS: 9.58,47.11 [EPSG:4326]."),
    )


def osm_data() -> Iterator[Parameter]:
    files = tr("OpenStreetMap files (*.pbf *.osm *.gz *.bz2 *.xml);;All files (*.*)")
    yield helped(
        QgsProcessingParameterFile("OSM_FILE", tr("OpenStreetMap file"), fileFilter=files),
        tr("A .osm.pbf, .osm, .osm.gz or .osm.bz2 file that covers the search circle."),
    )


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


def map_settings() -> Iterator[Parameter]:
    yield choice(
        "SIZE",
        tr("Size"),
        SIZES,
        MapSettings.size,
        tr("The ring to build out to. Small holds 25% of past finds, medium 50%, large 75% and xlarge 95%."),
    )
    yield choice(
        "MODEL",
        tr("Model"),
        MODELS,
        MapSettings.model,
        tr(
            "calibrated: each ring holds the share of finds that the statistics give it. paper: the SAREnv paper's "
            "equations as written, which give far rings too much; use it to compare with published work."
        ),
    )
    yield advanced(
        number(
            "CELL_M",
            tr("Cell size (m)"),
            MapSettings.cell_m,
            tr("The side of a cell, and the width of a line's corridor."),
        )
    )
    yield advanced(
        text(
            "RADII_KM",
            tr("Own radii (km)"),
            tr("The distances within which 25, 50, 75 and 95% are found, such as 0.5; 1; 2; 6. Empty: the profile's."),
        )
    )
    yield advanced(
        text(
            "WEIGHTS",
            tr("Own class weights"),
            tr(
                "Such as road=20, water=2. Other classes keep the profile's weights, which are shares of finds in %. "
                "The classes: {classes}."
            ).format(classes=", ".join(CLASSES)),
        )
    )


def background_weight() -> Parameter:
    return advanced(
        number(
            "BACKGROUND_WEIGHT",
            tr("Weight of unmapped land"),
            MapSettings.background_weight,
            tr("On the scale of the class weights. It is an assumption. The paper model gives unmapped land 0."),
        )
    )


def map_output(key: str) -> Iterator[Parameter | QgsProcessingOutputNumber]:
    yield helped(
        QgsProcessingParameterRasterDestination(key, tr("Probability map")),
        tr(
            "A GeoTIFF. Each cell holds the probability that the person is in it; the metadata holds the IPP "
            "and profile."
        ),
    )
    yield QgsProcessingOutputNumber("MAP_PROBABILITY", tr("Probability that the person is on the map"))


def features_output(key: str, optional: bool = False) -> Parameter:
    help = tr("Polygons with class, OpenStreetMap id, name, area and probability of area (POA).")
    return sink(key, tr("Features"), POLYGONS, help, optional)


def probability_map(default_size: str, optional: bool = False) -> Iterator[Parameter]:
    yield helped(
        QgsProcessingParameterRasterLayer("MAP", tr("Probability map"), optional=optional),
        tr("A map from Build scenario or Probability map. Any other raster is normalised so that its cells sum to 1."),
    )
    yield choice(
        "SIZE",
        tr("Size of the search area"),
        (*SIZES, WHOLE_MAP),
        default_size,
        tr(
            "Work inside the ring of 25% (small), 50% (medium), 75% (large) or 95% (xlarge) of finds, or on "
            "the whole map."
        ),
    )


def raster_ipp() -> Parameter:
    return advanced(
        helped(
            QgsProcessingParameterPoint("IPP", tr("IPP, for a raster that records none"), optional=True),
            tr("Only for a raster from elsewhere. Without it, the raster's centre is taken for the IPP."),
        )
    )


def team() -> Iterator[Parameter]:
    yield number("DRONES", tr("Number of drones"), Mission.drones, tr("All start together, at time 0."), decimals=0)
    yield number(
        "BUDGET_KM",
        tr("Budget per drone (km)"),
        Mission.budget_m / 1000,
        tr("How far each drone may fly, the way to its part of the pattern included."),
    )


def sensor() -> Iterator[Parameter]:
    yield number("ALTITUDE_M", tr("Altitude (m)"), Mission.altitude_m, tr("The height above the ground."), decimals=1)
    yield number(
        "FOV_DEG",
        tr("Field of view (degrees)"),
        Mission.fov_deg,
        tr("The camera's full angle. It sees a disc with a radius of altitude × tan(field of view / 2)."),
        decimals=1,
    )
    yield number("SPEED_MPS", tr("Speed (m/s)"), Mission.speed_mps, tr("The speed over the ground."), decimals=1)


def overlap() -> Parameter:
    help = tr("The share of a swath that the next track of a pattern covers again: from 0 up to, not including, 1.")
    return advanced(number("OVERLAP", tr("Overlap"), Mission.overlap, help))


def horizon() -> Parameter:
    help = tr("For the time-discounted score: a find at this time counts 5% as much as one at the start.")
    return advanced(number("HORIZON_MIN", tr("Time horizon (minutes)"), Mission.horizon_s / 60, help, decimals=1))


def seed() -> Parameter:
    return advanced(number("SEED", tr("Random seed"), 0, tr("The same seed gives the same result."), decimals=0))
