"""What a built-in planner is given."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...values.feedback import Feedback
from ...values.mission import Mission
from ..scenario import Scenario


@dataclass(frozen=True, kw_only=True)
class Job:
    scenario: Scenario
    mission: Mission
    rng: np.random.Generator
    feedback: Feedback
    published: bool = False
