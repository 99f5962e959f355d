"""These commands make and judge maps."""

from __future__ import annotations

import json
from argparse import Namespace

from ..values.feedback import Feedback
from ..values.parameters import case, maps, planning
from ..values.parameters import district as districts
from ..values.parameters.kinds import File, Switch
from .command import JSON, SCENARIO, command, layer_output, output, print_result
from .options import listed, values_of, words_of


@command(
    "run the whole chain on the shipped sample",
    None,
    [output("DIR", "The folder for the scenario, the plans and the report.")],
)
def demo(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.demo import REPORT_FILE, run_demo

    print(*run_demo(options.out, feedback).describe(), f"Report: {options.out / REPORT_FILE}", sep="\n")


@command(
    "build a scenario folder from OpenStreetMap data",
    "buildscenario",
    [
        maps.SITE,
        maps.IPP,
        *maps.OSM_DATA,
        *maps.ELEVATION_OPTIONS,
        *maps.CANOPY_OPTIONS,
        maps.HAZARDS,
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
        *case.COUNTED_TO,
        case.SEARCHED,
        *case.NAMING,
        maps.AREA,
        maps.LAYERS,
        maps.LAYER_CLASSES,
        maps.CLASS_FIELD,
        maps.USE_OSM,
        maps.RASTER,
        maps.RASTER_ROLE,
        output("DIR", "The scenario folder."),
    ],
)
def build(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.maps import build_scenario
    from ..jobs.outputs import staged_outputs
    from ..jobs.scenarios import save_scenario
    from .reading import protected_files, read_map_data, read_own_layers

    scenario = build_scenario(
        options.ipp,
        **values_of(options, [maps.SITE, maps.SUBJECT, maps.TERRAIN, maps.CLIMATE, maps.PROFILE, maps.RADII_KM]),
        **values_of(options, [maps.WEIGHTS_FILE, maps.AREA, *maps.MODELLING, maps.RASTER, maps.RASTER_ROLE]),
        **values_of(options, [*case.DIRECTION, *case.CLUES_AND_TIME, maps.CANOPY, maps.CANOPY_UNIT, maps.HAZARDS]),
        **values_of(options, [*case.COUNTED_TO, *case.NAMING]),
        **read_map_data(options),
        **read_own_layers(options),
        weights=", ".join(listed(options.weights)),
        searched=options.searched or None,
        feedback=feedback,
    )
    several = (options.area, options.layers, options.elevation, options.canopy, options.hypotheses, options.clues)
    names = [options.osm_file, options.raster, *(name for names in several for name in listed(names))]
    with staged_outputs("out", protected_files(options, *names)) as staging:
        save_scenario(scenario, options.out, staging=staging, feedback=feedback)
    print_result([scenario.describe_total(), f"Scenario: {options.out}"], feedback)


@command(
    "build a scenario for each of a district's starting points",
    "builddistrict",
    [
        districts.POINTS,
        districts.NAME_FIELD,
        *districts.SETTINGS,
        maps.PROFILE,
        maps.WEIGHTS,
        maps.WEIGHTS_FILE,
        *maps.OSM_DATA,
        *maps.ELEVATION_OPTIONS,
        *maps.CANOPY_OPTIONS,
        maps.HAZARDS,
        maps.LAYERS,
        maps.LAYER_CLASSES,
        maps.CLASS_FIELD,
        maps.USE_OSM,
        maps.RASTER,
        maps.RASTER_ROLE,
        output("DIR", "Gets a folder for each scenario, and the index."),
    ],
)
def district(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.district_index import index_file_of
    from ..jobs.districts import build_district
    from .reading import read_map_data, read_own_layers

    index = build_district(
        options.points,
        options.out,
        name_field=options.name_field,
        **values_of(options, [*districts.SETTINGS, maps.PROFILE, maps.WEIGHTS_FILE, maps.RASTER, maps.RASTER_ROLE]),
        **values_of(options, [maps.CANOPY, maps.CANOPY_UNIT, maps.HAZARDS]),
        **read_map_data(options),
        **read_own_layers(options),
        weights=", ".join(listed(options.weights)),
        feedback=feedback,
    )
    print(f"{len(index):,} scenarios: {index_file_of(options.out.expanduser())}")


@command(
    "fit a lost-person profile to percentiles or past cases",
    "fitprofile",
    [
        *maps.FITTING,
        File(key="report", help="An HTML report with a plot of the fits."),
        output("FILE", "The profile, as CSV."),
    ],
)
def fit(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.outputs import input_files, staged_outputs
    from ..jobs.profiles import fit_profile  # it brings scipy.stats, which is slow to load

    values = values_of(options, maps.FITTING)
    values["weights"] = ", ".join(listed(options.weights))
    fitted = fit_profile(**values, feedback=feedback)
    with staged_outputs("out", input_files([options.cases, options.weights_file])) as staging:
        fitted.save(options.out, staging)
        if options.report:
            fitted.save_report(options.report, staging)
    print_result([*fitted.describe(), f"Profile: {options.out}"], feedback)


@command(
    "say what gives a cell its value",
    "explaincell",
    [*SCENARIO, case.PLACE, JSON],
)
def why(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.maps import explain_cell
    from .reading import read_scenario

    explanation = explain_cell(read_scenario(options, feedback), options.place, feedback=feedback)
    figures = {"probability": explanation.probability, "mean_probability": explanation.mean_probability}
    factors = explanation.factors.to_dict("records")
    text = json.dumps(figures | {"factors": factors}, indent=2) if options.json else str(explanation)
    print_result([text], feedback)


@command(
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
        JSON,
        output("DIR", "The folder for the tables and the report."),
    ],
)
def validate(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.outputs import input_files, staged_outputs
    from ..jobs.validation import REPORT_FILE, validate_models
    from .reading import read_map_data, read_own_layers

    with staged_outputs(inputs=input_files([options.cases, options.profile, *options.layers])) as staging:
        validation = validate_models(
            options.cases,
            models=words_of(options.models),
            **values_of(options, [maps.PROFILE, *case.VALIDATING]),
            **read_map_data(options),
            **read_own_layers(options),
            out=options.out,
            staging=staging,
            feedback=feedback,
        )
    if options.json:
        tables = {"summary": validation.summary(), "differences": validation.differences()}
        rows = {key: json.loads(each.to_json(orient="records")) for key, each in tables.items()}
        print_result([json.dumps(rows, indent=2)], feedback)
    else:
        print(*validation.describe(), f"Report: {options.out / REPORT_FILE}", sep="\n")


@command(
    "sample lost persons",
    "samplepersons",
    [
        *SCENARIO,
        maps.SEARCH_SIZE,
        planning.COUNT,
        Switch(key="from_features", help="Draw from the folder's features, not its map."),
        planning.UNIFORM_SHARE,
        planning.SEED,
        layer_output("point"),
    ],
)
def sample(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.persons import sample_persons
    from ..jobs.scenarios import stored_features
    from ..reports import styles
    from .reading import read_scenario, write_out

    scenario = read_scenario(options, feedback)
    persons = sample_persons(
        scenario,
        **values_of(options, [planning.COUNT, planning.SEED, planning.UNIFORM_SHARE]),
        features=stored_features(options.scenario, scenario, feedback) if options.from_features else None,
        feedback=feedback,
    )
    write_out(persons, options, styles.persons(), feedback)
    print(f"{len(persons):,} persons: {options.out}")


@command(
    "draw a base map from a scenario's own data",
    "basemap",
    [*SCENARIO, output("DIR", "The folder for basemap.gpkg and hillshade.tif. It may be the scenario's.")],
)
def basemap(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.base_maps import save_base_map
    from ..jobs.outputs import staged_outputs
    from .reading import protected_files, read_scenario

    scenario = read_scenario(options, feedback)
    with staged_outputs(inputs=protected_files(options)) as staging:
        files = save_base_map(scenario, options.out, staging=staging, feedback=feedback)
    print(*files, sep="\n")
