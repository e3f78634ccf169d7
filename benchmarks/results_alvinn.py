"""What fabricated views do for ALVINN, as the median of five seeds.

python -m benchmarks results_alvinn
"""

import numpy as np

from benchmarks.timing import cpu_seconds
from chalknet.learners.alvinn.driver import GUST_EVERY, Driver, DriverParams
from chalknet.learners.alvinn.road import STRIDE

ROADS, GUSTS = 20, 6


def trial(params: DriverParams, seed: int) -> list[float]:
    driver = Driver(params, seed)
    seconds = cpu_seconds(lambda: driver.advance(params.lesson))
    return [seconds, *(driver.departures_on(ROADS, GUSTS * GUST_EVERY, gusts=gusts) for gusts in (False, True))]


def main() -> None:
    Driver(DriverParams()).advance(1)
    print(f"Departures from {ROADS} unseen simulated roads of {GUSTS * GUST_EVERY * STRIDE:g} m.")
    print(
        f"{'Median (range) of 5 seeds':<34}{'CPU seconds to train':>22}{'no gusts':>18}{f'{ROADS * GUSTS} gusts':>18}"
    )
    for name, params in (
        ("fabricated views, 150 images", DriverParams()),
        ("real images only, 150", DriverParams(fabricate=False)),
        ("real images only, 2,250", DriverParams(fabricate=False, lesson=2_250)),
    ):
        seconds, *counts = np.transpose([trial(params, seed) for seed in range(1, 6)])
        columns = "".join(f"{f'{np.median(each):g} ({each.min():g} to {each.max():g})':>18}" for each in counts)
        print(f"{name:<34}{np.median(seconds):>22.2f}{columns}", flush=True)
    print("Target: fabricated views at least halve the departures, within 15 s.")
