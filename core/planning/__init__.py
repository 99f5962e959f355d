"""Planners: functions of a problem that give one route per drone. Internal."""
