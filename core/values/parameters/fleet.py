"""These parameters concern the question of how many drones and batteries a search needs."""

from __future__ import annotations

from .kinds import Count, Layer, Number, Text

DRONES = Count(
    key="drones",
    title="Most drones",
    noun="The number of drones",
    help="Every number of drones from 1 to this is tried.",
    default=6,
    at_least=1,
    at_most=20,
)
SORTIES = Count(
    key="sorties",
    title="Most sorties per drone",
    noun="The number of sorties",
    help="Every number of sorties from 1 to this is tried. A sortie takes one battery.",
    default=6,
    at_least=1,
    at_most=20,
)
TARGET = Number(
    key="target",
    title="Chance of finding to reach (0 to 1)",
    noun="The target, which is 0.5 for 50%,",
    help="The POS that a team should reach, such as 0.5 for 50%.",
    if_empty="no target",
    decimals=3,
    above=0,
    below=1,
    metavar="P",
)
NAME = Text(
    key="name",
    title="Name",
    help="It is written into each row, so that the tables of several scenarios can be merged.",
    metavar="TEXT",
)
DISTRICT = Layer(
    key="district",
    title="District or its best bases",
    help="In place of the map: the best bases of Rank launch sites, to fly each scenario from its own, or the index "
    "of Build district.",
    holds="features",
    command={"help": "In place of the scenario: the --bases of the command launch, or a district's folder or index."},
)
