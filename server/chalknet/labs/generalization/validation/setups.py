"""The lab's data and experiments."""

from typing import Any

import numpy as np

from chalknet.arrays import Floats
from chalknet.data import generators
from chalknet.labs.presets import Experiment, Preset
from chalknet.labs.rerun import rerun
from chalknet.learners.validation import CHECKS

_SEALED = {"holdout": 0.6, "folds": 3}


def bump(x: Floats) -> Floats:
    return np.cos(2 * x)


def _test_loss(lab: Any, **values: Any) -> float:
    """After as many steps as the experiments take, with some settings changed."""
    return float(rerun(lab, 10_000, unsealed=True, **values).measure()["test_loss"])


def _overfits(lab: Any) -> bool:
    best, metrics = lab.learner.state.watch, lab.measure()
    training_then = lab.learner.state.curves[CHECKS.index(best.step), 0]
    return metrics["train_loss"] < training_then / 2 and metrics["validation_loss"] > 1.5 * (best.error or 0)


def _folds_disagree(lab: Any) -> bool:
    scores = lab.fold_scores
    return bool(scores.max() > 2 * scores.min()) and lab.status.kind == "converged"


def _each_helps(lab: Any) -> bool:
    neither = _test_loss(lab, input_noise=0.0, mirror=False)
    return max(_test_loss(lab), _test_loss(lab, mirror=False), _test_loss(lab, input_noise=0.0)) < neither


PRESETS = (
    Preset("bump", "Bump", generators.curve(bump), size=75, noise=0.3, settings=_SEALED),
    Preset("rings", "Rings", generators.rings, size=200, noise=0.35, settings=_SEALED),
    Preset("moons", "Moons", generators.moons, size=200, noise=0.4, settings=_SEALED),
    Preset("empty", "Empty", generators.empty_curve),
)

EXPERIMENTS = (
    Experiment(
        title="Train on and on",
        question="Training error will keep falling. What will the error on the ringed points do?",
        answer="It turns and rises, as the fit starts to chase the noise. Drag along the curves to see.",
        choices=("Keep falling too", "Fall, then stay level", "Fall, then rise"),
        correct=2,
        steps=10_000,
        fails=True,
        check=_overfits,
    ),
    Experiment(
        title="Stop early",
        question="It will go back to the step that validated best. Will the sealed test set agree?",
        answer="Yes: open it. The early weights do better on the test points than those of a long run.",
        choices=("Yes, the early weights test better", "No, a long run tests better"),
        correct=0,
        settings={"early_stopping": True},
        steps=10_000,
        check=lambda lab: lab.status.kind == "converged" and _test_loss(lab) < _test_loss(lab, early_stopping=False),
    ),
    Experiment(
        title="Five folds",
        question="Five fresh networks each leave out a different fifth. Will their scores agree?",
        answer="No: the worst is over twice the best. One small fold is a noisy judge, so their mean decides.",
        choices=("Yes, within a tenth", "No, they differ twofold"),
        correct=1,
        settings={"method": "folds", "folds": 5, "early_stopping": True},
        steps=10_000,
        check=_folds_disagree,
    ),
    Experiment(
        title="Make up data",
        question="Each point is jittered afresh every time, and mirrored too. Can made-up points teach anything?",
        answer="Yes, as they carry what we know: the curve is smooth and symmetric. Each lowers the test error.",
        choices=("Yes, the test error falls", "No, it stays the same", "No, it rises"),
        correct=0,
        settings={"input_noise": 0.15, "mirror": True},
        steps=10_000,
        check=_each_helps,
    ),
)
