"""What to try in the equalizer lab."""

from chalknet.labs.lab import AnyLab
from chalknet.labs.presets import Experiment
from chalknet.labs.rerun import rerun


def _feedback_wins(lab: AnyLab) -> bool:
    feedback, linear = lab.measure(), rerun(lab, method="linear").measure()
    return 4 < linear["mse"] / feedback["mse"] < 6 and feedback["error_rate"] < 0.002 < 0.015 < linear["error_rate"]


def _errors_come_in_bursts(lab: AnyLab) -> bool:
    metrics, bursts = lab.measure(), lab.learner.state.bursts
    close = abs(metrics["error_rate"] / metrics["predicted_error_rate"] - 1) < 0.15
    return bool(close and 0.42 < bursts[1:].sum() / bursts.sum() < 0.55)


def _the_eye_opens(lab: AnyLab) -> bool:
    metrics = lab.measure()
    return metrics["error_rate"] == 0 and metrics["mse"] < 1.3 * metrics["least_mse"]


def _only_gaussian_symbols_fail(lab: AnyLab) -> bool:
    return lab.measure()["interference"] > 0.4 and rerun(lab, symbols="four").measure()["interference"] < 0.05


EXPERIMENTS = (
    Experiment(
        title="A notch in the spectrum",
        question="This channel erases the highest frequency, and the best linear equalizer leaves a squared error "
        "of 0.2. What will decision feedback leave?",
        answer="About a fifth of that. A linear filter must boost the notch, and the noise in it. Feedback subtracts "
        "echoes of clean decisions, which carry no noise.",
        choices=("More", "About the same", "About a fifth", "Nothing at all"),
        correct=2,
        settings={"method": "feedback", "rule": "rls", "channel": (0.41, 0.82, 0.41), "noise": 0.12},
        steps=600,
        speed=75,
        check=_feedback_wins,
    ),
    Experiment(
        title="One wrong decision",
        question="Feedback removes an echo of 0.9 exactly, and noise spoils 1.3% of the decisions. Just after a "
        "wrong one, how likely is another?",
        answer="About one in two. The wrong decision doubles the echo instead of removing it, so errors come in "
        "bursts, and the error rate nearly doubles, to p/(1 + p − q).",
        choices=("Still 1.3%", "About 3%", "About 50%", "Certain"),
        correct=2,
        settings={"method": "zero_forcing", "channel": (1.0, 0.9), "noise": 0.45},
        steps=30_000,
        speed=3_000,
        check=_errors_come_in_bursts,
    ),
    Experiment(
        title="No teacher",
        question="The constant modulus rule never sees a symbol. It only pushes |y| toward 1. Can it open the eye?",
        answer="Yes, and almost as wide as with a teacher. Any mix of symbols has an uneven size, so only one "
        "symbol alone satisfies it.",
        choices=("No", "Only a crack", "Almost as wide as with a teacher"),
        correct=2,
        settings={"method": "modulus"},
        steps=6_000,
        check=_the_eye_opens,
    ),
    Experiment(
        title="Gaussian symbols",
        question="In 25,000 symbols the blind kurtosis rule undoes this channel for 4 levels. And for Gaussian ones?",
        answer="It never does. Any mix of Gaussians is Gaussian, so every filter has the same kurtosis, and the "
        "taps just wander.",
        choices=("Sooner", "Later", "Never"),
        correct=2,
        settings={"method": "kurtosis", "symbols": "gaussian"},
        steps=25_000,
        check=_only_gaussian_symbols_fail,
        fails=True,
    ),
)
