"""Hold a step of the polishing to the airspace, and keep it from tangling an aircraft's sorties again."""

from __future__ import annotations

import numpy as np
import shapely

from ...geo.arrays import Floats
from ..problem import PlanningProblem
from .gradient import DraftLegs
from .untangling import crossing_legs, do_cross

_ASIDE = np.radians([40, -40, 70, -70])
_SLIDES = np.cos(_ASIDE) * np.exp(1j * _ASIDE)
"""A step that is multiplied by one of these is its part along a direction to its side."""
_MOST_UNCROSSINGS = 3


def allowed_part(problem: PlanningProblem, legs: DraftLegs, moved: Floats) -> Floats:
    """Return `moved`, with those vertices put back whose legs would enter a zone or leave the area."""
    airspace = problem.airspace
    if airspace.area is None:
        return moved
    # Legs go by their first vertex. Putting a vertex back changes both its legs, so those are checked again.
    unchecked = legs.first
    while len(unchecked):
        outside = unchecked[~airspace.inside.allows(moved[unchecked], moved[unchecked + 1])]
        was_inside = airspace.inside.allows(legs.xy[outside], legs.xy[outside + 1])
        enters_zone = ~airspace.anywhere.allows(moved[outside], moved[outside + 1])
        refused = outside[was_inside | enters_zone]
        put_back = np.union1d(refused, refused + 1)
        put_back = put_back[(moved[put_back] != legs.xy[put_back]).any(axis=1)]
        moved[put_back] = legs.xy[put_back]
        unchecked = np.intersect1d(np.union1d(put_back - 1, put_back), legs.first)
    return moved


def aircraft_move(problem: PlanningProblem, legs: DraftLegs, wanted: Floats) -> Floats:
    """Return the vertices as near to `wanted` as the airspace allows, and without new crossings in a sortie."""
    moved = _slid(problem, legs, allowed_part(problem, legs, wanted.copy()), wanted)
    uncrossed = _uncrossed(legs, moved.copy())
    return moved if (uncrossed == moved).all() else allowed_part(problem, legs, uncrossed)


def _slid(problem: PlanningProblem, legs: DraftLegs, xy: Floats, wanted: Floats) -> Floats:
    """Return `xy` with the vertices that were held back moved to one side, so that they slide along the area's edge."""
    held = np.flatnonzero((xy != wanted).any(axis=1))
    held = held[np.isin(held, legs.first)]
    # Neighbours share a leg, so they take turns.
    for vertices in (held[held % 2 == 0], held[held % 2 == 1]):
        if not len(vertices):
            continue
        steps = ((wanted - xy)[vertices] @ [1, 1j])[:, np.newaxis] * _SLIDES
        tries = xy[vertices, np.newaxis] + np.stack([steps.real, steps.imag], axis=-1)
        starts, ends = np.broadcast_arrays(xy[[vertices - 1, vertices + 1]][:, :, np.newaxis], tries)
        is_allowed = problem.airspace.inside.allows(starts.reshape(-1, 2), ends.reshape(-1, 2))
        is_allowed = is_allowed.reshape(starts.shape[:-1]).all(axis=0)
        can_slide = is_allowed.any(axis=1)
        xy[vertices[can_slide]] = tries[can_slide, is_allowed.argmax(axis=1)[can_slide]]
    return xy


def _uncrossed(legs: DraftLegs, moved: Floats) -> Floats:
    """Return `moved`, with the ends of those legs put back that would newly cross another of their sortie."""
    for _ in range(_MOST_UNCROSSINGS):
        is_tangled = ~shapely.is_simple(shapely.linestrings(moved, indices=legs.sortie))
        if not is_tangled.any():
            break
        first = legs.first[is_tangled[legs.sortie[legs.first]]]
        one, other = (first[each] for each in crossing_legs(moved[first], moved[first + 1]))
        crossed_before = do_cross(legs.xy[one], legs.xy[one + 1], legs.xy[other], legs.xy[other + 1])
        is_new = (legs.sortie[one] == legs.sortie[other]) & ~crossed_before
        if not is_new.any():
            break
        put_back = np.add.outer([one[is_new], other[is_new]], [0, 1])
        moved[put_back] = legs.xy[put_back]
    return moved
