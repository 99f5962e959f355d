"""This command learns a battery's minutes from flight logs."""

from __future__ import annotations

import json
from argparse import Namespace

from ..values.feedback import Feedback
from ..values.parameters import battery as fitting
from ..values.parameters import maps
from ..values.parameters.kinds import File
from .command import JSON, command, print_result
from .options import values_of

_VALUES = (
    fitting.AIRCRAFT,
    fitting.NAME,
    fitting.LAUNCH_HEIGHT_M,
    fitting.ELEVATION,
    maps.ELEVATION_UNIT,
    maps.ELEVATION_CRS,
    *fitting.WIND,
)


@command(
    "learn from flight logs how long a battery lasts",
    "fitbattery",
    [
        File(key="files", flags=None, repeatable=True, metavar="LOGS", help="Logs with the battery's percentage."),
        *_VALUES,
        File(key="out", help="A CSV table of aircraft to write the row into. Its other rows stay."),
        JSON,
    ],
)
def battery(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.batteries import fit_battery

    fit = fit_battery(options.files, **values_of(options, _VALUES), feedback=feedback)
    lines = fit.describe()
    if options.out:
        fit.save(options.out)
        lines.append(f'To plan with it: --aircraft "{options.out}|{fit.summary()["aircraft"]}"')
    print_result([json.dumps(fit.summary(), indent=2)] if options.json else lines, feedback)
