"""The detectors' settings, data and experiments."""

from typing import Any, Literal

import numpy as np

from chalknet.data import generators
from chalknet.data.dataset import SIGN_LABELS, Dataset
from chalknet.labs.edits import MovePoint
from chalknet.labs.presets import Experiment, Preset
from chalknet.labs.settings import DataSettings
from chalknet.learners.params import number, option

_GIVEN = {"densities": ("given",)}


class Settings(DataSettings):
    C: float = number(
        1.0, 1e-6, 1e9, "Penalty C", "The price of a point inside the margin.", log=True, slider=(0.001, 1000)
    )
    shaded: Literal["svm", "mmse", "best"] = option(
        "svm", "Shade errors of", "Whose mistakes are shaded under the densities.",
        effect="view", names={"svm": "SVM", "mmse": "MMSE", "best": "best"},
    )  # fmt: skip
    densities: Literal["fitted", "given"] = option(
        "fitted", "Densities", "Gaussians fitted to the points, or given ones: drag their peaks.", effect="view"
    )
    mean_minus: float = number(-1.0, -1e15, 1e15, "Mean of −1", "Where class −1 peaks.", effect="view", hidden=True)
    mean_plus: float = number(1.0, -1e15, 1e15, "Mean of +1", "Where class +1 peaks.", effect="view", hidden=True)
    width_minus: float = number(
        0.6, 1e-9, 1e15, "Width of −1", "The standard deviation of class −1.",
        log=True, slider=(0.1, 3), effect="view", when=_GIVEN, rare=True,
    )  # fmt: skip
    width_plus: float = number(
        0.6, 1e-9, 1e15, "Width of +1", "The standard deviation of class +1.",
        log=True, slider=(0.1, 3), effect="view", when=_GIVEN, rare=True,
    )  # fmt: skip


def _drawn_from(
    id: str, title: str, means: tuple[float, float], widths: tuple[float, float], every: int = 2, C: float = 10.0
) -> Preset:
    """One point in `every` is of class +1. The lab is told the true densities."""

    def make(random: np.random.Generator, size: int, noise: float) -> Dataset:
        positive = (np.arange(size) % every == 0) * 1
        x = generators.jitter(random, random.normal(np.take(means, positive), np.take(widths, positive)), noise)
        return Dataset.of(x[:, None], positive, labels=SIGN_LABELS, box=[(-4, 4)])

    given = dict(zip(("mean_minus", "mean_plus", "width_minus", "width_plus"), (*means, *widths), strict=True))
    return Preset(id, title, make, size=40, settings={"densities": "given", "C": C, **given})


def _six_points() -> Dataset:
    return Dataset.of([[0], [1], [2], [4], [5], [6]], [0, 0, 0, 1, 1, 1], labels=SIGN_LABELS, box=[(-2, 14)])


def _thresholds_are(svm: float, mmse: float, lab: Any) -> bool:
    metrics = lab.measure()
    return bool(np.allclose([metrics["svm_threshold"], metrics["mmse_threshold"]], [svm, mmse], atol=1e-6))


PRESETS = (
    _drawn_from("unequal", "Narrow and wide", (-1.4, 1.4), (0.4, 1.2)),
    _drawn_from("equal", "Equal widths", (-1.0, 1.0), (0.8, 0.8)),
    _drawn_from("rare", "A rare class", (-1.0, 1.4), (0.7, 0.7), every=5),
    Preset.fixed("six", "Six points", _six_points, C=1000.0),
    Preset("plane", "Two features", generators.blobs(2), size=50, noise=0.6),
    Preset.fixed("empty", "Empty", lambda: Dataset.of(np.empty((0, 1)), [], labels=SIGN_LABELS, box=[(-4, 4)])),
)

EXPERIMENTS = (
    Experiment(
        title="An outlier",
        question="Both thresholds were at 3. The last point has moved from 6 out to 12. Which of them follows?",
        answer="MMSE moves to 4, because it punishes being too right. The SVM stays at 3: that point has α = 0.",
        choices=("The SVM", "MMSE", "Both", "Neither"),
        correct=1,
        preset="six",
        edits=(MovePoint(id=5, xy=(12, 0)),),
        steps=20,
        check=lambda lab: _thresholds_are(3, 4, lab),
    ),
    Experiment(
        title="Unequal widths",
        question="One class is narrow and the other wide. Which detector comes nearer to the fewest errors?",
        answer="The SVM. MMSE sits midway between the class means, whatever their widths.",
        choices=("The SVM", "MMSE", "They tie"),
        correct=0,
        preset="unequal",
        steps=500,
        check=lambda lab: lab.measure()["least_error"] < lab.measure()["svm_error"] < lab.measure()["mmse_error"],
    ),
    Experiment(
        title="A tiny C",
        question="With C = 0.01, points inside the margin cost almost nothing. Which become support vectors?",
        answer="All of them, with α = C. So w is C times the difference of the class sums: a scaled MMSE weight.",
        choices=("None", "Only the nearest two", "All of them"),
        correct=2,
        preset="equal",
        settings={"C": 0.01},
        steps=500,
        speed=4,
        check=lambda lab: np.allclose(lab.learner.alphas, 0.01),
    ),
    Experiment(
        title="A tiny C, a rare class",
        question="The same C, but only one point in five is +1. Where does the SVM put its threshold?",
        answer="Beyond every point. The weight is too small to outvote the bias, so the majority wins everywhere.",
        choices=("Midway between the means", "Where the densities cross", "Beyond every point"),
        correct=2,
        preset="rare",
        settings={"C": 0.01},
        steps=500,
        fails=True,
        check=lambda lab: lab.status.kind == "converged" and not lab.learner.predict(lab.samples.x).any(),
    ),
)
