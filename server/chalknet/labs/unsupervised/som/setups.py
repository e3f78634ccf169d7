"""The map's settings, data and experiments."""

from typing import Literal

from chalknet.data import bundled, figures, generators
from chalknet.labs.presets import Experiment, Preset
from chalknet.labs.settings import DataSettings
from chalknet.labs.unsupervised.som.measures import tour_length
from chalknet.learners.params import option
from chalknet.learners.som import SomParams

Shading = Literal["auto", "neighborhood", "u_matrix", "hits", "labels", "weights", "planes"]


class Settings(SomParams, DataSettings):
    shading: Shading = option(
        "auto", "Map shows", "What colors the nodes where they are drawn at their places on the lattice.",
        names={"u_matrix": "U-matrix", "planes": "component planes"}, effect="view",
    )  # fmt: skip
    show_update: bool = option(True, "Winner", "Light the winner and its neighborhood.", effect="view")
    solid: bool = option(
        True, "3-D view", "Show three features in a box that turns. Points are edited in the flat view.",
        effect="view", rare=True,
    )  # fmt: skip


# A line of nodes has far to stretch, so it takes larger steps.
_CHAIN = {"lattice": "chain", "radius": 0.2, "step_size": 0.5, "final_step_size": 0.1}
_RING = {"lattice": "ring", "rows": 10, "cols": 12, "radius": 0.3, "step_size": 0.6, "final_step_size": 0.3}


PRESETS = (
    Preset("square", "Square", figures.square, size=2_000),
    Preset("ring", "Ring", figures.ring, size=1_500),
    Preset("cactus", "Cactus", figures.cactus, size=1_500),
    Preset("letters", "Letters", figures.letters, size=1_200, settings=_CHAIN),
    Preset("uneven", "Uneven", figures.uneven, size=2_000),
    Preset("cities", "Cities", figures.square, size=40, settings=_RING),
    Preset("surface", "3-D surface", figures.surface, size=1_500),
    Preset("colors", "Colors", figures.colors, size=1_000, settings={"lattice": "hex", "rows": 22, "cols": 20}),
    Preset.fixed("iris", "Iris", bundled.iris, lattice="hex", rows=12, cols=8, step_size=0.3),
    Preset.fixed("digits", "Digits", bundled.digits, rows=12, cols=12, cooling=10_000, final_radius=0.5),
    Preset("empty", "Empty", generators.empty_points),
)  # fmt: skip

EXPERIMENTS = (
    Experiment(
        title="No neighborhood",
        question="Only the winner moves. The nodes will still spread over the square, but will the mesh untangle?",
        answer="No. This is online k-means: it fits the points, but nothing draws the lattice's neighbors together.",
        choices=("Yes, as fast as before", "Yes, but slowly", "No"),
        correct=2,
        settings={"radius": 0.0, "rows": 8, "cols": 8, "step_size": 0.3},
        steps=5_000,
        fails=True,
        check=lambda lab: lab.measure()["topographic_error"] > 0.7 and lab.measure()["quantization_error"] < 0.25,
    ),
    Experiment(
        title="Cool too fast",
        question="The neighborhood shrinks in 60 samples instead of 5,000. Can the map still sort itself out?",
        answer="Not this time. Its parts ordered in opposite ways, and a narrow neighborhood cannot undo the twist.",
        choices=("Yes, and sooner", "No, it stays twisted", "No, it shrinks to a point"),
        correct=1,
        settings={"cooling": 60, "radius": 0.25, "step_size": 0.25, "final_radius": 1.3, "final_step_size": 0.06},
        seed=3,
        steps=5_000,
        fails=True,
        check=lambda lab: lab.measure()["flipped_cells"] > 0.25,
    ),
    Experiment(
        title="A chain in a square",
        question="The lattice is a single line of 256 nodes, but the points fill an area. What will it do?",
        answer="It folds again and again, like a Peano curve, until the whole square is close to a node.",
        choices=("Fold until it fills the square", "Lie along a diagonal", "Run round the edge"),
        correct=0,
        settings={**_CHAIN, "cooling": 15_000},
        steps=15_000,
        speed=1_800,
        check=lambda lab: lab.measure()["quantization_error"] < 0.12,
    ),
    Experiment(
        title="A ring tours cities",
        question="A closed ring is drawn toward forty cities. In what order will it pass them?",
        answer="In that of a short round trip, under a third as long as taking them as they come. No search was made.",
        choices=("At random", "From left to right", "In a short round trip"),
        correct=2,
        preset="cities",
        steps=5_000,
        check=lambda lab: lab.measure()["tour_length"] < tour_length(lab.data.x) / 3,
    ),
)
