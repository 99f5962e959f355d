"""Carrying all flights of an operation over to a map that was made anew."""

from __future__ import annotations

from ..probability.scenario import Scenario
from ..scoring.places import warn_of_places
from ..values.errors import InputError
from ..values.feedback import Feedback
from .flights_layer import flights_layer, periods_of
from .operation import Operation


def check_flights_known(operation: Operation, parameter: str) -> None:
    """Refuse an operation that began on a map whose earlier searches it knows only by their result."""
    if operation.first.origin.searches:
        raise InputError(
            "This map has been searched, but those flights are not stored with it, so they could not count on a new "
            "map. Give the scenario folder that the update wrote.",
            parameter,
        )


def replayed(earlier: Operation | None, scenario: Scenario, feedback: Feedback) -> Operation:
    """The operation that starts at `scenario` and has flown all that `earlier` has."""
    operation = Operation.starting_at(scenario)
    if earlier is None or not earlier.periods:
        return operation
    # By way of the layer, since the new map may be in another UTM zone. It is read as a stored one is.
    periods = periods_of(flights_layer(earlier), scenario.with_terrain(None).landscape)
    for done, (flown, search) in enumerate(zip(periods, earlier.now.origin.searches, strict=True)):
        warn_of_places(scenario, flown, feedback)
        step = feedback.part(done / len(periods), (done + 1) / len(periods))
        operation = operation.with_period(flown, search.source, step)
    feedback.info(
        f"The earlier searches ({len(periods)}) count on the new map. Their cumulative probability of success is "
        f"{operation.now.origin.success:.2%} on it, and was {earlier.now.origin.success:.2%}."
    )
    return operation


def without_last_period(operation: Operation, feedback: Feedback) -> Operation:
    """As it stood before that was flown, but on the map as it is known now."""
    earlier = Operation.starting_at(operation.first)
    searches = operation.now.origin.searches[-len(operation.periods) :]
    for flown, search in zip(operation.periods[:-1], searches, strict=False):
        earlier = earlier.with_period(flown, search.source, feedback)
    return earlier
