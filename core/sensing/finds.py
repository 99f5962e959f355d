"""This module tells which sampled persons a search finds. Their luck and depth of cover are the same for every plan."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..flight.resource import Flight
from ..geo.arrays import Floats, Ints
from ..landscape.landscape import Landscape
from ..values.feedback import SILENT, Feedback
from .detection import log_missed
from .sensor import PersonPasses
from .sweeps import Sweep, sees_anything, sweeps_of

_MOST_DRAWS = 200


def finds(
    persons: Floats, landscape: Landscape, flights: Sequence[Flight], earlier: Sequence[Sweep], feedback: Feedback
) -> tuple[Floats, Ints]:
    """Return when each person is found and by which flight, or infinity and -1 for one who never is."""
    time_s = np.full(len(persons), np.inf)
    flight = np.full(len(persons), -1)
    if not any(map(sees_anything, flights)):
        return time_s, flight

    sweeps = sweeps_of(flights)
    passes = _passes_over(persons, landscape, sweeps, feedback)
    has_cover = any(sweep.sensor.minds_cover for sweep in sweeps)
    finding = Chances.of(persons, landscape, earlier, has_cover, passes.pod).finding(passes)
    time_s[finding.person] = finding.time_s
    flight[finding.person] = finding.flight
    return time_s, flight


class Chances(NamedTuple):
    """Chances hold each person's luck and depth of cover. There are no depths if no sensor minds cover."""

    luck: Floats
    depths: Floats | None

    @staticmethod
    def of(persons: Floats, landscape: Landscape, earlier: Sequence[Sweep], has_cover: bool, pods: Floats) -> Chances:
        """Draw the persons' chances against passes with these `pods`, after the `earlier` searches."""
        if has_cover:
            return Chances(_stream(1).exponential(size=len(persons)), _depths_of_cover(persons, landscape, earlier))
        pods = np.unique(pods[pods > 0])
        luck = _whole_passes(persons, pods) if len(pods) == 1 else _stream(1).exponential(size=len(persons))
        return Chances(luck, None)

    def finding(self, passes: PersonPasses) -> PersonPasses:
        """Return the passes that find a person.

        Each pass that has a person in view uses up some of that person's luck, and finds the one who has none left.
        """
        if self.depths is not None:
            passes = passes.take(passes.in_view > self.depths[passes.person])
        order = np.lexsort((passes.flight, passes.time_s, passes.person))
        person = passes.person[order]

        used = -log_missed(passes.pod[order])
        so_far = used.cumsum()
        so_far -= (so_far - used)[np.searchsorted(person, person)]
        out_of_luck = order[so_far >= self.luck[person]]
        _, first = np.unique(passes.person[out_of_luck], return_index=True)
        return passes.take(out_of_luck[first])


def _passes_over(persons: Floats, landscape: Landscape, sweeps: Sequence[Sweep], feedback: Feedback) -> PersonPasses:
    several = []
    for sweep in sweeps:
        passes = sweep.sensor.passes_over(persons, landscape, sweep.flights, feedback)
        several.append(passes._replace(flight=sweep.numbers.take(passes.flight)))
    return PersonPasses.in_a_row(several)


def _stream(number: int) -> np.random.Generator:
    """Return a seeded random generator that no sampling of persons uses."""
    return np.random.default_rng(np.random.SeedSequence(0, spawn_key=(number,)))


def _whole_passes(persons: Floats, pods: Floats) -> Floats:
    """Draw each person's luck as a number of passes, where all passes have one POD."""
    return np.asarray((_stream(1).geometric(pods[0], len(persons)) - 0.5) * -log_missed(pods))


def _depths_of_cover(persons: Floats, landscape: Landscape, earlier: Sequence[Sweep]) -> Floats:
    """Draw each person's depth of cover, uniformly from 0 to 1.

    A depth at which an earlier search would have found the person is drawn again.
    """
    rng = _stream(2)
    depths = rng.random(len(persons))
    with_cameras = [sweep for sweep in earlier if sweep.sensor.minds_cover]
    if not with_cameras:
        return depths
    passes = _passes_over(persons, landscape, with_cameras, SILENT)
    # A pass that had everybody in view says nothing of how deep a person lies.
    passes = passes.take(passes.in_view < 1)
    for _ in range(_MOST_DRAWS):
        pending, which = np.unique(passes.person, return_inverse=True)
        if not len(pending):
            break
        misses = np.bincount(which, log_missed(passes.pod) * (passes.in_view > depths[passes.person]))
        was_found = rng.random(len(pending)) > np.exp(misses)
        depths[pending[was_found]] = rng.random(was_found.sum())
        passes = passes.take(was_found[which])
    return depths
