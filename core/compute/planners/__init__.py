"""Planners: functions of scenario, mission, random generator and feedback that give one line per drone."""
