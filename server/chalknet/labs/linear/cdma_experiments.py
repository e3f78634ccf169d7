"""What to try in the CDMA lab."""

from typing import Any

from chalknet.labs.lab import AnyLab
from chalknet.labs.presets import Experiment
from chalknet.labs.rerun import rerun


def _sinr_with(lab: AnyLab, **changes: Any) -> float:
    return rerun(lab, **changes).measure()["sinr"]


def _only_the_matched_filter_sinks(lab: AnyLab) -> bool:
    quiet, adaptive = _sinr_with(lab, neighbor=0), _sinr_with(lab, method="mmse")
    return round(quiet) == 9 and round(lab.measure()["sinr"]) == -10 and adaptive > 13


def _it_reaches_the_optimum(lab: AnyLab) -> bool:
    metrics = lab.measure()
    return metrics["best_sinr"] - metrics["sinr"] < 1 and _sinr_with(lab, method="mmse") > metrics["sinr"]


def _it_cancels_its_own_user(lab: AnyLab) -> bool:
    own = lab.learner.mixture.shares(lab.learner.filter)[0]
    return bool(lab.measure()["sinr"] < -8 and own < 0.01 and _sinr_with(lab, mismatch=0) > 16)


def _a_few_stages_beat_many_eigenvectors(lab: AnyLab) -> bool:
    metrics = lab.measure()
    return metrics["best_sinr"] - metrics["sinr"] < 1.5 and _sinr_with(lab, method="pca", rank=12) < 0


EXPERIMENTS = (
    Experiment(
        title="A loud neighbor",
        question="Among four equal users the matched filter has an SINR of 9 dB. Now one of them comes close to the "
        "mast, and is 20 dB louder. What is left?",
        answer="−10 dB: the neighbor's leak is ten times the signal. The matched filter ignores other users, while "
        "adaptive MMSE keeps more than 13 dB.",
        choices=("Still 9 dB", "About 3 dB", "About −10 dB"),
        correct=2,
        settings={"method": "matched", "users": 4, "others": 0},
        steps=200,
        check=_only_the_matched_filter_sinks,
        fails=True,
    ),
    Experiment(
        title="No training bits",
        question="This receiver sees no bits. It makes its output as quiet as it can, while it holds wᵀs at 1. "
        "Where does it end up?",
        answer="At the MMSE filter, though more slowly. With the user's own share held fixed, all that can be "
        "made quieter is interference and noise.",
        choices=("At silence", "At the matched filter", "At the MMSE filter"),
        correct=2,
        settings={"method": "moe"},
        steps=8_000,
        speed=150,
        check=_it_reaches_the_optimum,
    ),
    Experiment(
        title="A wrong signature",
        question="With little noise, minimum output energy passes 16 dB. Now the code that it assumes is 15° off. "
        "What does that cost?",
        answer="Everything. It protects only the code that it assumes, so it takes its own user for interference, "
        "and cancels it.",
        choices=("A fraction of a dB", "About 3 dB", "Everything"),
        correct=2,
        settings={"method": "moe", "mismatch": 15, "snr": 25},
        steps=3_000,
        speed=90,
        check=_it_cancels_its_own_user,
        fails=True,
    ),
    Experiment(
        title="How small a rank?",
        question="There are 16 users. Which does better: 5 stages of the multistage Wiener filter, or the 12 "
        "strongest eigenvectors?",
        answer="The 5 stages, which come within 1.5 dB of the optimum. PCA spends its rank on whoever is loudest, "
        "while each stage is chosen for this user.",
        choices=("5 stages", "12 eigenvectors", "They tie"),
        correct=0,
        settings={"method": "multistage", "rank": 5, "users": 16, "neighbor": 10},
        steps=4_000,
        speed=100,
        check=_a_few_stages_beat_many_eigenvectors,
    ),
)
