"""These are the product's name and version, and the statements that go with its results."""

from pathlib import Path

NAME = "QSAREnv"
VERSION = "0.3.0"
USER_AGENT = f"{NAME}/{VERSION} (drone search planning)"
DATA_FOLDER = Path(__file__).parent.parent / "data"

OSM_CREDIT = "© OpenStreetMap contributors, ODbL"
PAPER_CREDIT = "Grøntved et al., SAREnv, Drones 2025, 9(9), 628, doi:10.3390/drones9090628"
PLANNING_AID = "This is a planning aid, not a substitute for a search manager's judgement."
