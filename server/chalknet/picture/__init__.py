"""What a lab draws with."""

from chalknet.picture.fields import Cells, Field, Tiles
from chalknet.picture.marks import (
    Arrows,
    Boundary,
    Boxes,
    Edges,
    Lattice,
    Lines,
    Points,
    Role,
    Rule,
    Text,
    class_role,
)
from chalknet.picture.notation import figure, percent, tex, tex_vector, tint
from chalknet.picture.panels import Action, AnyMark, Axis, Card, Panel, Picture, Readout
from chalknet.picture.shapes import (
    band,
    bare,
    bars,
    circles,
    decades,
    ellipses,
    graph,
    polygons,
    round_up,
    segments,
)

__all__ = [
    "Action", "AnyMark", "Arrows", "Axis", "Boundary", "Boxes", "Card", "Cells", "Edges", "Field", "Lattice",
    "Lines", "Panel", "Picture", "Points", "Readout", "Role", "Rule", "Text", "Tiles", "band", "bare", "bars",
    "circles", "class_role", "decades", "ellipses", "figure", "graph", "percent", "polygons", "round_up",
    "segments", "tex", "tex_vector", "tint",
]  # fmt: skip
