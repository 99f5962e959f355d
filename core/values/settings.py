"""What a map is built from, and what it records about its origin."""

from __future__ import annotations

from dataclasses import dataclass

from .checks import check_choice, check_number
from .errors import InputError
from .limits import MAX_CELLS
from .position import Position
from .profile import Profile
from .vocabulary import MODELS

_MIN_CELLS_PER_RADIUS = 3


@dataclass(frozen=True, kw_only=True)
class MapSettings:
    """Where and how to build a map. `background_weight` is for unmapped land, in the calibrated model."""

    ipp: Position
    profile: Profile
    size: str = "xlarge"
    cell_m: float = 30.0
    model: str = "calibrated"
    background_weight: float = 3.0

    def __post_init__(self) -> None:
        check_choice(self.model, MODELS, "model", "model")
        check_number(self.background_weight, "The background weight", "background_weight", at_least=0, at_most=1e9)
        check_number(self.cell_m, "The cell size", "cell_m", above=0, unit=" m")
        if self.cell_m > self.radius_m / _MIN_CELLS_PER_RADIUS:
            raise InputError(
                f"Cells of {self.cell_m:g} m are too coarse for a radius of {self.radius_m:,g} m. "
                f"Use at most {self.radius_m // _MIN_CELLS_PER_RADIUS:,g} m, or a larger size.",
                "cell_m",
            )
        finest_m = 2 * self.radius_m / MAX_CELLS**0.5
        if self.cell_m < finest_m:
            raise InputError(
                f"Cells of {self.cell_m:g} m over a radius of {self.radius_m:,g} m would be more than the limit of "
                f"{MAX_CELLS:,} cells. Use at least {finest_m + 0.05:.1f} m, or a smaller size.",
                "cell_m",
            )

    @property
    def radius_m(self) -> float:
        """The radius of the search circle."""
        return self.profile.radius_m(self.size)


@dataclass(frozen=True, kw_only=True)
class Origin:
    """Where a map came from. `warnings` are those given while it was built, which later steps repeat."""

    model: str | None = None
    background_weight: float | None = None
    source: str | None = None
    data_date: str | None = None
    attribution: str | None = None
    warnings: tuple[str, ...] = ()
