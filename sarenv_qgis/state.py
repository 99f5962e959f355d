"""What the dock saves with the project."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from qgis.core import QgsProject

from ..core.flight.mission import Mission

FORMAT_VERSION = 1
_ENTRY = ("qsarenv", "dock")


@dataclass(frozen=True, kw_only=True)
class State:
    """Layers are held by id. `attempts` are all path layers on the leaderboard, and `paths` the one being drawn in.

    `selected` is the leaderboard's row: a planner's name or a layer's id.
    """

    map: str = ""
    no_fly: str = ""
    paths: str = ""
    attempts: list[str] = field(default_factory=list)
    selected: str = ""
    drone: int = 1
    drones: int = 2
    budget_km: float = 5.0
    sorties: int = 1
    altitude_m: float = Mission.altitude_m
    fov_deg: float = Mission.fov_deg
    speed_mps: float = Mission.speed_mps
    launch: str = ""
    return_to_launch: bool = False
    unsearched: bool = False
    ipp: str = ""
    terrain: str = "flat"
    climate: str = "temperate"
    size: str = "medium"
    osm_file: str = ""

    def mission(self) -> Mission:
        return Mission.from_user_units(asdict(self) | {"launch": self.launch or None})

    def save(self) -> None:
        QgsProject.instance().writeEntry(*_ENTRY, json.dumps({"format_version": FORMAT_VERSION, **asdict(self)}))

    @staticmethod
    def is_saved() -> bool:
        return bool(QgsProject.instance().readEntry(*_ENTRY)[0])

    @classmethod
    def load(cls) -> State:
        """The project's state. What is missing or of the wrong type has its default."""
        try:
            stored: dict[str, Any] = dict(json.loads(QgsProject.instance().readEntry(*_ENTRY)[0]))
        except (ValueError, TypeError):
            return cls()
        usual = cls()
        return cls(
            **{f.name: stored[f.name] for f in fields(cls) if type(stored.get(f.name)) is type(getattr(usual, f.name))}
        )
