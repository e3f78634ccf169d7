"""LeNet on the USPS digits, beside the figures of LeCun and others (1989): the median of five seeds.

It takes about four minutes, and needs `chalknet data get usps` or CHALKNET_DATA.
"""

from functools import partial
from statistics import median
from typing import Any

from benchmarks.timing import cpu_seconds
from chalknet.data import downloads
from chalknet.labs.applications.lenet.lab import LenetLab
from chalknet.labs.edits import SetValues

SEEDS = range(5)


def finished(lab: LenetLab) -> dict[str, float]:
    seconds = cpu_seconds(partial(lab.learner.advance, lab.steps))
    assert lab.status.kind == "converged", lab.status.message
    return {**lab.measure(), "seconds": seconds}


def trained(**values: Any) -> tuple[list[LenetLab], list[dict[str, float]]]:
    labs = [LenetLab.start(seed=seed, dataset="usps", **values) for seed in SEEDS]
    return labs, [finished(lab) for lab in labs]


def show(name: str, values: list[float], beside: str = "", most: float | None = None, unit: str = "%") -> None:
    scaled = [value * (1 if unit == "s" else 100) for value in values]
    if most is not None:
        beside += f" target {most:g}{'  SHORT' if round(median(scaled), 9) > most else ''}"
    spread = f"({min(scaled):.2f} to {max(scaled):.2f})"
    print(f"{name:<48}{median(scaled):6.2f} {unit:<7}{spread:<18}{beside.strip()}", flush=True)


def main() -> None:
    if not downloads.is_present("usps"):
        print("Skipped: the USPS digits are not here. To get them: chalknet data get usps")
        return
    for name, values, published in (
        ("1989", {}, ("0.14%", "5.0%", "12%")),
        ("1989, dense net", {"network": "dense"}, ("1.6%", "8.1%", "")),
        ("1989, untied", {"network": "untied"}, ("", "", "")),
        ("best", {"recipe": "best"}, ("0.14%", "5.0%", "12%")),
    ):
        LenetLab.start(seed=0, **values).learner.advance(1)
        labs, runs = trained(**values)
        for key, label, figure in zip(
            ("train_error", "test_error", "rejection"),
            ("training error", "test error", "refused for 1% error"),
            published,
            strict=True,
        ):
            most = 3.3 if (name, key) == ("best", "test_error") else None
            show(f"{name}: {label}", [run[key] for run in runs], figure and f"published {figure}", most)
        show(f"{name}: time", [run["seconds"] for run in runs], most=30 if name == "best" else None, unit="s")
        if "network" not in values:
            damaged = [finished(lab.after(SetValues(values={"damage": 0.5}))) for lab in labs]
            assert all(run["parameters"] == 4_880 for run in damaged)
            costs = [after["test_error"] - before["test_error"] for before, after in zip(runs, damaged, strict=True)]
            show(f"{name}: test error added by cutting half", costs, most=0.3, unit="points")
