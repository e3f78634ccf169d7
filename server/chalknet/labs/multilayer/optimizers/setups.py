"""The lab's data and experiments."""

from typing import Any

import numpy as np

from chalknet.data import generators
from chalknet.labs.presets import Experiment, Preset
from chalknet.labs.rerun import rerun
from chalknet.learners.race import Racer


def _misses(lab: Any, racer: Racer, iteration: int = -1) -> float:
    """How far from the lowest point that optimizer was after so many iterations."""
    trail = lab.trail(lab.learner.racers.index(racer))
    return float(np.linalg.norm(trail[min(iteration, len(trail) - 1)] - lab.lowest))


def _only_momentum_survives(lab: Any) -> bool:
    between = 2 < lab.settings.step_size * lab.steepest < 2 * (1 + lab.settings.momentum)
    return between and lab.learner.state.paired[0].outcome == "diverged" and _misses(lab, "momentum") < 0.01


def _newton_rests_on_a_saddle(lab: Any) -> bool:
    section, end = lab.learner.section, lab.trail(1)[-1]
    curvatures = np.linalg.eigvalsh(section.hessian(end))
    level = np.linalg.norm(section.gradient(end)) < 1e-6
    return bool(level and curvatures[0] < 0 < curvatures[1] and section.error(lab.trail(0)[-1]) < section.error(end))


def _entropy_arrives_first(lab: Any) -> bool:
    other = rerun(lab, loss="entropy")
    squared, entropy = (
        each.scored("pair", each.learner.state.paired[0].weights, lab.samples.x, lab.samples.d)["pair_error"]
        for each in (lab, other)
    )
    return squared > 0.7 and entropy < 0.2


PRESETS = (
    Preset("wave", "Wave", generators.curve(lambda x: 0.6 * x + 0.7 * np.sin(3 * x)), size=40, noise=0.03),
    Preset("step", "Step", generators.curve(lambda x: np.tanh(4 * x - 2)), size=40, noise=0.05),
    Preset("clouds", "Clouds", generators.blobs(2), size=80, noise=0.8),
    Preset("moons", "Moons", generators.moons, size=80, noise=0.25),
    Preset("xor", "XOR", generators.xor, size=60, noise=0.45),
    Preset("empty", "Empty", generators.empty_curve),
)

EXPERIMENTS = (
    Experiment(
        title="A perfect bowl",
        question="The error is exactly quadratic in two output weights. How many steps will each rule need?",
        answer="Newton needs one, and conjugate gradient one for each weight. Plain descent is still on its way.",
        choices=("Dozens, for all three", "Newton 1, conjugate gradient 2", "One, for all three"),
        correct=1,
        settings={"plane": "output", "racers": ("batch", "conjugate", "newton"), "start_across": 0.6, "start_up": 2.7},
        steps=20,
        speed=2,
        check=lambda lab: max(_misses(lab, "newton", 1), _misses(lab, "conjugate", 2)) < 1e-6 < _misses(lab, "batch"),
    ),
    Experiment(
        title="Past the limit",
        question="One linear unit, with a step size beyond 2/λmax. Will adding momentum make matters worse?",
        answer="Better: plain descent diverges, but momentum raises the limit to 2(1 + β)/λmax and settles.",
        choices=("Yes, it diverges sooner", "It changes nothing", "No, it settles"),
        correct=2,
        settings={"hidden": (), "racers": ("batch", "momentum"), "step_size": 1.75, "momentum": 0.4},
        steps=80,
        speed=8,
        fails=True,
        check=_only_momentum_survives,
    ),
    Experiment(
        title="Newton, undamped",
        question="Newton's method jumps to where the local quadratic is level. Will that be the bottom?",
        answer="Not here: it settles on the saddle between the valleys. Damping would keep it going downhill.",
        choices=("Not always", "Yes, always"),
        correct=0,
        settings={"racers": ("conjugate", "newton"), "damped": False, "start_across": 0.6, "start_up": 0.8},
        steps=20,
        speed=2,
        fails=True,
        check=_newton_rests_on_a_saddle,
    ),
    Experiment(
        title="Sure and wrong",
        question="One neuron starts out saturated, and wrong. Will the squared error correct it quickly?",
        answer="No: the output's slope is near zero, so it crawls on a plateau. Switch the loss to cross-entropy.",
        choices=("Yes, a large error means a large step", "No, it crawls"),
        correct=1,
        preset="clouds",
        settings={
            "hidden": (),
            "plane": "output",
            "racers": ("batch",),
            "loss": "squared",
            "start_across": -2.8,
            "start_up": -2.6,
        },
        steps=60,
        fails=True,
        check=_entropy_arrives_first,
    ),
)
