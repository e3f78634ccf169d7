"""Lessons: their file, those that ship, and the walk through one."""
