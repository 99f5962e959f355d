"""This job builds a scenario for each of a district's likely starting points, and an index of them."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import asdict, replace
from itertools import chain, count
from os import PathLike
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd
import shapely

from ..files.folders.layout import MAP_FILE
from ..files.folders.run_folder import Journal, claimed_folder
from ..files.handover import WINDOWS_DEVICE
from ..files.tables.places import is_plain_table, places_with_gaps
from ..files.tables.writing import write_csv
from ..flight.layers.plan_fields import label_of
from ..geo.projection import WGS84, reproject_geometry, require_crs
from ..landscape.features import field_named
from ..probability.feature_record import subject_record
from ..probability.scenario import Scenario
from ..reports import styles
from ..values.errors import InputError, blaming
from ..values.feedback import DEFAULT_FEEDBACK, SILENT, Feedback
from ..values.file_references import reference_to, without_folders
from ..values.parameters import maps
from ..values.parameters.kinds import Choice
from ..values.position import Position
from ..values.sites import Site
from ..values.typed_text import parse_radii_km
from .arguments import File, Layer, named_path, points_of
from .datasets import SUMMARY_FILE, build_site, check_request, is_whole, tag_rules
from .district_index import INDEX_FILE, MAP_ID, SCENARIO, picked_field, with_own_fields
from .map_request import MapRequest, profile_of, weights_of
from .outputs import Staging, input_files, save_frame, staged_outputs
from .sources import Sources

MOST_POINTS = 1_000
_JOURNAL_FILE = "district.jsonl"
_SETTINGS_FILE = "district.json"
_MOST_NAME_BYTES = 80
_NOT_IN_NAMES = re.compile(r'[\s<>:"/\\|?*!\x00-\x1f\x7f]+')
_INDEX_COLUMNS = ("name", SCENARIO, "ipp", "subject", "terrain", "size", "radius_m", "poa", "notes", MAP_ID)
_SUMMARY_COLUMNS = ("name", SCENARIO, "ipp", "status", "notes")


def build_district(
    points: Layer,
    folder: File,
    *,
    name_field: str | None = None,
    subject: str | None = None,
    terrain: str | None = None,
    climate: str | None = None,
    profile: File | None = None,
    radii_km: Sequence[float] | str | None = None,
    weights: dict[str, float] | str | None = None,
    weights_file: File | None = None,
    size: str | None = None,
    model: str = "empirical",
    cell_m: float = 30.0,
    background_weight: float | None = None,
    staging: Staging | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
    **data: Any,
) -> gpd.GeoDataFrame:
    r"""Write a scenario folder for each point, such as a district's trailheads, and an index of them.

    A point that cannot be built gets a warning, and the rest go on. Run again, it builds only new and moved points.

    Args:
        points: The IPPs: a frame or a file of points, or a table with `lat` and `lon`. Their fields `terrain` and
            `climate` count before the arguments.
        folder: It gets the scenarios, index.gpkg, and sites.csv, which says how each point went.
        name_field: The field that names the scenarios. Without it, the field `name`, if there is one.
        subject: Who is missing, as for `build_scenario`.
        terrain: "flat" or "mountainous". Without it, the elevation tells it at each point.
        climate: "temperate" or "dry". A hiker and a child need it.
        profile: A profile file, in place of subject, terrain and climate.
        radii_km: Your own distances, within which 25, 50, 75 and 95% are found.
        weights: Your own weights for some classes.
        weights_file: A table of such weights.
        size: The ring to build out to. Without it, xlarge, or at each point the largest that `osm` covers.
        model: "empirical", "calibrated" or "paper".
        cell_m: The side of a cell, in metres.
        background_weight: The weight of unmapped land in the model calibrated.
        staging: A front end's staging, so that it writes the index together with its other outputs.
        feedback: Where messages and progress go.
        data: The keywords of `build_scenario` that name its data, such as `osm`, `elevation`, `canopy` and `hazards`.

    Returns:
        The index, which `rank_bases` takes: each search area with its `name`, its folder in `scenario`, and the
        point's own fields.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("trailheads.csv").write_text("name,lat,lon\nChapel,47.11,9.58\nLake,47.105,9.575")
        >>> index = build_district("trailheads.csv", "district", subject="dementia", size="small", use_osm=False)
        >>> index["scenario"].tolist()
        ['Chapel', 'Lake']
    """
    target = named_path(folder)
    layer = starting_points(points)
    field = picked_field(layer, name_field, "name_field") if name_field else field_named(layer, "name")
    request = MapRequest(
        subject=subject,
        profile=profile_of(profile, feedback),
        radii_km=parse_radii_km(radii_km) if isinstance(radii_km, str) else radii_km and tuple(map(float, radii_km)),
        weights=weights_of(weights, weights_file, feedback),
        size=size,
        model=model,
        cell_m=cell_m,
        background_weight=background_weight,
        terrain=terrain,
        climate=climate,
    )
    sources = Sources.given(**data)
    rows, sites = _rows_and_sites(layer, field, request, feedback)
    record = {**asdict(request), **_data_record(sources, model)}
    request = replace(request, terrain=None, climate=None)
    check_request(request, sites, sources, feedback)

    inputs = input_files([points] if isinstance(points, str | PathLike) else [])
    if {file.resolve() for file in inputs} & {(target / name).resolve() for name in (INDEX_FILE, SUMMARY_FILE)}:
        raise InputError(f"The district's own files would replace “{inputs[0]}”. Choose another folder.", "folder")
    with claimed_folder(target / _SETTINGS_FILE, record, [_JOURNAL_FILE]):
        results = _build_missing(sites, request, sources, target, feedback)
    table = pd.DataFrame([row | results.get(row[SCENARIO], {}) for row in rows])
    is_built = (table["status"] == "built").to_numpy()
    if not is_built.any():
        raise InputError(f"No scenario could be built. For “{rows[0][SCENARIO]}”: {table['notes'].iloc[0]}")
    _warn(table, feedback)
    index = _index(table[is_built], layer[is_built].drop(columns=[field] if field == "name" else []), target)
    feedback.progress(1)
    with staged_outputs("folder", inputs, staging) as staging:
        write_csv(table.reindex(columns=_SUMMARY_COLUMNS), staging.path_for(target / SUMMARY_FILE))
        save_frame(index, target / INDEX_FILE, styles.search_areas(), "folder", staging, feedback)
    return index


def starting_points(points: Layer) -> gpd.GeoDataFrame:
    """Return a district's points as a layer. A row of a table that has no readable place has no geometry."""
    with blaming("points"):
        if isinstance(points, str | PathLike) and is_plain_table(named_path(points)):
            layer = places_with_gaps(named_path(points), MOST_POINTS)
        elif isinstance(points, str | PathLike | gpd.GeoDataFrame):
            layer = points_of(points, WGS84, "points")
        else:
            raise InputError(f"The points are a GeoDataFrame or a file, not a {type(points).__name__}.")
        if layer is None or not 0 < len(layer) <= MOST_POINTS:
            raise InputError(f"A district has from 1 to {MOST_POINTS:,} points. Choose another layer, or a selection.")
        require_crs(layer)
    return layer.reset_index(drop=True)


def _rows_and_sites(
    layer: gpd.GeoDataFrame, name_field: str | None, request: MapRequest, feedback: Feedback
) -> tuple[list[dict[str, Any]], list[Site]]:
    """Return the first columns of each feature's row, and a site for each feature that is one point on Earth."""
    names = [""] * len(layer) if name_field is None else [label_of(cell) for cell in layer[name_field]]
    terrains = _choices_in(layer, maps.TERRAIN, request.terrain, feedback)
    climates = _choices_in(layer, maps.CLIMATE, request.climate, feedback)
    rows: list[dict[str, Any]] = []
    sites = []
    for at, (key, shape) in enumerate(zip(_folder_names(names), layer.geometry.to_crs(WGS84), strict=True)):
        rows.append({"name": names[at] if names[at].strip() else key, SCENARIO: key})
        try:
            ipp = _position(shape)
        except InputError as error:
            rows[-1] |= {"status": "failed", "notes": str(error)}
            continue
        rows[-1]["ipp"] = f"{ipp.lat:.6f}, {ipp.lon:.6f}"
        sites.append(Site(key=key, name=key, ipp=ipp, terrain=terrains[at], climate=climates[at]))
    return rows, sites


def _position(shape: shapely.Geometry | None) -> Position:
    """Return the position of a shape in degrees, and refuse one that is not a single point."""
    xy = shapely.get_coordinates(shape)
    if len(xy) != 1:
        raise InputError("It is not one point." if len(xy) else "It has no position that can be read.")
    return Position(lat=float(xy[0, 1]), lon=float(xy[0, 0]))


def _choices_in(layer: pd.DataFrame, choice: Choice, given: str | None, feedback: Feedback) -> list[str | None]:
    """Return each feature's terrain or climate: that of its own field where that holds one, and else the given one."""
    field = field_named(layer, choice.key)
    cells = [""] * len(layer) if field is None else [label_of(cell).strip().lower() for cell in layer[field]]
    if others := sorted(set(cells) - {"", *choice.names}):
        feedback.warn(f"The field “{field}” counts only where it is {' or '.join(choice.names)}, not “{others[0]}”.")
    return [cell if cell in choice.names else given for cell in cells]


def _folder_names(names: Sequence[str]) -> list[str]:
    """Return a different folder name for each name, which every system takes and which is as like it as may be."""
    wanted = [_file_name(name) or f"Site {number}" for number, name in enumerate(names, start=1)]
    of_others = {name.casefold() for name in wanted}
    taken = {INDEX_FILE, SUMMARY_FILE, _JOURNAL_FILE, _SETTINGS_FILE}
    chosen = []
    for name in wanted:
        numbered = (each for number in count(2) if (each := f"{name} ({number})").casefold() not in of_others)
        chosen.append(next(each for each in chain([name], numbered) if each.casefold() not in taken))
        taken.add(chosen[-1].casefold())
    return chosen


def _file_name(name: str) -> str:
    """Return a name without what Windows or GDAL would refuse in a folder's name. It may be empty."""
    plain = _NOT_IN_NAMES.sub(" ", unicodedata.normalize("NFC", name))
    plain = plain.encode(errors="ignore")[:_MOST_NAME_BYTES].decode(errors="ignore").strip(". ")
    return f"_{plain}" if WINDOWS_DEVICE.match(plain) else plain


def _data_record(sources: Sources, model: str) -> dict[str, Any]:
    """Return fingerprints of all data, by which a later run sees whether any has changed."""

    def of_files(files: Collection[Any]) -> list[str]:
        return [reference_to(file) for file in files if file]

    def of_frames(frames: Sequence[gpd.GeoDataFrame]) -> list[str]:
        return [hashlib.sha256(each.to_wkb(hex=True).to_csv().encode()).hexdigest()[:16] for each in frames]

    hazards = sources.hazards
    record: dict[str, Any] = {
        "osm": [sources.use_osm, *of_files([sources.osm_file]), *of_frames(sources.osm_frames)],
        "tags": tag_rules(sources),
        "layers": [sources.classes, sources.class_field, *of_frames([frame for _, frame in sources.layers])],
        "raster": [sources.raster_role, *of_files([sources.raster])],
        "hazards": [
            hazards.are_all,
            hazards.is_download,
            *of_files(hazards.osm_files),
            *of_frames([*(frame for _, frame in hazards.layers), *(each.shapes for each in hazards.read)]),
        ],
    }
    for key, source in (("elevation", sources.chosen_elevation), ("canopy", sources.chosen_canopy(model))):
        details = [getattr(source, name, None) for name in ("unit", "crs")]
        record[key] = None if source is None else [*of_files(getattr(source, "rasters", ())), *details]
    return record


def _build_missing(
    sites: Sequence[Site], request: MapRequest, sources: Sources, folder: Path, feedback: Feedback
) -> dict[str, dict[str, Any]]:
    """Build each site that the folder lacks or holds at another place, and return each one's columns by its key."""
    journal = Journal(folder / _JOURNAL_FILE)
    earlier = {row["site"]["key"].casefold(): row for row in journal.read()}
    results = {}
    with sources.shared_among([site.ipp for site in sites]) as shared:
        for done, site in enumerate(sites):
            row = earlier.get(site.key.casefold(), {})
            if row.get("site") == asdict(site) and is_whole(folder / site.key):
                results[site.key] = row["columns"]
                continue
            warnings: list[str] = []
            step = feedback.part(done / len(sites), (done + 1) / len(sites))
            step = replace(step.as_details(), warn=SILENT.warn, on_assumption=None).recording(warnings)
            built = build_site(replace(request, site=site), site, shared, shared, folder, step)
            if isinstance(built, InputError):
                results[site.key] = {"status": "failed", "notes": without_folders(str(built))}
                continue
            results[site.key] = _columns_of(built, list(dict.fromkeys(warnings)))
            journal.append({"site": asdict(site), "columns": results[site.key]})
    return results


def _columns_of(scenario: Scenario, warnings: list[str]) -> dict[str, Any]:
    """Return what the index and the summary say of a scenario, with its search area in its own CRS."""
    return {
        "status": "built",
        "subject": scenario.profile and subject_record(scenario.profile)["subject"],
        "terrain": scenario.case.terrain or "",
        "size": scenario.data_files and scenario.data_files.size,
        "radius_m": scenario.radius_m,
        "poa": scenario.total,
        "notes": " ".join(warnings),
        "warnings": warnings,
        "crs": scenario.crs,
        "area": shapely.to_wkt(scenario.search_area, rounding_precision=2),
    }


def _warn(table: pd.DataFrame, feedback: Feedback) -> None:
    """Name each point that is left out, and give each kind of warning once, with the figures of its first scenario."""
    alike: dict[str, list[tuple[str, str]]] = {}
    for row in table.to_dict("records"):
        if row["status"] != "built":
            feedback.warn(f"“{row[SCENARIO]}” is left out. {row['notes']}")
            continue
        for text in row["warnings"]:
            alike.setdefault(re.sub(r"\d[\d.,]*", "", text), []).append((row[SCENARIO], text))
    for (name, text), *others in alike.values():
        more = f" Likewise {len(others)} more: see the index's field notes." if others else ""
        feedback.warn(f"“{name}”: {text}{more}")


def _index(built: pd.DataFrame, points: gpd.GeoDataFrame, folder: Path) -> gpd.GeoDataFrame:
    """Return the search areas in the first one's CRS, with their figures and the points' own fields."""
    crs = built["crs"].iloc[0]
    areas = [
        reproject_geometry(shapely.from_wkt(wkt), own, crs)
        for wkt, own in zip(built["area"], built["crs"], strict=True)
    ]
    built = built.assign(**{MAP_ID: [reference_to(folder / key / MAP_FILE) for key in built[SCENARIO]]})
    own = pd.DataFrame(points.drop(columns=points.geometry.name))
    return gpd.GeoDataFrame(with_own_fields(built[list(_INDEX_COLUMNS)], own), geometry=areas, crs=crs)
