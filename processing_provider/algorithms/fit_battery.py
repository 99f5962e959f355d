"""The algorithm sarenv:fitbattery learns a battery's minutes from flight logs."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingOutputNumber

from ...core.values.errors import InputError
from ...core.values.feedback import Feedback
from ...core.values.parameters import battery, maps
from ..parameters import flight_parameters
from ..parameters.definitions import Parameter, file_output, from_table, helped
from ..parameters.per_drone import further_definitions
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class FitBattery(Algorithm):
    def about(self) -> About:
        return About(
            id="fitbattery",
            title=tr("Fit battery"),
            group="flights",
            shown="FILES AIRCRAFT NAME LAUNCH_HEIGHT_M ELEVATION",
            tags=tr("battery,endurance,minutes,flight time,log,airdata,aircraft"),
            help=tr(
                "Learns from flight logs how long an aircraft's battery really lasts.\n\n"
                "It sets the percent that was used in the air against what thin air, climbs and airspeed cost, and "
                "gives the minutes of a hover at sea level with their spread over the flights. Write them under "
                "battery_min in the team table, or name the aircraft and save its row in a table of your own."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield helped(
            flight_parameters.flight_files(), tr("Logs of one type of aircraft, with the battery's percentage.")
        )
        yield from from_table(battery.AIRCRAFT)
        yield from further_definitions(battery.AIRCRAFT)
        yield from from_table(battery.NAME, battery.LAUNCH_HEIGHT_M, battery.ELEVATION)
        yield from from_table(maps.ELEVATION_UNIT, maps.ELEVATION_CRS, *battery.WIND)
        help = tr("The aircraft's row is written into it. If it exists, its other rows stay.")
        table = file_output("OUTPUT", tr("Table of aircraft"), tr("CSV files (*.csv)"), help)
        table.setCreateByDefault(False)
        yield table
        yield QgsProcessingOutputNumber("BATTERY_MIN", tr("Time per battery (minutes)"))
        yield QgsProcessingOutputNumber("LOWEST_MIN", tr("Least by one flight (minutes)"))
        yield QgsProcessingOutputNumber("HIGHEST_MIN", tr("Most by one flight (minutes)"))
        yield QgsProcessingOutputNumber("FLIGHTS", tr("Number of flights"))

    def protected_files(self, inputs: Inputs) -> list[Path]:
        """Return the logs. The table that the aircraft comes from may take its new minutes."""
        return inputs.paths("FILES")

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.batteries import fit_battery

        preset = inputs.value(battery.AIRCRAFT)
        table = inputs.path("AIRCRAFT_FILE")
        if preset and table:
            raise InputError("This is given twice, by name and as a table. Clear one of them.", "AIRCRAFT_FILE")
        fit = fit_battery(
            inputs.paths("FILES"),
            aircraft=str(table) if table else preset,
            elevation=inputs.rasters("ELEVATION"),
            elevation_crs=inputs.elevation_crs(),
            **inputs.values([battery.NAME, battery.LAUNCH_HEIGHT_M, maps.ELEVATION_UNIT, *battery.WIND]),
            feedback=feedback,
        )
        outputs.log_lines(fit.describe())
        outputs.file("OUTPUT", fit.save)
        outputs.values(
            BATTERY_MIN=fit.battery_min,
            LOWEST_MIN=fit.lowest_min,
            HIGHEST_MIN=fit.highest_min,
            FLIGHTS=len(fit.flights),
        )
