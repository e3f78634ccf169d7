"""Tools for working on chalknet."""
