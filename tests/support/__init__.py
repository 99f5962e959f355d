"""Small inputs and independent reference implementations for the tests.

Importing this blocks the packages listed in QSARENV_TEST_BLOCK, as on a QGIS that lacks them.
"""

import os
import sys

sys.modules.update(dict.fromkeys(filter(None, os.environ.get("QSARENV_TEST_BLOCK", "").split(","))))
