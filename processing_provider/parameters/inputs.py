"""An algorithm's parameters as core's values."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import geopandas as gpd
from qgis.core import (
    Qgis,
    QgsFeatureRequest,
    QgsMapLayer,
    QgsProcessingUtils,
    QgsVectorLayerFeatureSource,
)

from ...core.files.folders.scenarios import load_scenario, scenario_files
from ...core.files.planner_files import PlannerChoice, choose_planners
from ...core.files.rasters.elevation_sources import DOWNLOAD, Elevation
from ...core.files.tables.profiles import choose_profile
from ...core.files.vectors.polygon_files import other_polygons, spatial_layers
from ...core.flight.mission import Mission
from ...core.geo.positions import only_position, parse_position, positions_of
from ...core.geo.projection import to_position
from ...core.planning.planning import PlanOptions
from ...core.probability.profile import Profile
from ...core.probability.scenario import Scenario
from ...core.probability.settings import MapSettings, search_boundary
from ...core.values.errors import InputError, blaming
from ...core.values.feedback import Feedback
from ...core.values.parameters import kinds, maps, planning
from ...core.values.parameters.maps import NO_SITE, WHOLE_MAP
from ...core.values.parameters.mission import PLANNED_SETTINGS, mission_parameters
from ...core.values.position import Position
from ...core.values.server import Server
from ...core.values.sites import Site, find_site
from ...core.values.vocabulary import AUTO_SIZE
from ...core.workflows.building import Sources
from ...core.workflows.missions import aircraft_files, mission_of
from ..runtime.algorithm_run import AlgorithmRun
from ..runtime.layers import Records, crs_text, read_records, to_frame
from ..runtime.network import qgis_transport
from ..settings import server_settings, tile_server
from .per_drone import AIRCRAFT_FILE, AS_RECORDED, each_key, parse_each
from .sublayers import LayerFile, file_of


class Inputs:
    """For the algorithm's body. Each method takes a parameter's key, or reads the keys that `parameters` defines."""

    def __init__(self, run: AlgorithmRun) -> None:
        self._run = run
        self._algorithm = run.algorithm
        self._feedback = run.core_feedback()

    def is_given(self, key: str) -> bool:
        return self._run.is_given(key)

    def values(self, parameters: Iterable[kinds.Parameter]) -> dict[str, Any]:
        """The value of each of the table's parameters, by its key."""
        return {parameter.key: self.value(parameter) for parameter in parameters}

    def value(self, parameter: kinds.Parameter) -> Any:
        """A number, choice, switch or text of the table. One that was left out has its declared default."""
        key = parameter.key.upper()
        if not self.is_given(key):
            return parameter.default
        match parameter:
            case kinds.Count():
                return self.integer(key)
            case kinds.Number():
                return self.number(key)
            case kinds.Switch():
                return self.flag(key)
            case kinds.Choice(several=False) | kinds.Text():
                return self.text(key)
        raise TypeError(f"A {type(parameter).__name__} is read by a method of its own.")

    def number(self, key: str) -> float:
        return float(self._run.value(self._algorithm.parameterAsDouble, key))

    def integer(self, key: str) -> int:
        number = self.number(key)
        if not number.is_integer():
            raise InputError(f"{number:g} is not a whole number. Give one.", key)
        return int(number)

    def flag(self, key: str) -> bool:
        return bool(self._run.value(self._algorithm.parameterAsBoolean, key))

    def text(self, key: str) -> str:
        return str(self._run.value(self._algorithm.parameterAsString, key)).strip()

    def choice(self, key: str) -> str:
        # Read as text, because parameterAsEnumString turns a misspelt choice into the default.
        return self.text(key)

    def choices(self, key: str) -> list[str]:
        if key in self._run.parameters and not self.is_given(key):
            return []
        value = self._run.parameters.get(key, self._algorithm.parameterDefinition(key).defaultValue())
        listed = value if isinstance(value, list) else self.text(key).split(",")
        return [str(name).strip() for name in listed]

    def path(self, key: str) -> Path | None:
        name = self._run.value(self._algorithm.parameterAsFile, key)
        return Path(name) if name else None

    def folder_output(self, key: str) -> Path | None:
        name = self._run.value(self._algorithm.parameterAsFileOutput, key) if self.is_given(key) else None
        return Path(name) if name else None

    def paths(self, key: str) -> list[Path]:
        """A list of files."""
        return [Path(name) for name in self._run.value(self._algorithm.parameterAsFileList, key)]

    def position(self, key: str) -> Position | None:
        """A point without a CRS is in the project's."""
        if not self.is_given(key):
            return None
        point = self._run.value(self._algorithm.parameterAsPoint, key)
        reference = self._run.value(self._algorithm.parameterAsPointCrs, key)
        crs = self._run.thread.call(crs_text, reference)
        with blaming(key):
            looks_like_degrees = abs(point.x()) <= 180 and abs(point.y()) <= 180
            if crs is not None and looks_like_degrees and not reference.isGeographic():
                raise InputError(
                    f"{point.x():g},{point.y():g} look like degrees, but would be read in {reference.description()}. "
                    "Add [EPSG:4326] and put the longitude first, or give the position as text."
                )
            if point.isEmpty() or crs is None:
                raise InputError(
                    "This is not a point with a coordinate system, so x and y could be read in either order. "
                    "Write it as “9.58,47.11 [EPSG:4326]”, longitude first, or give the position as text."
                )
            return to_position(point.x(), point.y(), crs)

    def ipp(self) -> Position | None:
        """The IPP, in whichever way it is given."""
        site = self.site()
        given = [key for key in ("IPP", "IPP_TEXT", "IPP_LAYER") if self.is_given(key)]
        if site:
            given.append("SITE")
        if len(given) > 1:
            raise InputError(f"The IPP is given twice, as {' and as '.join(given)}. Clear all but one.", "ipp")
        if site:
            return site.ipp
        with blaming(next(iter(given), "IPP")):
            if given == ["IPP_TEXT"]:
                return parse_position(self.text("IPP_TEXT"), self._feedback)
            if given == ["IPP_LAYER"]:
                return only_position(self.frame("IPP_LAYER"))
            return self.position("IPP")

    def site(self) -> Site | None:
        return find_site(self.choice("SITE")) if self.is_given("SITE") and self.choice("SITE") != NO_SITE else None

    def planners(self) -> list[PlannerChoice]:
        """Those chosen by name, and those of the user's file."""
        return choose_planners([*self.choices("PLANNERS"), str(self.path("PLANNER_FILE") or "")])

    def rasters(self, key: str) -> list[Path]:
        """The files of a list of raster layers."""
        layers = self._run.value(self._algorithm.parameterAsLayerList, key)
        return [Path(self._run.thread.call(layer.source)) for layer in layers]

    def mission(self, step: str) -> Mission:
        """Whatever the step does not ask for has its default."""
        values = self.mission_values(step)
        is_as_planned = self._run.has("AS_PLANNED") and self.flag("AS_PLANNED")
        if step == "plan":
            mission = mission_of(values, self._feedback)
            self._note_short_budget(mission)
            return mission.yielding() if is_as_planned else mission
        if is_as_planned:
            # A dialog sends these whether or not the user chose them. The others are empty unless they were chosen.
            always_sent = [each.key for each in mission_parameters(step) if each.default is not None]
            values |= {key: kinds.as_default(values[key]) for key in always_sent if key in PLANNED_SETTINGS}
        return mission_of(values, self._feedback)

    def _note_short_budget(self, mission: Mission) -> None:
        """A budget in km may end sorties before the battery does. At the dialog's own value, that is an oversight."""
        reach_m = max(mission.usable_s(place) for place in range(mission.drones)) * mission.speed_mps
        if math.isinf(reach_m) or mission.budget_m >= reach_m:
            return
        say = self._feedback.warn if mission.budget_m == Mission().budget_m else self._feedback.info
        say(
            f"The budget ends each sortie at {mission.budget_m / 1000:g} km, though a battery may last for up to "
            f"{reach_m / 1000:,.1f} km. Clear the budget to fly all of the battery."
        )

    def mission_values(self, step: str) -> dict[str, Any]:
        """In users' units."""
        parameters = [parameter for parameter in mission_parameters(step) if parameter.key != "launch"]
        values = {each.key: self._for_drones(each) if each.per_drone else self.value(each) for each in parameters}
        return values | {"launch": self.launches()}

    def _for_drones(self, parameter: kinds.Parameter) -> Any:
        """One value for all, or a list. A dialog always sends an aircraft, so a file or a list overrules it."""
        is_aircraft = parameter.key == "aircraft"
        each = each_key(parameter.key)
        single = AIRCRAFT_FILE if is_aircraft else parameter.key.upper()
        if self.is_given(each) and self.is_given(single):
            raise InputError(f"This is given twice, as {single} and as {each}. Clear one of them.", each)
        if self.is_given(each):
            return parse_each(parameter, self.text(each))
        if is_aircraft and self.is_given(AIRCRAFT_FILE):
            return str(self.path(AIRCRAFT_FILE))
        value = self.value(parameter)
        return None if value == AS_RECORDED else value

    def launches(self) -> list[Position] | None:
        given = [key for key in ("LAUNCH", "LAUNCH_TEXT", "LAUNCH_LAYER") if self.is_given(key)]
        if len(given) > 1:
            raise InputError(f"The launch point is given as {' and as '.join(given)}. Clear all but one.", "launch")
        with blaming("launch"):
            if given == ["LAUNCH_LAYER"]:
                return positions_of(self.frame("LAUNCH_LAYER"))
            if given == ["LAUNCH_TEXT"]:
                return [parse_position(self.text("LAUNCH_TEXT"), self._feedback)]
            point = self.position("LAUNCH")
        return None if point is None else [point]

    def plan_options(self) -> PlanOptions:
        return {
            "no_fly": self.polygons("NO_FLY"),
            "within": self.polygons("WITHIN"),
            "conventions": self.choice("CONVENTIONS"),
            "effort": self.number("EFFORT"),
            "heading_deg": self.value(planning.HEADING_DEG),
        }

    def profile(self) -> Profile:
        site = self.site()
        return choose_profile(
            site.terrain if site else self.choice("TERRAIN"),
            site.climate if site else self.choice("CLIMATE"),
            self.path("PROFILE"),
            self.text("RADII_KM"),
            self.text("WEIGHTS"),
            self.path("WEIGHTS_FILE"),
            self._feedback,
        )

    def map_settings(self) -> MapSettings:
        ipp = self.ipp()
        if ipp is None:
            raise InputError("There is no IPP. Click on the map, or give it as text or as a layer.", "ipp")
        return MapSettings(
            ipp=ipp,
            profile=self.profile(),
            boundary=search_boundary(self.polygons("AREA"), ipp, self._feedback),
            **self.values(maps.MODELLING),
        )

    def sources(self) -> Sources:
        """Whichever of OpenStreetMap, own layers, a feature layer and a raster the algorithm takes."""
        values: dict[str, Any] = {"use_osm": False}
        if self._run.has("OSM_FILE"):
            url, timeout_s = self._run.thread.call(server_settings)
            values = {
                "osm_file": self.path("OSM_FILE"),
                "use_osm": not self._run.has("USE_OSM") or self.flag("USE_OSM"),
                "server": Server.configured(self.text("OVERPASS_URL") or url, timeout_s, self.flag("REFRESH")),
                "transport": partial(qgis_transport, self._run.thread),
                "tags": self.path("TAG_FILE") or self.choice("TAGS"),
            }
        if self._run.has("CLASSES"):
            own = self.named_frames("LAYERS") if self._run.has("LAYERS") else None
            values["layers"] = [(self.source_name("FEATURES"), self.frame("FEATURES"))] if own is None else own
            values |= {"classes": self.text("CLASSES"), "class_field": self.text("CLASS_FIELD") or "class"}
        if self._run.has("RASTER"):
            values |= {
                "raster": self.raster("RASTER") if self.is_given("RASTER") else None,
                "raster_role": self.choice("RASTER_ROLE"),
            }
        if self._run.has("DOWNLOAD_ELEVATION"):
            values["elevation"] = self.elevation()
        return Sources(**values)

    def elevation(self) -> Elevation | None:
        """The elevation to store with a map: rasters, a download, or none."""
        rasters = self._run.thread.call(self._raster_sources, "ELEVATION") if self.is_given("ELEVATION") else []
        unit = self.value(maps.ELEVATION_UNIT)
        if not self.flag("DOWNLOAD_ELEVATION"):
            return Elevation.given(rasters, unit)
        server = self._run.thread.call(tile_server, self._run.has("REFRESH") and self.flag("REFRESH"))
        return Elevation.given([*rasters, DOWNLOAD], unit, server)

    def raster(self, key: str) -> str:
        """The name by which GDAL opens a raster layer."""
        return self._run.thread.call(self._raster_source, key)

    def scenario(self, feedback: Feedback) -> Scenario:
        """The raster MAP, cut to SIZE."""
        source = self.raster("MAP")
        size = self.choice("SIZE") if self._run.has("SIZE") else WHOLE_MAP
        whole = size == WHOLE_MAP or (size == AUTO_SIZE and (self.is_given("WITHIN") or self.is_given("WITHIN_LAYERS")))
        scenario = load_scenario(source, None if whole else size, ipp=self.ipp(), feedback=feedback)
        is_temporary = Path(self._run.thread.call(QgsProcessingUtils.tempFolder)) in Path(source).parents
        return replace(scenario, name="") if is_temporary else scenario

    def frame(self, key: str) -> gpd.GeoDataFrame:
        """A feature source, with its unsaved edits, or only its selection if the user asked for that."""
        for file in self._run.thread.call(self._layer_files, key):
            self._warn_of_other_layers(file)
        with blaming(key):
            return to_frame(self._run.thread.call(self._source_records, key))

    def polygons(self, key: str) -> list[gpd.GeoDataFrame] | None:
        """The polygon source `key` and its further layers. A file that is given whole brings all its layers."""
        keys = [each for each in (key, f"{key}_LAYERS") if self.is_given(each)]
        if not keys:
            return None
        files = [file for each in keys for file in self._run.thread.call(self._layer_files, each)]
        frames = []
        with blaming(key):
            if key in keys:
                frames.append(to_frame(self._run.thread.call(self._source_records, key)))
            if f"{key}_LAYERS" in keys:
                frames += [frame for _, frame in self.named_frames(f"{key}_LAYERS")]
            for path in dict.fromkeys(file.path for file in files):
                frames += other_polygons(path, [file.layer for file in files if file.path == path], self._feedback)
        return frames

    def _warn_of_other_layers(self, file: LayerFile) -> None:
        if file.layer is None and len(names := spatial_layers(file.path)) > 1:
            self._feedback.warn(
                f"Only the layer “{names[0]}” of “{file.path.name}” is used, and not {', '.join(names[1:])}. Add "
                "the file to the project, and choose or merge its layers."
            )

    def optional_frame(self, key: str) -> gpd.GeoDataFrame | None:
        return self.frame(key) if self.is_given(key) else None

    def source_name(self, key: str) -> str:
        return str(self._run.thread.call(lambda: self._source(key).sourceName()))

    def named_frames(self, key: str) -> list[tuple[str, gpd.GeoDataFrame]]:
        """Each layer of a list, with its name."""
        return [(name, to_frame(records)) for name, records in self._run.thread.call(self._layer_records, key)]

    def files(self) -> list[Path]:
        """The files behind all inputs, which no output may replace."""
        typed = [self.text(key) for key in (AIRCRAFT_FILE, each_key("aircraft")) if self.is_given(key)]
        aircraft = [item.strip() for text in typed for item in text.split(";")]
        return [*self._run.thread.call(self._files), *aircraft_files(aircraft)]

    # The rest runs on QGIS's thread.

    def _source(self, key: str) -> QgsVectorLayerFeatureSource:
        source = self._algorithm.parameterAsSource(self._run.parameters, key, self._run.context)
        if source is None:
            raise InputError("The layer cannot be opened. Check its name, and that it is a vector layer.", key)
        return source

    def _source_records(self, key: str) -> Records:
        source = self._source(key)
        features = source.getFeatures(QgsFeatureRequest(), Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks)
        return read_records(features, source.fields(), source.sourceCrs(), self._run.feedback)

    def _layer_records(self, key: str) -> list[tuple[str, Records]]:
        layers = self._algorithm.parameterAsLayerList(self._run.parameters, key, self._run.context)
        given = self._run.parameters.get(key)
        if isinstance(given, list) and len(layers) < len(given):
            raise InputError(f"Only {len(layers)} of the {len(given)} layers can be opened. Check their names.", key)
        sources = [(layer, QgsVectorLayerFeatureSource(layer)) for layer in layers]
        return [
            (layer.name(), read_records(source.getFeatures(), layer.fields(), layer.crs(), self._run.feedback))
            for layer, source in sources
        ]

    def _raster_source(self, key: str) -> str:
        return self._gdal_name(
            self._algorithm.parameterAsRasterLayer(self._run.parameters, key, self._run.context), key
        )

    def _raster_sources(self, key: str) -> list[str]:
        layers = self._layers(key)
        given = self._run.parameters.get(key)
        wanted = len(given) if isinstance(given, list) else 1
        if len(layers) < wanted:
            raise InputError(f"Only {len(layers)} of the {wanted} rasters can be opened. Check their names.", key)
        return [self._gdal_name(layer, key) for layer in layers]

    def _gdal_name(self, layer: QgsMapLayer | None, key: str) -> str:
        if layer is None or layer.providerType() != "gdal":
            raise InputError(
                "There is no such raster file. Check the name; layers from web services cannot be used.", key
            )
        if layer.crs().isValid() and layer.crs() != layer.dataProvider().crs():
            raise InputError(
                "The layer's coordinate system is set in the project only, and the file says otherwise. Store it in "
                "the file with Raster, Projections, Assign projection.",
                key,
            )
        return str(layer.source())

    def _layers(self, key: str) -> list[QgsMapLayer | None]:
        """The layers of a parameter that takes one or several."""
        arguments = self._run.parameters
        if self._algorithm.parameterDefinition(key).type() == "multilayer":
            return list(self._algorithm.parameterAsLayerList(arguments, key, self._run.context))
        source = getattr(arguments.get(key), "source", None)
        value = arguments.get(key) if source is None or callable(source) else source
        return [self._algorithm.parameterAsLayer({key: value}, key, self._run.context)]

    def _layer_files(self, key: str) -> list[LayerFile]:
        return list(filter(None, map(file_of, self._layers(key))))

    def _files(self) -> list[Path]:
        algorithm = self._algorithm
        arguments = self._run.parameters
        names = []
        for definition in algorithm.parameterDefinitions():
            key = definition.name()
            kind = definition.type()
            if not self.is_given(key):
                continue
            if kind == "file":
                names.append(algorithm.parameterAsFile(arguments, key, self._run.context))
            elif kind == "multilayer" and definition.layerType() == Qgis.ProcessingSourceType.File:
                names += algorithm.parameterAsFileList(arguments, key, self._run.context)
            elif kind in ("multilayer", "source", "raster"):
                names += [file.path for file in self._layer_files(key)]
        return [file for name in names if name for file in scenario_files(Path(name))]
