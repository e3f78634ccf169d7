"""Equalizers, and the eye that they open."""
