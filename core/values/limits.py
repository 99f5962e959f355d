"""Past these sizes, work is refused before memory is taken. All lie well above real use.

The two tolerances at the end are shared by the clock and by export.
"""

MAX_CELLS = 50_000_000
MAX_DRONES = 1_000
MAX_PERSONS = 5_000_000
MAX_VERTICES = 10_000_000
MAX_RADIUS_KM = 200.0
MAX_BUDGET_M = 5_000_000.0
MIN_FOOTPRINT_RADIUS_M = 0.5
MAX_FOOTPRINT_RADIUS_M = 2_000.0
MAX_SWATH_TILES = 8_000_000
MAX_CAMERA_SWATHS = 60_000  # the length of the paths that a camera flies, in widths of its swath
MAX_LOGGED_SWATHS = 200_000  # the same for logs with the plain disc
MAX_TABLE_BYTES = 200 * 2**20
MAX_SHORT_TABLE_BYTES = 50 * 2**20  # one whose rows have a limit
MAX_COLUMNS = 20_000  # more than a spreadsheet has
MAX_NAMED_ROWS = 1_000  # aircraft or cameras in a table
MAX_DOWNLOAD_BYTES = 2000 * 2**20
MAX_RUNS = 1_000_000
MAX_SORTIES = 100
MAX_OPTIMISED_SWATHS = 200_000  # the team's whole range, in track spacings
MAX_OPTIMISED_SORTIES = 500
MAX_FLIGHT_BYTES = 100 * 2**20
MAX_AUTOPILOT_LOG_BYTES = 1000 * 2**20
MAX_HEIGHT_M = 20_000.0  # in a flight file, up or down
MAX_PHOTOS = 50_000
MAX_MISSION_FILES = 5_000
MAX_HAZARDS = 1_000_000  # in one of the user's layers
MAX_ZONES = 500_000
MAX_ZONE_BYTES = 200 * 2**20  # of JSON, OpenAir or KML, with all that it links to
MAX_ZONE_VERTICES = 10_000_000  # that an OpenAir file's arcs and circles make
MAX_ZONE_RADIUS_M = 1_000_000.0
MAX_LINKED_FILES = 1_000
MAX_SEGMENTS = 100_000
MAX_ASSIGNMENTS = 1_000
MAX_GROUND_TEAMS = 100  # that are given ground at once
MAX_ASSIGNMENT_KM2 = 100.0
MAX_FOOTING_CELLS = 10_000_000  # of a map on which teams walk
MAX_HYPOTHESES = 100  # with the clues
MAX_HOURS_MISSING = 1_000.0
MAX_CASES = 10_000
MAX_TEXT = 10_000  # characters in a name, a description, a note, an entry of the log, or typed states and reports


USUAL_TOLERANCE_M = 2.0
"""A mission file's waypoints may lie this far from the planned line, unless the user says."""
USUAL_HEIGHT_TOLERANCE_M = 5.0
"""An aircraft may stray this far from its altitude between waypoints, unless the user says."""


MAX_ALTERNATIVES = 200
