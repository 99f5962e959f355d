"""What a map records about where it came from."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Origin:
    """`warnings` are those given while the map was built, which later steps repeat."""

    model: str | None = None
    background_weight: float | None = None
    source: str | None = None
    data_date: str | None = None
    attribution: str | None = None
    warnings: tuple[str, ...] = ()
