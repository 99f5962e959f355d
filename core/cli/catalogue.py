"""The catalogue lists each command with its parameters.

What only the command line takes is declared here, without a title.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..values.parameters import case, export, flights, maps, planning
from ..values.parameters.kinds import File, Parameter, Switch, Text
from ..values.parameters.mission import mission_parameters
from ..values.vocabulary import USUAL_PLANNERS


@dataclass(frozen=True)
class Command:
    """A command has a summary and parameters. `algorithm` is the id of the one that does the same work in QGIS."""

    summary: str
    algorithm: str | None
    parameters: Sequence[Parameter]


def _out(metavar: str, help: str) -> File:
    """Return the option that names a command's output."""
    return File(key="out", metavar=metavar, help=help, required=True)


def _layer_out(geometry: str) -> File:
    """Return the option that names the layer that a command writes."""
    return _out("FILE", f"A {geometry} layer, in the format of its extension.")


_CONFLICTS = File(key="conflicts", help="A line layer to write, of where drones come too near each other.")
_RADIO_SHADOW = File(
    key="radio_shadow", help="A line layer to write, of where the terrain hides a drone from its launch point."
)
_JSON = Switch(key="json", help="Print the figures as one JSON object.")
_SCENARIO = (maps.MAP, maps.IPP.replace_in_command(help="Only for a raster that records none."))

COMMANDS = {
    "demo": Command(
        "run the whole chain on the shipped sample",
        None,
        [_out("DIR", "The folder for the scenario, the plans and the report.")],
    ),
    "build": Command(
        "build a scenario folder from OpenStreetMap data",
        "buildscenario",
        [
            maps.SITE,
            maps.IPP,
            *maps.OSM_DATA,
            *maps.ELEVATION_OPTIONS,
            *maps.CANOPY_OPTIONS,
            maps.SUBJECT,
            maps.TERRAIN,
            maps.CLIMATE,
            maps.PROFILE,
            maps.RADII_KM,
            maps.WEIGHTS,
            maps.WEIGHTS_FILE,
            *maps.MODELLING,
            *case.DIRECTION,
            *case.CLUES_AND_TIME,
            case.SEARCHED,
            maps.AREA,
            maps.LAYERS,
            maps.LAYER_CLASSES,
            maps.CLASS_FIELD,
            maps.USE_OSM,
            maps.RASTER,
            maps.RASTER_ROLE,
            _out("DIR", "The scenario folder."),
        ],
    ),
    "fit": Command(
        "fit a lost-person profile to percentiles or past cases",
        "fitprofile",
        [
            *maps.FITTING,
            File(key="report", help="An HTML report with a plot of the fits."),
            _out("FILE", "The profile, as CSV."),
        ],
    ),
    "why": Command(
        "say what gives a cell its value",
        "explaincell",
        [*_SCENARIO, case.PLACE, _JSON],
    ),
    "validate": Command(
        "judge the models by where people were really found",
        "validatemap",
        [
            case.PAST_CASES,
            *maps.OSM_DATA,
            maps.LAYERS,
            maps.LAYER_CLASSES,
            maps.CLASS_FIELD,
            maps.USE_OSM,
            case.JUDGED_MODELS,
            maps.PROFILE,
            *case.VALIDATING,
            *maps.ELEVATION_FOR_TERRAIN,
            _JSON,
            _out("DIR", "The folder for the tables and the report."),
        ],
    ),
    "sample": Command(
        "sample lost persons",
        "samplepersons",
        [
            *_SCENARIO,
            maps.SEARCH_SIZE,
            planning.COUNT,
            Switch(key="from_features", help="Draw from the folder's features, not its map."),
            planning.UNIFORM_SHARE,
            planning.SEED,
            _layer_out("point"),
        ],
    ),
    "basemap": Command(
        "draw a base map from a scenario's own data",
        "basemap",
        [*_SCENARIO, _out("DIR", "The folder for basemap.gpkg and hillshade.tif. It may be the scenario's.")],
    ),
    "plan": Command(
        "plan a path for each drone",
        "planpaths",
        [
            *_SCENARIO,
            maps.SEARCH_SIZE,
            planning.PLANNER,
            *mission_parameters("plan"),
            planning.NO_FLY,
            planning.WITHIN,
            planning.AFTER,
            planning.HEADING_DEG,
            planning.OBJECTIVE,
            planning.EFFORT,
            planning.RULES,
            planning.SEED,
            _layer_out("line"),
        ],
    ),
    "score": Command(
        "score any paths",
        "scorepaths",
        [
            *_SCENARIO,
            maps.SEARCH_SIZE,
            planning.PATHS,
            *flights.READING,
            *flights.STATED,
            planning.PERSONS,
            planning.DRONE_FIELD,
            *mission_parameters("score"),
            _CONFLICTS,
            _RADIO_SHADOW,
            planning.RULES,
            _JSON,
        ],
    ),
    "compare": Command(
        "rank planners and your own plans, and write a report",
        "compareplanners",
        [
            *_SCENARIO,
            maps.SEARCH_SIZE,
            planning.PATHS.replace_in_command(
                flags=("--paths",), required=False, help="Each file is one plan of yours."
            ),
            planning.PLANNERS.replace(default=USUAL_PLANNERS),
            *mission_parameters("compare"),
            planning.NO_FLY,
            planning.WITHIN,
            planning.COUNT,
            planning.EFFORT,
            planning.RULES,
            planning.SEED,
            _out("FILE", "The report, an HTML file."),
        ],
    ),
    "plot": Command(
        "draw the map and any paths, as a picture or an animation",
        None,
        [
            *_SCENARIO,
            maps.SEARCH_SIZE,
            planning.PATHS.replace_in_command(flags=("--paths",), required=False),
            planning.PERSONS,
            planning.SECONDS,
            _out("FILE", "A .png, .pdf or .svg, or for an animation a .gif or .mp4."),
        ],
    ),
    "export": Command(
        "write a mission file for each sortie",
        "exportmission",
        [
            planning.PATHS,
            maps.MAP.replace_in_command(
                flags=(), required=False, help="For its elevation, and the score before and after thinning."
            ),
            export.ELEVATION,
            export.ELEVATION_UNIT,
            maps.ELEVATION_CRS,
            export.NO_FLY,
            *mission_parameters("export"),
            _CONFLICTS,
            *export.SETTINGS,
            _out("DIR", "The folder for the files."),
        ],
    ),
    "import": Command(
        "turn mission files and flight logs into a path layer",
        "importflights",
        [
            File(key="files", flags=None, repeatable=True, help="Mission files and flight logs."),
            flights.MAX_SPEED_MPS,
            flights.CLEAN,
            *flights.READING,
            *flights.STATED,
            _layer_out("line"),
        ],
    ),
    "update": Command(
        "make the map that remains after a search that found nobody, or add a clue",
        "updateprobability",
        [
            *_SCENARIO,
            case.FLOWN,
            *case.NEW_DIRECTION,
            *case.CLUES_AND_TIME,
            *case.DATA_FOR_UPDATE,
            *flights.READING,
            *flights.STATED,
            *mission_parameters("update"),
            _JSON,
            _out("DIR", "The new scenario folder."),
        ],
    ),
    "coverage": Command(
        "map the POD so far, and the gaps that matter",
        "coveragemap",
        [
            *_SCENARIO,
            flights.FLOWN_SINCE,
            *flights.READING,
            *flights.STATED,
            *mission_parameters("coverage"),
            flights.ENOUGH_POD,
            File(
                key="gaps", help="A polygon layer to write, of the gaps.", if_empty="NAME-gaps.gpkg beside the raster"
            ),
            _JSON,
            _out("FILE", "The POD by cell, as a GeoTIFF."),
        ],
    ),
    "rank": Command(
        "rank search segments",
        "ranksegments",
        [
            *_SCENARIO,
            flights.SEGMENTS,
            flights.NAME_FIELD,
            flights.RANK_BY,
            _layer_out("polygon").replace(required=False),
        ],
    ),
    "convert": Command(
        "save a scenario as a folder of ours or of the SAREnv authors'",
        "exportscenario",
        [
            *_SCENARIO,
            maps.SEARCH_SIZE,
            maps.FOLDER_FORMAT,
            maps.ELEVATION.replace_in_command(if_empty="the scenario's own"),
            maps.ELEVATION_UNIT,
            maps.ELEVATION_CRS,
            maps.CANOPY.replace_in_command(if_empty="the scenario's own"),
            maps.CANOPY_UNIT,
            maps.CANOPY_URL,
            _out("DIR", "The new folder, or with --elevation or --canopy the scenario's own."),
        ],
    ),
    "dataset": Command(
        "build a scenario for each of many sites; run it again to resume",
        "builddataset",
        [*maps.DATASET, *maps.ELEVATION_OPTIONS, *maps.CANOPY_OPTIONS, _out("DIR", "Gets a folder per site.")],
    ),
    "benchmark": Command(
        "run planners on many scenarios; run it again to resume",
        "runbenchmark",
        [
            File(
                key="scenarios",
                flags=None,
                repeatable=True,
                metavar="SCENARIO",
                help="A scenario, or a folder of scenario folders.",
            ),
            planning.PLANNERS,
            planning.RINGS,
            planning.TEAM_SIZES,
            planning.BUDGETS_KM,
            planning.SEEDS,
            planning.COUNT,
            *mission_parameters("benchmark"),
            planning.LAUNCH_OFFSET_M,
            planning.OBJECTIVE,
            planning.EFFORT,
            planning.RULES,
            planning.AUTHORS_TABLE,
            planning.SAVE_PATHS,
            planning.WORKERS,
            Text(key="scheduler", default=None, metavar="ADDRESS", help="A running Dask scheduler to use instead."),
            _out("DIR", "The folder for the tables, the figures and the report."),
        ],
    ),
}
