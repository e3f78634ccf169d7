"""The network's settings, data and experiments."""

from typing import Any

import numpy as np

from chalknet.data import bundled, generators
from chalknet.labs.presets import Experiment, Preset
from chalknet.labs.settings import DataSettings
from chalknet.learners.params import option
from chalknet.learners.rbf import RbfParams


class Settings(RbfParams, DataSettings):
    show_units: bool = option(True, "Receptive fields", "Each unit's circle of radius σ, or its bump.", effect="view")
    show_backprop: bool = option(
        False, "Race backprop", "Draw the error of eight tanh units that learn from the same samples.", effect="view"
    )


def _lms(units: int, centers: str = "clustering") -> dict[str, Any]:
    return {"units": units, "centers": centers, "outputs": "lms"}


def _returns_to_bias(lab: Any) -> bool:
    inside, far = lab.predict([[1.5], [4.0]])
    return bool(abs(inside - 1.2) < 0.15 and abs(far - lab.report()["bias"]) < 1e-3 and abs(far) < 0.5)


_XOR = {**_lms(2, "examples"), "width": 1.1, "step_size": 0.15}

PRESETS = (
    Preset("xor", "XOR", generators.xor, size=60, noise=0.16, settings=_XOR),
    Preset("rings", "Rings", generators.rings, size=160, noise=0.05, settings=_lms(12)),
    Preset("moons", "Moons", generators.moons, size=160, noise=0.12, settings=_lms(4, "gradient")),
    Preset("spirals", "Spirals", generators.spirals, size=240, noise=0.02, settings=_lms(60)),
    Preset("four", "Four classes", generators.blobs(4), size=120, noise=0.35, settings=_lms(8)),
    Preset("wave", "Wave", generators.curve(lambda x: np.sin(3 * x)), size=60, noise=0.1, settings=_lms(9, "lattice")),
    Preset("slope", "Slope", generators.curve(lambda x: 0.8 * x), size=60, noise=0.06, settings=_lms(9, "lattice")),
    Preset.fixed("iris", "Iris", bundled.iris),
    Preset("empty", "Empty", generators.empty_classes),
    Preset("sketch", "Empty curve", generators.empty_curve, settings={"centers": "examples"}),
)  # fmt: skip

EXPERIMENTS = (
    Experiment(
        title="XOR with two bumps",
        question="No line separates XOR. Can one linear unit do it, if it looks only at two Gaussian bumps?",
        answer="Yes. The two corners with no bump land on one spot in the hidden space, and a line cuts it off.",
        choices=("Yes", "No, it needs a bump for each corner", "No, however many bumps it has"),
        correct=0,
        preset="xor",
        steps=300,
        check=lambda lab: lab.measure()["train_error"] == 0,
    ),
    Experiment(
        title="Race backprop",
        question="Sixty local units and eight tanh units meet the same two spirals. Which learns them sooner?",
        answer="The local ones, for each learns its own patch. Backprop has hardly begun, but it has far fewer units.",
        choices=("The tanh units", "The local units", "They tie"),
        correct=1,
        preset="spirals",
        settings={"show_backprop": True},
        steps=2_000,
        speed=250,
        check=lambda lab: lab.measure()["train_error"] < 0.05 and lab.backprop_curve[-1, 1] > 0.25,
    ),
    Experiment(
        title="Grow as needed",
        question="The network starts with no units, and adds one wherever it is surprised. Will it use all hundred?",
        answer="No. Growth stops once the errors are small: under half of them separate the moons.",
        choices=("Yes, all of them", "Nearly all", "Under half"),
        correct=2,
        preset="moons",
        settings={"centers": "allocation", "units": 100},
        steps=600,
        speed=60,
        check=lambda lab: lab.measure()["units"] < 50 and lab.measure()["train_error"] < 0.02,
    ),
    Experiment(
        title="Beyond the data",
        question="The points lie on a straight line. What will the network predict past their ends?",
        answer="Not the line. Every bump dies away, so far from the data the output returns to the bias.",
        choices=("More of the line", "The last value, held", "A return to the bias", "Wild swings"),
        correct=2,
        preset="slope",
        steps=400,
        fails=True,
        check=_returns_to_bias,
    ),
)
