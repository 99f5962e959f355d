"""The settings of an export choose its format, and are checked against that."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..values.errors import InputError
from ..values.mission_formats import FORMATS, Format
from ..values.parameters import export
from ..values.parameters.fields import check_declared, setting


@dataclass(frozen=True, kw_only=True)
class ExportSettings:
    """These settings choose the format, what the files make the aircraft do, and how a path is fitted to them."""

    format: str = setting(export.FORMAT)
    recording: str = setting(export.RECORDING)
    level_ground: bool = setting(export.LEVEL_GROUND)
    launch_height_m: float | None = setting(export.LAUNCH_HEIGHT_M)
    photo_overlap: float = setting(export.PHOTO_OVERLAP)
    lost_link: str | None = setting(export.LOST_LINK)
    payload: str | None = setting(export.PAYLOAD)
    dji_model: str | None = setting(export.DJI_MODEL)
    tolerance_m: float = setting(export.TOLERANCE_M)
    height_tolerance_m: float = setting(export.HEIGHT_TOLERANCE_M)
    max_waypoints: int | None = setting(export.MAX_WAYPOINTS)

    def __post_init__(self) -> None:
        check_declared(self)
        for name, noun in (("payload", "A payload"), ("dji_model", "A DJI model")):
            if getattr(self, name) is not None and self.format != "wpml":
                raise InputError(f"{noun} counts only for the format wpml. Choose that, or leave it out.", name)
        if self.format == "djifly" and self.recording == "photos":
            raise InputError(
                "DJI Fly cannot take photos by interval in a mission. Record video, or record nothing and work the "
                "camera by hand.",
                "recording",
            )

    def for_format(self, format: str) -> ExportSettings:
        """Return the settings in another format, without those that only some formats take."""
        return replace(self, format=format, recording="video", payload=None, dji_model=None, max_waypoints=None)

    @property
    def limits(self) -> Format:
        """Return what the chosen format allows."""
        return FORMATS[self.format]
