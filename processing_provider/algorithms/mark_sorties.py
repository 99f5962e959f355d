"""The algorithm sarenv:marksorties sets the states of sorties or of assignments, and lists them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...core.values.feedback import Feedback
from ...core.values.parameters import sorties
from ..parameters.definitions import ANY_GEOMETRY, Parameter, from_table, sink
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class MarkSorties(Algorithm):
    def about(self) -> About:
        return About(
            id="marksorties",
            title=tr("Mark sorties"),
            group="flights",
            shown="PATHS STATES LOGS",
            tags=tr("state,planned,tasked,flown,aborted,list,assignment"),
            help=tr(
                "Says what has become of the sorties of a plan, or of assignments: planned, tasked, under way, flown, "
                "or aborted after a share of the way. The log lists each with its clock times.\n\n"
                "An aborted sortie counts as far as it was flown. One that has begun gets no more mission files, and "
                "Replan paths keeps it.\n\n"
                "What logs show is listed, and not written into the layer."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from from_table(sorties.LISTED, sorties.STATES, sorties.LOGS)
        yield sink("OUTPUT", tr("Marked"), ANY_GEOMETRY, tr("The same features, with their states."))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.sorties import list_sorties, mark_sorties, style_of

        marked = mark_sorties(inputs.frame("PATHS"), inputs.value(sorties.STATES) or (), feedback=feedback)
        outputs.log_lines(list_sorties(marked, logs=inputs.optional_frame("LOGS"), feedback=feedback).describe())
        geometry_type = max(marked.geom_type.dropna(), key=len)
        outputs.layer("OUTPUT", marked, geometry_type, tr("Marked"), style_of(marked))
