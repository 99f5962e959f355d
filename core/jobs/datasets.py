"""This job builds a scenario for each of many sites, and can resume. A district is built with the same steps."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd

from ..files.folders.layout import MAP_FILE, companions_of
from ..files.folders.run_folder import Journal, claimed_folder
from ..files.folders.scenarios import scenario_files
from ..files.osm.tag_tables import load_tag_table
from ..files.rasters.canopy_sources import CanopySource
from ..files.rasters.elevation_sources import ElevationSource
from ..files.staging import staged
from ..files.tables.writing import write_csv
from ..geo.projection import WGS84, reproject
from ..landscape.features import field_named
from ..probability.profile import Profile
from ..probability.scenario import Scenario
from ..values.checks import check_choice
from ..values.errors import DownloadError, InputError, blaming
from ..values.feedback import DEFAULT_FEEDBACK, SILENT, Feedback
from ..values.file_references import without_folders
from ..values.parameters import maps
from ..values.position import Position
from ..values.sites import Site, find_sites
from ..values.subjects import HIKER
from ..values.vocabulary import DEFAULT_BACKGROUND_WEIGHT, FOLDER_FORMATS, TERRAINS
from .arguments import File
from .building import make_scenario
from .map_request import MapRequest, profile_of
from .scenarios import save_scenario
from .sources import Sources

SUMMARY_FILE = "sites.csv"
_JOURNAL_FILE = "built.jsonl"
_ANYWHERE = Position(lat=45, lon=9)


@dataclass(frozen=True, kw_only=True)
class _DatasetSettings:
    """The settings are what all scenarios of a dataset share. `profile` takes the place of each site's own."""

    size: str
    cell_m: float
    model: str
    background_weight: float | None = None
    profile: Profile | None = None
    format: str = FOLDER_FORMATS[0]
    subject: str | None = None

    def record(self) -> dict[str, Any]:
        """Return the values by which a later run sees whether the settings have changed.

        A dataset that names no subject is of hikers.
        """
        record = asdict(self)
        if self.background_weight is None:
            record["background_weight"] = DEFAULT_BACKGROUND_WEIGHT
        if self.subject in (None, HIKER):
            del record["subject"]
        return record

    def request(self, site: Site) -> MapRequest:
        """Return what is asked of one site's map."""
        return MapRequest(
            site=site,
            subject=self.subject,
            profile=self.profile,
            size=self.size,
            cell_m=self.cell_m,
            model=self.model,
            background_weight=self.background_weight,
        )

    def sources_for_format(self, sources: Sources) -> Sources:
        """Return the sources of a site's map. The authors' format holds no elevation, and gets no cover unasked."""
        if self.format != "sarenv":
            return sources
        canopy = sources.canopy or CanopySource(is_declined=True)
        return replace(sources, elevation=ElevationSource(is_declined=True), canopy=canopy)


def _choose_sites(
    listed: str, points: gpd.GeoDataFrame | None, terrain: str | None, climate: str | None, feedback: Feedback
) -> list[Site]:
    """Return some of the paper's sites, or the user's points."""
    if bool(listed.strip()) == (points is not None):
        raise InputError("Give either a list of the paper's sites, such as “1-5” or “all”, or a point layer.", "sites")
    if points is None and (terrain or climate):
        feedback.warn("The paper's sites have their own terrain and climate, so what is given for those is not used.")
    try:
        return find_sites(listed) if points is None else _sites_of_layer(points, terrain, climate)
    except InputError as error:
        raise InputError(str(error), "sites" if points is None else "points") from None


def _sites_of_layer(layer: gpd.GeoDataFrame, terrain: str | None, climate: str | None) -> list[Site]:
    """Return a site for each point. The fields name, terrain and climate count where the layer has them."""
    with blaming("points"):
        points = reproject(layer, WGS84).explode()
        if not len(points) or len(points) != len(layer) or set(points.geom_type) != {"Point"}:
            raise InputError("The sites must be one point each, and at least one. Choose a point layer.")
    fields = {key: field for key in ("name", "terrain", "climate") if (field := field_named(layer, key))}
    sites = []
    for number, (_, row) in enumerate(points.iterrows(), start=1):
        given = {key: str(row[field]).strip() for key, field in fields.items() if not pd.isna(row[field])}
        name = given.get("name", "")
        own_terrain = given.get("terrain", "").lower() or terrain
        own_climate = given.get("climate", "").lower() or climate
        maps.TERRAIN.check(own_terrain, "points")
        maps.CLIMATE.check(own_climate, "points")
        sites.append(
            Site(
                key=_folder_name(number, name),
                name=name or str(number),
                ipp=Position(lat=row.geometry.y, lon=row.geometry.x),
                terrain=own_terrain,
                climate=own_climate,
            )
        )
    return sites


def _folder_name(number: int, name: str) -> str:
    """Return the name of a site's folder, from its number and the words of its name."""
    words = re.findall(r"[^\W_]+", name)
    return "-".join([str(number), *words])[:60]


def build_dataset(
    folder: Path,
    *,
    sites: str = "",
    points: gpd.GeoDataFrame | None = None,
    terrain: str | None = None,
    climate: str | None = None,
    subject: str | None = None,
    profile: File | None = None,
    size: str = maps.SITES_SIZE.default,
    model: str = maps.MODEL.default,
    cell_m: float = maps.CELL_M.default,
    background_weight: float | None = None,
    format: str = FOLDER_FORMATS[0],
    feedback: Feedback = DEFAULT_FEEDBACK,
    **data: Any,
) -> pd.DataFrame:
    """Build the sites that `folder` lacks, one at a time, and return a row on each.

    `sites` lists some of the paper's, such as "1-5, Davos", and `points` are the user's own. The terrain and the
    climate are for points that name none. `data` are the keywords of `build_scenario` that name its data.

    A site that the data does not fit gets its reason and the rest go on. A failing server stops the run.
    """
    check_choice(format, FOLDER_FORMATS, "format", "format")
    settings = _DatasetSettings(
        size=size,
        cell_m=cell_m,
        model=model,
        background_weight=background_weight,
        profile=profile_of(profile, feedback),
        format=format,
        subject=subject,
    )
    chosen = _choose_sites(sites, points, terrain, climate, feedback)
    sources = Sources.given(**data)
    if not chosen:
        raise InputError("There are no sites. Name some of the paper's, or give a point layer.", "sites")
    check_request(settings.request(chosen[0]), chosen, sources, feedback)
    record = {**settings.record(), "tags": tag_rules(sources), **_ground_record(settings, sources)}
    with (
        claimed_folder(folder / "dataset.json", record, [_JOURNAL_FILE]),
        sources.shared_among([site.ipp for site in chosen]) as shared,
    ):
        return _build_missing(chosen, settings, shared, folder, feedback)


def check_request(request: MapRequest, sites: Sequence[Site], sources: Sources, feedback: Feedback) -> None:
    """Refuse bad settings before any work is done. What is wrong only with one site's place is left for later."""
    feedback = feedback.without_repeats()
    for site in sites:
        # Any terrain serves for one that the elevation will tell.
        stand_in = site.terrain or (TERRAINS[-1] if sources.chosen_elevation else None)
        replace(request, site=replace(site, terrain=stand_in, ipp=_ANYWHERE)).settings(sources, feedback)


def _build_missing(
    sites: Sequence[Site], settings: _DatasetSettings, sources: Sources, folder: Path, feedback: Feedback
) -> pd.DataFrame:
    """Build each site that the journal lacks, write the summary, and return its rows on these sites."""
    journal = Journal(folder / _JOURNAL_FILE)
    rows = {row["site"]: row for row in journal.read() if is_whole(folder / row["site"])}
    keys = {site.key for site in sites}
    for done, site in enumerate(sites):
        _check_not_mixed(site, rows, keys, folder)
        if site.key in rows:
            continue
        feedback.status(f"Site {site.label} ({done + 1} of {len(sites)})")
        step = replace(feedback.part(done / len(sites), (done + 1) / len(sites)), info=lambda _: None)
        rows[site.key] = _description(site) | _build(site, settings, sources, folder, step)
        if rows[site.key]["status"] == "built":
            journal.append(rows[site.key])
    feedback.progress(1)
    summary = pd.DataFrame(rows.values())
    with staged() as staging:
        write_csv(summary, staging.path_for(folder / SUMMARY_FILE))
    summary = summary[summary["site"].isin(keys)]
    if not (summary["status"] == "built").any():
        raise InputError(f"No site could be built. The first says: {summary['notes'].iloc[0]}")
    return summary


def tag_rules(sources: Sources) -> list[str]:
    """Return each tag rule as text, by which a later run sees whether the tag table has changed."""
    texts = []
    for rule in load_tag_table(sources.tags, SILENT).rules:
        words = (rule.feature_class, rule.key, *rule.values, *rule.excepted, *rule.shapes)
        texts.append(" ".join(sorted(words)))
    return texts


def _ground_record(settings: _DatasetSettings, sources: Sources) -> dict[str, bool]:
    """Return which of elevation and canopy the maps get, so that a later run does not mix maps with and without."""
    stored = settings.sources_for_format(sources)
    chosen = {"elevation": stored.chosen_elevation, "canopy": stored.chosen_canopy(settings.model)}
    return {key: True for key, source in chosen.items() if source is not None}


def _description(site: Site) -> dict[str, Any]:
    """Return the first columns of a site's row."""
    return {"site": site.key, "name": site.name, **asdict(site.ipp), "terrain": site.terrain, "climate": site.climate}


def _check_not_mixed(site: Site, rows: dict[str, dict[str, Any]], wanted_keys: set[str], folder: Path) -> None:
    """Refuse a folder that holds another site under this one's key, or this site under another key."""
    new = _description(site)
    if site.key in rows:
        if any(new[column] not in (None, rows[site.key][column]) for column in ("lat", "lon", "terrain", "climate")):
            raise InputError(f"“{folder / site.key}” holds another site. Choose a new folder for these.", "sites")
        return
    for key, old in rows.items():
        if key not in wanted_keys and old["lat"] == new["lat"] and old["lon"] == new["lon"]:
            raise InputError(
                f"Site {site.label} is already in “{folder / key}”, under another number. Choose a new folder.",
                "sites",
            )


def is_whole(folder: Path) -> bool:
    """Return whether a site's two files are there, in either format."""
    files = set(scenario_files(folder)) - set(companions_of(folder / MAP_FILE))
    return sum(file.is_file() and file.stat().st_size > 0 for file in files) >= 2


def _build(
    site: Site, settings: _DatasetSettings, sources: Sources, folder: Path, feedback: Feedback
) -> dict[str, object]:
    """Build and save one site, and return the last columns of its row."""
    stored = settings.sources_for_format(sources)
    built = build_site(settings.request(site), site, sources, stored, folder, feedback, settings.format)
    if isinstance(built, InputError):
        feedback.warn(f"Site {site.label} is left out. {built}")
        return {"status": "failed", "data_date": None, "notes": without_folders(str(built))}
    return {
        "terrain": built.case.terrain,
        "status": "built",
        "data_date": built.origin.data_date,
        "notes": " ".join(built.origin.warnings),
    }


def build_site(
    request: MapRequest,
    site: Site,
    sources: Sources,
    stored: Sources,
    folder: Path,
    feedback: Feedback,
    format: str = FOLDER_FORMATS[0],
) -> Scenario | InputError:
    """Build a site's scenario and save it in the dataset's `folder`, or return why the data does not fit the site.

    The `sources` tell the terrain class, and the map is made from those that are `stored`. A failing server or a bad
    file of map data would fail every site, and so is raised.
    """
    try:
        scenario = make_scenario(request.settings(sources, replace(feedback, warn=SILENT.warn)), stored, feedback)
    except DownloadError as error:
        raise DownloadError(f"Site {site.label}: {error} Run again to resume here.", error.parameter) from None
    except InputError as error:
        if error.parameter == "osm_file":
            raise
        return error
    save_scenario(scenario, folder / site.key, format=format, feedback=feedback)
    return scenario
