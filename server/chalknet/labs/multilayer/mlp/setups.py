"""The lab's data and experiments."""

from typing import Any

import numpy as np
from numpy.random import Generator

from chalknet.data import bundled, generators
from chalknet.data.dataset import Dataset
from chalknet.labs.presets import Experiment, Preset
from chalknet.labs.rerun import rerun

_TESTED = {"holdout": 0.2}


def _hills(random: Generator, size: int, noise: float) -> Dataset:
    x = random.uniform(-1.8, 1.8, (size, 2))
    heights = generators.jitter(random, np.sin(1.7 * x[:, 0]) * np.cos(1.7 * x[:, 1]), noise)
    return Dataset.of(x, heights, box=(*generators.SQUARE, (-1.5, 1.5)))


PRESETS = (
    Preset("rings", "Rings", generators.rings, size=200, noise=0.08, settings=_TESTED),
    Preset("xor", "XOR", generators.xor, size=100, noise=0.25, settings=_TESTED),
    Preset("moons", "Moons", generators.moons, size=200, noise=0.15, settings=_TESTED),
    Preset("spirals", "Two spirals", generators.spirals, size=300, noise=0.02, settings=_TESTED),
    Preset("six", "Six classes", generators.blobs(6), size=240, noise=0.22, settings=_TESTED),
    Preset("wave", "Wave", generators.curve(lambda x: np.sin(3 * x)), size=80, noise=0.1, settings=_TESTED),
    Preset("hills", "Hills", _hills, size=400, noise=0.05, settings=_TESTED),
    Preset.fixed("iris", "Iris", bundled.iris),
    Preset("empty", "Empty", generators.empty_classes),
)


def _units_are_alike(lab: Any) -> bool:
    first = lab.learner.network.layers(lab.learner.state.weights)[0]
    return np.allclose(first, first[:, :1]) and first.any() and lab.measure()["train_error"] > 0.2


def _saturated_and_behind(lab: Any) -> bool:
    usual = rerun(lab, spread=1.0)
    hidden = np.hstack(lab.learner.network.signals(lab.learner.state.weights, lab.learner.x)[1:-1])
    return np.mean(np.abs(hidden) > 0.99) > 0.8 and lab.measure()["train_loss"] > 3 * usual.measure()["train_loss"]


def _stalls_where_others_succeed(lab: Any) -> bool:
    solved = [rerun(lab, seed=seed).measure()["train_error"] == 0 for seed in range(20)]
    return lab.measure()["train_error"] > 0.15 and 0.3 <= np.mean(solved) <= 0.8


EXPERIMENTS = (
    Experiment(
        title="The two spirals",
        question="Each unit can only draw a soft straight line. Can three layers of them follow these arms?",
        answer="Yes, and the test points too. In the thumbnails, each layer bends the shapes of the one before.",
        choices=("Yes, on the test points too", "Only on the training points", "No"),
        correct=0,
        preset="spirals",
        settings={"hidden": (8, 8, 8), "optimizer": "adam", "step_size": 0.01, "batch_size": 16},
        steps=8_000,
        speed=800,
        check=lambda lab: lab.measure()["train_error"] < 0.01 and lab.measure()["test_error"] < 0.06,
    ),
    Experiment(
        title="Start from zero",
        question="Every weight starts at 0, as the perceptron's did. What will the six hidden units learn?",
        answer="All the same thing. Equal units get equal deltas, so they stay equal and act as a single unit.",
        choices=("Six different lines", "Nothing: no weight moves", "All the same thing"),
        correct=2,
        preset="rings",
        settings={"hidden": (6,), "activation": "logistic", "spread": 0.0, "step_size": 0.3},
        steps=8_000,
        speed=1_000,
        fails=True,
        check=_units_are_alike,
    ),
    Experiment(
        title="Start huge",
        question="The starting weights are thirty times their usual size. Is that a head start?",
        answer="No. The units saturate: sharp steps with no slope, so hardly any error gets back through them.",
        choices=("Yes, it learns sooner", "It makes no difference", "No, it learns more slowly"),
        correct=2,
        preset="rings",
        settings={"spread": 30.0},
        steps=4_000,
        speed=500,
        fails=True,
        check=_saturated_and_behind,
    ),
    Experiment(
        title="XOR with two units",
        question="Two hidden units are enough for XOR. Will backprop find them?",
        answer="Not from this start: it stalls in a local minimum. About half of all seeds succeed; try some.",
        choices=("From any start", "From some starts", "Never"),
        correct=1,
        preset="xor",
        settings={"hidden": (2,), "step_size": 0.1},
        steps=5_000,
        speed=600,
        fails=True,
        check=_stalls_where_others_succeed,
    ),
)
