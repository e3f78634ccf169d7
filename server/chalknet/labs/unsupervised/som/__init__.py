"""The self-organizing map: a crumpled lattice unfolds over the points."""
