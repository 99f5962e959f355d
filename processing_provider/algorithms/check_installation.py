"""The algorithm sarenv:checkinstallation lists the packages that the plugin needs."""

from __future__ import annotations

import platform
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from qgis.core import Qgis, QgsProcessingOutputBoolean, QgsProcessingOutputString

from ...core.values.packages import OPTIONAL, REQUIRED, examine, how_to_install
from ...core.values.product import NAME, VERSION
from ...core.values.server import Server
from ..parameters.definitions import Parameter
from ..resources import tr
from ..runtime.base import About, Algorithm
from ..settings import server_settings

if TYPE_CHECKING:
    from ..runtime.algorithm_run import AlgorithmRun


class CheckInstallation(Algorithm):
    def about(self) -> About:
        return About(
            id="checkinstallation",
            title=tr("Check installation"),
            group="tools",
            tags=tr("dependencies,packages,python,missing,version,diagnose"),
            help=tr(
                "Lists the Python packages that the plugin uses and, for any that is missing, the fix on this "
                "computer.\n\nIt installs nothing, and contacts no server."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield QgsProcessingOutputBoolean("READY", tr("Whether all algorithms can run"))
        yield QgsProcessingOutputString("MISSING", tr("Required packages that are missing"))

    def body(self, run: AlgorithmRun) -> dict[str, Any]:
        """Examine the packages. This takes the place of `execute`, whose inputs and outputs need them."""
        feedback = run.core_feedback()
        feedback.info(
            f"{NAME} {VERSION} in QGIS {Qgis.version()}, Python {platform.python_version()}, {platform.platform()}"
        )
        missing: list[str] = []
        absent: list[str] = []
        for done, package in enumerate(map(examine, (*REQUIRED, *OPTIONAL)), start=1):
            if package.problem is None:
                feedback.info(f"{package.name} {package.version}")
            elif package.name in REQUIRED or {"rasterio", "osgeo"} <= {*absent, package.name}:
                missing.append(package.name.replace("osgeo", "gdal"))
                feedback.warn(f"{package.name} {package.problem}. {how_to_install(missing[-1])}")
            else:
                absent.append(package.name)
                feedback.info(
                    tr("{} is absent, and not needed: {} does its job.").format(package.name, OPTIONAL[package.name])
                )
            feedback.progress(done / (len(REQUIRED) + len(OPTIONAL)))
        server = Server.configured(*run.thread.call(server_settings))
        feedback.info(tr("Downloads come from {} and are cached in {}.").format(server.host, server.cache))
        feedback.info(tr("Install what is missing, as told above.") if missing else tr("Everything is ready."))
        return {"READY": not missing, "MISSING": ", ".join(missing)}
