"""Multilayer networks."""
