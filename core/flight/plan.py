"""A plan holds all that a team flies. Planners return one, and jobs take it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from ..geo.arrays import Floats, Ints
from ..landscape.landscape import Landscape
from ..landscape.terrain import Terrain
from ..values.errors import InputError
from .resource import Flight, Resource, has_aircraft
from .schedule import staggered
from .sun import SunTimes, describe_sun, sun_times
from .zones import NoFlyZones

UNSAVED_ELEVATION = "not saved"


@dataclass(frozen=True, kw_only=True, eq=False)
class Plan:
    """A plan holds flights with their drones, and the no-fly zones that they keep out of, in the metric `crs`.

    The flights stand drone by drone, and each drone's in the order in which it flies them. A flight's first vertex is
    its launch point. A plan `lacks_zones` if it was made around some that its file could not hold. `elevation`
    refers to the file of the terrain that it was made for. `zones` is the part of `all_zones` that binds any of its
    drones.
    """

    crs: str
    flights: tuple[Flight, ...]
    zones: shapely.Geometry | None = field(default=None, repr=False)
    all_zones: NoFlyZones = field(default_factory=NoFlyZones, repr=False)
    lacks_zones: bool = False
    elevation: str | None = None
    hazards: tuple[str, ...] = field(default=(), repr=False)
    """The plan was made or judged among these hazards, each set as its `Hazards.text`, the latest last."""
    launches: Mapping[str, Floats] = field(default_factory=dict, repr=False)
    """Drones are known to have these launch points, by name, wherever their lines start."""
    scope: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """These cells of its layer say where and how the planner was asked to search."""
    planner: str | None = None
    """This planner made the plan, if one just did, by the `conventions` exact or published."""
    conventions: str = "exact"
    terrain: Terrain | None = field(default=None, repr=False)
    """The flights were timed over this terrain, or else over level ground."""
    unfit_to_clear: InputError | None = field(default=None, repr=False)
    """This error says why the flights must clear no ground, such as a height that was only assumed."""

    @classmethod
    def of_routes(
        cls,
        drones: Sequence[Resource],
        routes: Sequence[Sequence[Floats]],
        landscape: Landscape,
        zones: shapely.Geometry | None = None,
        all_zones: NoFlyZones | None = None,
        *,
        only_take_offs: bool = False,
        ready_s: Mapping[str, float] | None = None,
        in_the_air: Sequence[Flight] = (),
    ) -> Plan:
        """Return the plan in which each drone flies its routes in turn, as early as its turnaround allows.

        None takes off before its `ready_s`, and all take turns with the flights `in_the_air`, which the plan lacks.
        """
        flights: list[Flight] = []
        for drone, sorties in zip(drones, routes, strict=False):
            start_s = (ready_s or {}).get(drone.name, 0.0)
            for route in sorties:
                flight = drone.fly(route, landscape, start_s, zones)
                flights.append(replace(flight, earliest_s=start_s, row=len(flights)))
                start_s = flights[-1].end_s + drone.turnaround_s
        return cls(
            crs=landscape.grid.crs,
            flights=staggered([*in_the_air, *flights], only_take_offs=only_take_offs)[len(in_the_air) :],
            zones=zones,
            all_zones=all_zones or NoFlyZones.at_all_heights(zones),
            elevation=elevation_name(landscape),
            hazards=with_hazards_of(landscape),
            terrain=landscape.terrain,
        )

    @cached_property
    def by_drone(self) -> dict[str, list[Flight]]:
        """Return each drone's flights, under its name."""
        flights: dict[str, list[Flight]] = {}
        for flight in self.flights:
            flights.setdefault(flight.resource.name, []).append(flight)
        return flights

    @cached_property
    def owners(self) -> Ints:
        """Return for each flight the index of its drone in `by_drone`."""
        return np.repeat(np.arange(len(self.by_drone)), [len(flights) for flights in self.by_drone.values()])

    @property
    def sortie_numbers(self) -> list[int]:
        """Return each flight's number among its drone's, counted from 1."""
        return [number for flights in self.by_drone.values() for number in range(1, len(flights) + 1)]

    @property
    def drones(self) -> list[Resource]:
        """Return the resource of each flight."""
        return [flight.resource for flight in self.flights]

    @property
    def length_m(self) -> float:
        return sum(flight.length_m for flight in self.flights)

    @property
    def end_s(self) -> float:
        return max((flight.end_s for flight in self.flights), default=0.0)

    @property
    def has_aircraft(self) -> bool:
        return has_aircraft(self.drones)

    @property
    def battery_left(self) -> float | None:
        """Return the least share of its battery with which an aircraft lands, or None if none is worked out."""
        return min((left for each in self.flights if (left := each.battery_left) is not None), default=None)

    def describe_wind(self) -> str:
        """Return the wind in which the aircraft are timed, or each of several."""
        timed = [each.resource for each in self.flights if each.drain is not None]
        return " or ".join(dict.fromkeys(drone.conditions.describe_wind() for drone in timed))

    @property
    def start(self) -> datetime | None:
        """Return the moment from which the flights' times count, or None. Of several, it is the first."""
        return min((drone.start for drone in self.drones if drone.start is not None), default=None)

    @property
    def end(self) -> datetime | None:
        """Return the moment of the last landing, or None without a start."""
        return max((landing for each in self.flights if (landing := each.landing) is not None), default=None)

    @property
    def sun(self) -> SunTimes | None:
        """Return dawn, sunrise, sunset and dusk on the day of the start, or None without one."""
        return None if self.start is None else sun_times(self.start, self.flights[0].place)

    def describe_sun(self) -> str:
        """Return words such as “Sunset 18:52, dusk 19:21 (Europe/Andorra)”, which are empty without a start."""
        return "" if self.start is None else describe_sun(self.start, self.flights[0].place)

    def of_aircraft(self) -> Plan:
        """Return the plan with only the flights of real aircraft."""
        return replace(self, flights=tuple(flight for flight in self.flights if flight.resource.is_aircraft))

    def decided(self) -> Plan:
        """Return the plan in which no setting counts as merely assumed, as in a layer that records them all."""
        drones = {drone: replace(drone, assumed=frozenset()) for drone in set(self.drones)}
        return replace(self, flights=tuple(replace(each, resource=drones[each.resource]) for each in self.flights))

    def is_timed_over(self, landscape: Landscape) -> bool:
        """Return whether the flights' heights and times hold for this ground."""
        own, other = self.terrain, landscape.terrain
        if own is None or other is None or own is other:
            return own is other
        return own.fingerprint == other.fingerprint

    def launch_of(self, drone: str) -> Floats:
        """Return the launch point of the drone of this name: the one that is known, or else its first vertex."""
        return self.launches.get(drone, self.by_drone[drone][0].xy[0])

    def with_zones(self, zones: NoFlyZones, landscape: Landscape) -> Plan:
        """Return the plan with these zones beside its own. They stand for any that its file lost."""
        return replace(self, all_zones=zones.joined(self.all_zones), lacks_zones=False).with_zones_over(landscape)

    def with_zones_over(self, landscape: Landscape) -> Plan:
        """Return the plan with the zones that bind its drones over this ground."""
        return replace(self, zones=self.all_zones.binding(self.drones, self.starts, landscape.terrain))

    @property
    def starts(self) -> Floats:
        """Return the point at which each flight takes off."""
        return np.reshape([flight.xy[0] for flight in self.flights], (-1, 2))


def elevation_name(landscape: Landscape) -> str | None:
    """Return what a plan records of the landscape's elevation, or None if it has none."""
    if landscape.terrain is None:
        return None
    return landscape.terrain.reference or UNSAVED_ELEVATION


def with_hazards_of(landscape: Landscape, earlier: Sequence[str] = ()) -> tuple[str, ...]:
    """Return what a plan records of hazards: those that it had `earlier`, and then the landscape's."""
    if landscape.hazards is None:
        return tuple(earlier)
    text = landscape.hazards.text
    return (*(each for each in earlier if each != text), text)


def lines_of(flights: Sequence[Flight]) -> shapely.MultiLineString:
    return shapely.MultiLineString([flight.line for flight in flights])
