"""Planners: functions of a job that give one route per drone."""
