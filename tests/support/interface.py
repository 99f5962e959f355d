"""The public interface as lines of text. `python -m support.interface`, run in tests/, prints them."""

import argparse
import dataclasses
import inspect

from qgis.analysis import QgsNativeAlgorithms
from qgis.core import Qgis, QgsApplication

from qsarenv import classFactory, core
from qsarenv.core.cli.catalogue import COMMANDS
from qsarenv.core.cli.options import add_options
from qsarenv.core.values.vocabulary import BUILT_IN_PLANNERS

# Members of public classes that are not public.
INTERNAL = {
    "as_stored",
    "best_probability",
    "cell_at",
    "credit",
    "describe",
    "discount_rate_per_s",
    "fingerprint",
    "given_for",
    "given_to",
    "index_of",
    "name_of",
    "part",
    "row_of",
    "distinct_indices",
    "or_ideal",
    "has_aircraft",
    "can_carry",
    "landscape",
    "plan",
    "alone",
    "check_team",
    "usable_s",
    "value_for",
    "ipp_layer",
    "launches",
    "origin",
    "trimmed",
    "uncut",
    "with_terrain",
    "with_canopy",
    "focal_px",
    "half_frame",
    "is_on_foot",
    "is_dog",
    "indices_on_foot",
    "of_drones",
    "noticing",
    "case",
    "data_files",
    "describe_case",
    "feature_source",
    "parameter",
    "parts",
    "history",
    "share_left",
    "data_warnings",
    "drone_table",
    "violation_points",
    "results_file",
    "report_file",
    *(
        f"Operation.{name}"
        for name in ("after", "as_flown", "on_map", "plans", "resumed", "starting_at", "without_last_period")
    ),
    *(f"Comparison.{name}" for name in ("mission", "no_fly", "persons", "rank_by", "scenario", "seed", "within")),
    *(f"CaseRecord.{name}" for name in ("closed", "describe_log", "from_json", "named", "reopened", "to_json", "zone")),
}
# Keywords of the jobs that only the front ends give.
FOR_FRONT_ENDS = {"servers", "staging"}


def arguments(name, function):
    given = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for place, each in enumerate(given):
        if each.name in FOR_FRONT_ENDS:
            continue
        default = "required" if each.default is each.empty else repr(each.default)
        default = "optional" if each.name == "feedback" and each.default is not each.empty else default
        yield f"python {name}({each.name}) {'keyword' if each.kind is each.KEYWORD_ONLY else place} {default}"


def python_names():
    for name in core.__all__:
        value = getattr(core, name)
        yield f"python {name}"
        if inspect.isfunction(value) or name in ("Mission", "Hypothesis", "Search"):
            yield from arguments(name, value)
        if dataclasses.is_dataclass(value) or name == "Search":
            fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
            for member in {*(field.name for field in fields), *dir(value)} - INTERNAL:
                if not member.startswith("_") and f"{name}.{member}" not in INTERNAL:
                    yield f"python {name}.{member}"
                    if callable(getattr(value, member, None)):
                        yield from arguments(f"{name}.{member}", getattr(value, member))
    yield from (f"planner {name}" for name in BUILT_IN_PLANNERS)


def commands():
    for command, declared in COMMANDS.items():
        for action in add_options(argparse.ArgumentParser(), declared.parameters):
            for flag in action.option_strings or [action.metavar]:
                yield f"command {command} {flag} {'required' if action.required else action.default}"
                yield from (f"command {command} {flag}={choice}" for choice in action.choices or ())


def algorithms():
    for algorithm in QgsApplication.processingRegistry().providerById("sarenv").algorithms():
        for each in algorithm.parameterDefinitions():
            is_required = each.defaultValue() is None and not each.flags() & Qgis.ProcessingParameterFlag.Optional
            default = f"{value:g}" if isinstance(value := each.defaultValue(), int | float) else value
            kind = "number" if each.type() == "distance" else each.type()  # a script gives either a number
            yield f"{algorithm.id()} {each.name()} {kind} {'required' if is_required else default}"
            if kind == "field":  # a script gives it as any text
                yield f"{algorithm.id()} {each.name()} string {'required' if is_required else default}"
            if each.type() == "enum" and each.name() not in ("SITE", "PLANNER", "PLANNERS"):
                names = {*each.options(), *([default] if isinstance(default, str) else [])}
                yield from (f"{algorithm.id()} {each.name()}={name}" for name in names)
            if each.type() == "enum" and each.name() != "SITE":
                numbered = enumerate(each.options()[: len(BUILT_IN_PLANNERS) if "PLANNER" in each.name() else None])
                yield from (f"choice {each.name()} {number} is {name}" for number, name in numbered)
        yield from (f"{algorithm.id()} gives {each.name()}" for each in algorithm.outputDefinitions())


def interface():
    return sorted({line.strip() for line in (*python_names(), *commands(), *algorithms())})


if __name__ == "__main__":
    application = QgsApplication([], False)
    application.initQgis()
    application.processingRegistry().addProvider(QgsNativeAlgorithms())  # an example model has a step of theirs
    plugin = classFactory(None)
    plugin.initProcessing()
    print(*interface(), sep="\n")
    plugin.unload()
    application.exitQgis()
