"""Homework: a seed for each student, and the replay of what they hand in."""
