"""The settings, data and experiments of k-means."""

import numpy as np
from numpy.random import Generator

from chalknet.data import bundled, figures, generators
from chalknet.data.dataset import Dataset
from chalknet.labs.edits import Coordinate, Handle
from chalknet.labs.presets import Experiment, Preset
from chalknet.labs.settings import DataSettings
from chalknet.learners.kmeans import KMeansParams
from chalknet.learners.params import option


class Settings(KMeansParams, DataSettings):
    first_centers: tuple[Coordinate, ...] = option(
        (), "First centers", "The k starting centers, one after another, in place of a random start.",
        effect="restart", hidden=True,
    )  # fmt: skip
    show_cells: bool = option(True, "Voronoi cells", "The region that is nearest to each center.", effect="view")
    show_spokes: bool = option(True, "Spokes", "Join each point to its center.", effect="view")


def _stripes(random: Generator, size: int, noise: float) -> Dataset:
    x = np.column_stack([random.uniform(-1.8, 1.8, size), random.choice([-0.45, 0.45], size)])
    return Dataset.of(generators.jitter(random, x, noise), box=generators.SQUARE)


def _clouds(count: int, size: int, noise: float, title: str, id: str, seeding: str) -> Preset:
    make = generators.blobs(count, labeled=False)
    return Preset(id, title, make, size=size, noise=noise, settings={"k": count, "seeding": seeding})


PRESETS = (
    _clouds(5, 200, 0.24, "Five clouds", "five", "middle"),
    _clouds(3, 120, 0.22, "Three clouds", "three", "middle"),
    Preset("square", "No clusters", figures.square, size=600, settings={"k": 10, "seeding": "middle"}),
    Preset("stripes", "Stripes", _stripes, size=200, noise=0.1, settings={"k": 2, "seeding": "middle"}),
    Preset.fixed("iris", "Iris", bundled.iris),
    Preset.fixed("penguins", "Penguins", bundled.penguins),
    Preset("empty", "Empty", generators.empty_points, settings={"seeding": "examples"}),
)

EXPERIMENTS = (
    Experiment(
        title="A far seed",
        question="One of three centers starts far out in a corner. Will it find its way to a cloud?",
        answer="Never. It wins no point, so nothing moves it: it is dead, and another center must cover two clouds.",
        choices=("Yes, at once", "Yes, slowly", "Never"),
        correct=2,
        preset="three",
        edits=[
            Handle(name="center", key=key, x=x, y=y)
            for key, (x, y) in enumerate([(-0.5, 0.8), (-0.2, -0.1), (1.8, 1.8)])
        ],
        steps=40,
        fails=True,
        check=lambda lab: lab.status.kind == "converged" and lab.measure()["dead_centers"] == 1,
    ),
    Experiment(
        title="Another seed",
        question="The same five clouds, but the centers start on five random points. Will the end be the same?",
        answer="No. Two centers share a cloud and one covers two: a local minimum, at over twice the best distortion.",
        choices=("Yes, always", "No, it is worse", "No, it never settles"),
        correct=1,
        preset="five",
        settings={"seeding": "examples"},
        seed=6,
        steps=40,
        fails=True,
        check=lambda lab: lab.status.kind == "converged" and lab.measure()["distortion"] > 2 * lab.best_of_restarts,
    ),
    Experiment(
        title="One sample at a time",
        question="Now each sample pulls only its nearest center, by 1/n of the way. Can that match the batch method?",
        answer="Very nearly: after two passes the distortion is within 5% of the best batch result.",
        choices=("Very nearly", "No, the centers keep jumping", "No, they merge"),
        correct=0,
        preset="five",
        settings={"method": "online", "seeding": "spread"},
        steps=400,
        check=lambda lab: lab.measure()["distortion"] < 1.05 * lab.best_of_restarts,
    ),
    Experiment(
        title="Two stripes",
        question="Anyone can see two clusters here. Will two centers find them?",
        answer="No. Cutting both stripes in half gives less distortion: k-means looks for round clusters.",
        choices=("Yes, a stripe each", "No, each takes half of both", "No, one center dies"),
        correct=1,
        preset="stripes",
        steps=40,
        fails=True,
        check=lambda lab: (np.ptp(lab.learner.state.centers, axis=0) > [1.5, 0.4]).tolist() == [True, False],
    ),
)
