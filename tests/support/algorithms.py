"""Running the Processing algorithms, and a working set of parameters for each."""

from importlib import import_module
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsApplication,
    QgsFeature,
    QgsGeometry,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
    QgsVectorLayer,
)
from qgis.gui import QgsGui, QgsProcessingGui

from qsarenv.core.values import sample

IPP = "9.58,47.11 [EPSG:4326]"
DRAWN = "LineString (9.58 47.11, 9.57 47.113, 9.575 47.10)"


def handover_of(steg):
    file = steg.with_name("handover.zip")
    if not file.exists():
        core = import_module("qsarenv.core")  # the present one, since a test of the dock reloads the plugin
        core.pack_case(core.load_scenario(steg), file)
    return file


def working_parameters(steg):
    """By algorithm id, without the outputs."""
    place = {"IPP": IPP, "TERRAIN": "mountainous", "CLIMATE": "temperate", "SIZE": "small"}
    raster = {"MAP": str(steg / "probability.tif")}
    small_ring = f"{steg / 'scenario.gpkg'}|layername=rings|subset=size = 'small'"
    return {
        "buildscenario": place | {"OSM_FILE": str(sample.OSM_FILE)},
        "builddistrict": {
            "POINTS": f"{steg / 'scenario.gpkg'}|layername=ipp",
            "OSM_FILE": str(sample.OSM_FILE),
            "SUBJECT": "dementia",
            "SIZE": "small",
        },
        "extractfeatures": place | {"OSM_FILE": str(sample.OSM_FILE)},
        "probabilitymap": place | {"FEATURES": f"{steg / 'scenario.gpkg'}|layername=features"},
        "explaincell": raster | {"PLACE": IPP},
        "basemap": raster,
        "fitprofile": {"PERCENTILES": "0.6; 1.8; 3.2; 9.9"},
        "samplepersons": raster,
        "planpaths": raster | {"AIRCRAFT": "ideal", "DRONES": 2, "BUDGET_KM": 2, "EFFORT": 0.2},
        "replanpaths": raster | {"PATHS": small_ring, "STATES": "1/1=10%", "BATTERIES": 2, "PLANNER": "lawnmower"},
        "marksorties": {"PATHS": small_ring, "STATES": "1/1=flown"},
        "assignteams": raster | {"TEAM": str(Path(__file__).with_name("ground-teams.csv")), "HOURS": 1},
        "launchsites": raster | {"DRONES": 2},
        "sizefleet": raster | {"DRONES": 2, "SORTIES": 1, "BATTERY_MIN": 8},
        "launchreach": raster | {"DRONES": 2},
        "scorepaths": raster | {"PATHS": f"{steg / 'scenario.gpkg'}|layername=rings"},
        "compareplanners": raster | {"AIRCRAFT": "ideal", "PLANNERS": ["pizza", "greedy"], "BUDGET_KM": 1},
        "exportmission": raster | {"PATHS": small_ring, "FORMAT": "wpml", "LEVEL_GROUND": True},
        "taskingsheets": raster | {"PATHS": small_ring},
        "importflights": {"FILES": [str(Path(__file__).with_name("track.gpx"))]},
        "exportcaltopo": raster,
        "importcaltopo": {"FILE": str(Path(__file__).with_name("logs") / "caltopo-assignments.json")},
        "fitbattery": {"FILES": [str(Path(__file__).with_name("battery.csv"))], "AIRCRAFT": "M3T"},
        "updateprobability": raster | {"PATHS": f"{steg / 'scenario.gpkg'}|layername=rings", "POD": 0.8},
        "coveragemap": raster | {"PATHS": f"{steg / 'scenario.gpkg'}|layername=rings", "CAMERA": "M3T-thermal"},
        "ranksegments": raster | {"SEGMENTS_FILE": str(Path(__file__).with_name("segments.json"))},
        "caselog": raster | {"TEXT": "The hut is empty.", "PLACE": IPP},
        "packcase": raster | {"PATHS": [small_ring]},
        "unpackcase": {"FILE": str(handover_of(steg))},
        "closecase": raster | {"FOUND": "9.585,47.115 [EPSG:4326]"},
        "importscenario": {"INPUT": str(steg)},
        "exportscenario": raster,
        "builddataset": {
            "POINTS": f"{steg / 'scenario.gpkg'}|layername=ipp",
            "OSM_FILE": str(sample.OSM_FILE),
            "TERRAIN": "flat",
            "CLIMATE": "temperate",
            "SIZE": "small",
        },
        "runbenchmark": {"SCENARIOS": str(steg), "PLANNERS": ["pizza", "random"], "BUDGETS_KM": "1"},
        "validatemap": {"CASES": str(Path(__file__).with_name("finds.csv")), "OSM_FILE": str(sample.OSM_FILE)},
        "checkinstallation": {},
    }


MODELS = ("pointtobaselines", "scoredrawnpaths", "ownlayerstoplan")


def model_parameters(steg):
    team, layers = {"DRONES": 2, "BUDGET_KM": 1}, steg / "scenario.gpkg"
    country = {"TERRAIN": "flat", "CLIMATE": "temperate", "SIZE": "medium"}
    return {
        "pointtobaselines": team | country | {"IPP": IPP, "OSM_FILE": str(sample.OSM_FILE)},
        "scoredrawnpaths": team | {"MAP": str(steg / "probability.tif"), "PATHS": f"{layers}|layername=rings"},
        "ownlayerstoplan": team | country | {"IPP": IPP, "LAYERS": f"{layers}|layername=rings", "CLASSES": "linear"},
    }


def algorithm(name):
    return QgsApplication.processingRegistry().algorithmById(f"sarenv:{name}")


def outputs_in(folder, name):
    """A file in `folder` for every destination of the algorithm."""
    extensions = {"sink": ".gpkg", "rasterDestination": ".tif", "folderDestination": ""}
    return {
        output.name(): str(
            folder / (output.name() + extensions.get(output.type(), f".{output.defaultFileExtension()}"))
        )
        for output in algorithm(name).destinationParameterDefinitions()
    }


def temporary_outputs(name):
    return {output.name(): "TEMPORARY_OUTPUT" for output in algorithm(name).destinationParameterDefinitions()}


def project_context():
    context = QgsProcessingContext()
    context.setProject(QgsProject.instance())
    return context


def run(name, parameters, feedback=None, verbose=False):
    """The results, with temporary layers as layers. Destinations that are not given are temporary."""
    import processing

    feedback = feedback or QgsProcessingFeedback()
    context = processing.tools.dataobjects.createContext(feedback)
    if verbose:
        context.setLogLevel(Qgis.ProcessingLogLevel.Verbose)
    return processing.run(f"sarenv:{name}", temporary_outputs(name) | parameters, feedback=feedback, context=context)


def untouched(name):
    """The numbers, choices and switches as a dialog's widgets send them if nobody changes them."""
    sent = {}
    context = project_context()
    for definition in algorithm(name).parameterDefinitions():
        if definition.type() in ("number", "distance", "enum", "boolean"):
            registry = QgsGui.processingGuiRegistry()
            wrapper = registry.createParameterWidgetWrapper(definition, QgsProcessingGui.WidgetType.Standard)
            widget = wrapper.createWrappedWidget(context)
            sent[definition.name()] = wrapper.parameterValue()
            del widget
    return sent


def memory_layer(definition, *rows, name="drawn"):
    """Each row is a WKT, or a WKT and attributes."""
    layer = QgsVectorLayer(definition, name, "memory")
    layer.dataProvider().addFeatures([feature_of(layer, *([row] if isinstance(row, str) else row)) for row in rows])
    return layer


def feature_of(layer, wkt, *attributes):
    feature = QgsFeature(layer.fields())
    feature.setGeometry(QgsGeometry.fromWkt(wkt))
    if attributes:
        feature.setAttributes(list(attributes))
    return feature


def column(layer, field):
    layer = QgsVectorLayer(layer) if isinstance(layer, str) else layer
    return [feature[field] for feature in layer.getFeatures()]
