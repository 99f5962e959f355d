"""These parameters concern the sites to launch from, and the ground in their reach."""

from __future__ import annotations

from .kinds import Count, Layer, Layers, Text

MORE_MAPS = Layers(
    key="more_maps",
    title="More probability maps",
    help="For the bases of a district: the maps of other likely searches.",
    holds="raster",
)
WEIGHTS = Text(
    key="weights",
    title="Weights",
    help="How likely each map is, in their order, such as 2, 1, 1. They are equal unless given.",
    metavar="LIST",
)
CANDIDATES = Layer(
    key="candidates",
    title="Candidates",
    help="Your own points, which keep their fields.",
    if_empty="points along the roads and tracks",
    holds="points",
)
SITES = Layer(
    key="sites",
    title="Launch sites",
    help="Points in place of the launch point, such as ranked sites. The whole team starts at each.",
    holds="points",
)
BEST = Count(
    key="best",
    title="Number of ranked sites",
    help="Of sites that have a field rank, only this many of the best are drawn.",
    default=5,
    at_least=1,
)
