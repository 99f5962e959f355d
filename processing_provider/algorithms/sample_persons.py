"""The algorithm sarenv:samplepersons samples lost persons."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...core.values.errors import InputError
from ...core.values.feedback import Feedback
from ...core.values.parameters import maps, planning
from ...core.values.vocabulary import SIZES
from ..parameters.definitions import POINTS, POLYGONS, Parameter, from_table, sink, source
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class SamplePersons(Algorithm):
    def about(self) -> About:
        return About(
            id="samplepersons",
            title=tr("Sample lost persons"),
            group="research",
            shown="MAP SIZE COUNT",
            tags=tr("random,points,victims,simulate"),
            help=tr(
                "Places imaginary lost persons, to count how many of them a plan finds.\n\n"
                "From the map: a cell by its probability, then a point in it. From features, as in the paper: a "
                "feature by its POA, then a point in it. Every person lies inside the search area."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from from_table(maps.MAP.replace(required=False), maps.SEARCH_SIZE)
        yield source(
            "FEATURES",
            tr("Sample from these features"),
            POLYGONS,
            tr("The map then only gives the search area. Without a map, that is the features' convex hull."),
            optional=True,
        )
        yield from from_table(planning.COUNT, planning.UNIFORM_SHARE, planning.SEED)
        yield sink("OUTPUT", tr("Lost persons"), POINTS, tr("A point per person."))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.persons import sample_persons
        from ...core.reports import styles

        if not inputs.is_given("MAP") and inputs.choice("SIZE") in SIZES:
            raise InputError("The rings are recorded in the map. Give the map too, or choose the size “whole”.", "size")
        persons = sample_persons(
            inputs.scenario(feedback) if inputs.is_given("MAP") else None,
            inputs.integer("COUNT"),
            seed=inputs.integer("SEED"),
            uniform_share=inputs.number("UNIFORM_SHARE"),
            features=inputs.optional_frame("FEATURES"),
            feedback=feedback,
        )
        outputs.log_lines([tr("Lost persons: {}").format(len(persons))])
        outputs.layer("OUTPUT", persons, "Point", tr("Lost persons"), styles.persons())
