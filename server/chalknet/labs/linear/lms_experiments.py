"""What to try in the LMS lab."""

from chalknet.labs.lab import AnyLab
from chalknet.labs.presets import Experiment
from chalknet.labs.rerun import rerun


def _twice_as_fast_and_twice_as_rough(lab: AnyLab) -> bool:
    rough = lab.measure()["misadjustment"] / rerun(lab, 2 * lab.step, step_size=0.025).measure()["misadjustment"]
    behind = rerun(lab, 15).measure()["excess"] / rerun(lab, 30, step_size=0.025).measure()["excess"]
    return 1.8 < rough < 2.4 and 0.8 < behind < 1.25


def _rls_is_far_ahead(lab: AnyLab) -> bool:
    excess, least = lab.measure()["excess"], lab.learner.surface.least_error
    return bool(
        0.7 < excess / (2 * least / lab.step) < 1.4 and rerun(lab, method="lms").measure()["excess"] > 10 * excess
    )


def _a_larger_step_tracks_better(lab: AnyLab) -> bool:
    return rerun(lab, step_size=0.1).measure()["misadjustment"] < lab.measure()["misadjustment"] / 2


EXPERIMENTS = (
    Experiment(
        title="Double the step",
        question="At μ = 0.025 the swarm takes about 150 samples to settle, 2.6% above the least error. And at 0.05?",
        answer="Twice as fast, and twice as far above: speed is paid for with misadjustment.",
        choices=("Faster, and just as close", "Faster, and twice as far above", "Faster, and closer"),
        correct=1,
        preset="white",
        steps=400,
        check=_twice_as_fast_and_twice_as_rough,
    ),
    Experiment(
        title="RLS in a narrow valley",
        question="With an eigenvalue spread of 200, LMS needs a thousand samples or more. Will RLS?",
        answer="No. P undoes the shape of the bowl, so M falls like 2/k whatever the spread.",
        choices=("No, far fewer", "Yes, about as many", "Even more"),
        correct=0,
        preset="far",
        settings={"method": "rls"},
        steps=150,
        speed=25,
        check=_rls_is_far_ahead,
    ),
    Experiment(
        title="A moving target",
        question="μ = 0.015 would settle within 2% of the least error. Is it still a good choice if the optimum moves?",
        answer="No: the swarm trails far behind. Raise μ to 0.1, and the smaller lag more than pays for the jitter.",
        choices=("Yes", "No, a smaller μ is better", "No, a larger μ is better"),
        correct=2,
        preset="white",
        settings={"step_size": 0.015, "wander": 1.5},
        steps=1_000,
        speed=100,
        check=_a_larger_step_tracks_better,
    ),
    Experiment(
        title="Below 2/λmax",
        question="Here R = I, so steepest descent is stable up to μ = 2. Is LMS safe at 1.2?",
        answer="No. 2/λmax bounds only the mean of w. On these points its variance has no bound from μ = 0.6.",
        choices=("Yes, 1.2 is below 2", "No, it diverges"),
        correct=1,
        preset="white",
        settings={"step_size": 1.2},
        steps=300,
        speed=20,
        fails=True,
        check=lambda lab: lab.status.kind == "diverged" and abs(lab.learner.theory.step_limit - 0.6) < 0.03,
    ),
)
