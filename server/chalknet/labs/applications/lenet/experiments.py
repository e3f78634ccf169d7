"""What to try. Each runs on the bundled digits, where the 1989 recipe misreads about 5% of the test set."""

from typing import Any

from chalknet.labs.presets import Experiment


def _ends_with(lab: Any, test_error: tuple[float, float], *, parameters: int, train_error: float = 0.02) -> bool:
    metrics = lab.measure()
    in_range = test_error[0] <= metrics["test_error"] <= test_error[1] and metrics["train_error"] <= train_error
    return bool(in_range and metrics["parameters"] == parameters)


EXPERIMENTS = (
    Experiment(
        title="A dense net",
        question="LeNet misreads about 5% of the test digits. How will a dense net of its size do?",
        choices=("Better on both sets", "Well in training, worse in test", "Badly on both sets"),
        correct=1,
        answer="It learns 99% of its training digits, but misreads about 7% of the test digits. "
        "Nothing tells it that a stroke is the same stroke one pixel over.",
        settings={"network": "dense"},
        steps=92_000,
        check=lambda lab: _ends_with(lab, (0.06, 0.085), parameters=10_690, train_error=0.015),
        fails=True,
    ),
    Experiment(
        title="Untied weights",
        question="Every connection gets its own weight: 64,660 in place of 9,760. Does that beat 5% test error?",
        choices=("Yes, by far", "No, it is no better", "The net cannot learn"),
        correct=1,
        answer="It is no better, with almost seven times the parameters. Each unit must find its stroke alone, "
        "so the 64 kernels of a map all differ.",
        settings={"network": "untied"},
        steps=92_000,
        check=lambda lab: _ends_with(lab, (0.045, 0.07), parameters=64_660),
    ),
    Experiment(
        title="Fabricated digits",
        question="The best recipe bends every digit before showing it. What happens to the 5% test error?",
        choices=("It rises: these are not real digits", "It stays", "It falls to about 3%"),
        correct=2,
        answer="It falls to about 3%, with no new real digit and no new parameter. A bent 3 is still a 3, "
        "which the data alone did not say. Switch fabrication off, and the gain is gone.",
        settings={"recipe": "best", "passes": 30},
        steps=120_000,
        check=lambda lab: _ends_with(lab, (0.015, 0.037), parameters=9_760),
    ),
    Experiment(
        title="Brain damage",
        question="After training, the less salient half of the parameters is cut. What happens to the test error?",
        choices=("It doubles", "It rises to chance", "It hardly moves"),
        correct=2,
        answer="It hardly moves. The weights that go are those whose loss the curvature says will cost least, "
        "and retraining mends the rest.",
        settings={"damage": 0.5},
        steps=132_000,
        check=lambda lab: _ends_with(lab, (0.04, 0.064), parameters=4_880),
    ),
)
