"""The vertices and legs of all sorties in flat arrays, so that they can be moved at once."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geo.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Legs:
    """`xy` and `sortie` are by vertex, in order of flight. Leg n runs from the vertex `first[n]` to the next."""

    xy: Floats
    sortie: Ints
    first: Ints

    @cached_property
    def vector(self) -> Floats:
        """From each leg's start to its end."""
        return self.xy[self.first + 1] - self.xy[self.first]

    @cached_property
    def length_m(self) -> Floats:
        """Each leg's length, which is never quite 0."""
        return np.asarray(np.maximum(np.hypot(*self.vector.T), 1e-6))

    @cached_property
    def direction(self) -> Floats:
        """The unit vector along each leg."""
        return self.vector / self.length_m[:, np.newaxis]

    def sortie_sums(self, values: Floats) -> Floats:
        """For each vertex, the sum of `values` over all vertices of its sortie."""
        return np.asarray(np.bincount(self.sortie, values)[self.sortie])

    def onto_vertices(self, first: Ints, on_start: Floats, on_end: Floats) -> Floats:
        """The sum at each vertex of vectors that act on the two ends of the legs that start at the vertices `first`."""
        count = len(self.xy)
        sums = [
            np.bincount(first, on_start[:, axis], count) + np.bincount(first + 1, on_end[:, axis], count)
            for axis in (0, 1)
        ]
        return np.column_stack(sums)
