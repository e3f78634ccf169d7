"""What to try in the antenna lab."""

import numpy as np

from chalknet.labs.lab import AnyLab
from chalknet.labs.presets import Experiment
from chalknet.labs.rerun import rerun


def _shortfall(lab: AnyLab) -> float:
    metrics = lab.measure()
    return metrics["best_sinr"] - metrics["sinr"]


def _louder_jammers_get_deeper_nulls(lab: AnyLab) -> bool:
    quiet = rerun(lab, jamming=10)
    depths = [np.mean(np.asarray(each.report()["gains"])[1:]) for each in (lab, quiet)]
    return bool(abs(lab.measure()["sinr"] - quiet.measure()["sinr"]) < 0.5 and depths[0] < depths[1] - 15)


def _only_the_pilot_succeeds(lab: AnyLab) -> bool:
    return _shortfall(lab) > 10 and _shortfall(rerun(lab, 1_500, method="pilot")) < 1


def _only_the_ring_tells_them_apart(lab: AnyLab) -> bool:
    return lab.measure()["best_sinr"] < -9.9 and rerun(lab, layout="ring").measure()["sinr"] > 13


EXPERIMENTS = (
    Experiment(
        title="Louder jammers",
        question="Against three jammers at 10 dB, the array reaches an SINR of 17 dB. Now they are a hundred times "
        "louder. How much does it lose?",
        answer="Almost nothing. A louder jammer is easier to locate, and just gets a deeper null.",
        choices=("All 20 dB", "About 10 dB", "Almost nothing"),
        correct=2,
        settings={"jamming": 30, "rule": "rls"},
        steps=200,
        speed=30,
        check=_louder_jammers_get_deeper_nulls,
    ),
    Experiment(
        title="No pilot",
        question="ICA knows no symbol, no angle, and not even the array's shape. How near the optimum can it come?",
        answer="Within 1 dB, in about ten iterations. Independence alone gives each transmitter a beam, with nulls "
        "on all the others.",
        choices=("It finds no nulls", "Within 10 dB", "Within 1 dB"),
        correct=2,
        settings={"method": "ica"},
        steps=14,
        check=lambda lab: lab.status.kind == "converged" and _shortfall(lab) < 1,
    ),
    Experiment(
        title="Gaussian transmitters",
        question="Now every transmitter sends Gaussian noise. Which method still finds the beam?",
        answer="Only the pilot. Whitened Gaussians look alike however they are turned, so ICA has nothing to go by.",
        choices=("Both", "Only the pilot", "Only ICA", "Neither"),
        correct=1,
        settings={"method": "ica", "symbols": "gaussian"},
        steps=14,
        check=_only_the_pilot_succeeds,
        fails=True,
    ),
    Experiment(
        title="A jammer behind",
        question="There is one jammer, far from the wanted transmitter: behind the line, at its mirror image. Can "
        "eight elements null it?",
        answer="No. Both waves reach each element of a line with the same phase, so a null on one is a null on "
        "both. A ring of elements tells them apart.",
        choices=("Yes, easily", "Yes, slowly", "No"),
        correct=2,
        settings={"angles": (30.0, 150.0)},
        steps=600,
        check=_only_the_ring_tells_them_apart,
        fails=True,
    ),
)
