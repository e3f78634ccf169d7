"""Speech, image coding, the matched filter and the cocktail party: medians of five seeds, at the default settings.

The spoken digits and the ECG are read from the folder that CHALKNET_DATA names, and skipped where they are absent.
"""

import os
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median

import numpy as np

from chalknet.data import downloads
from chalknet.data.dataset import Dataset
from chalknet.labs.catalog import find_lab
from chalknet.labs.lab import AnyLab

SEEDS = range(5)
PLAY_SECONDS = 15
Metrics = Mapping[str, float]


def played(lab: AnyLab, seconds: float) -> AnyLab:
    """Advanced as far as Play takes it in that time, at the lab's own speed."""
    owed = 0.0
    for _ in range(round(30 * seconds)):
        owed += lab.speed * lab.pace() / 30
        lab.learner.advance(int(owed))
        owed %= 1
    return lab


def show(name: str, values: list[float], unit: str, beside: str = "") -> None:
    print(f"{name:<50}{median(values):8.2f} {unit:<5}({min(values):.2f} to {max(values):.2f})  {beside}", flush=True)


def after_playing(lab_id: str, data: Dataset | None = None) -> Callable[[Callable[[Metrics], float]], list[float]]:
    runs = [played(find_lab(lab_id).start(data, seed=seed), PLAY_SECONDS).measure() for seed in SEEDS]
    return lambda figure: [figure(metrics) for metrics in runs]


def speech(dataset: str, beside: str) -> None:
    right, seconds = [], []
    for seed in SEEDS:
        began = time.process_time()
        lab = find_lab("speech").start(seed=seed, dataset=dataset)
        lab.learner.advance(lab.steps)
        seconds.append(time.process_time() - began)
        right.append(100 * (1 - lab.measure()["test_error"]))
    show(f"speech, {dataset}: test words right", right, "%", beside)
    show(f"speech, {dataset}: training", seconds, "s", "target 20 s; the first seed also computes the cepstra")


def main() -> None:
    folder = Path(os.environ.setdefault("CHALKNET_DATA", str(Path(__file__).parents[2] / "shared/data/external")))
    print(f"After {PLAY_SECONDS} s of Play:")
    each = after_playing("image-coding")
    show("image-coding: PSNR", each(lambda m: m["psnr"]), "dB")
    show("image-coding: bits a pixel", each(lambda m: m["bits_per_pixel"]), "")
    show("image-coding: short of the SVD", each(lambda m: m["svd_psnr"] - m["psnr"]), "dB", "target 1 dB")
    each = after_playing("matched-filter")
    show(
        "matched-filter: λ₁ ÷ (‖s‖² + σ²)", each(lambda m: m["eigenvalue"] / m["predicted_eigenvalue"]), "", "theory 1"
    )
    show("matched-filter: E[y²] ÷ (‖s‖² + σ²)", each(lambda m: m["output_power"] / m["predicted_eigenvalue"]), "")
    show("cocktail: separation", after_playing("cocktail")(lambda m: m["separation"]), "dB", "target 20 dB")
    if (ecg := folder / "foetal_ecg.csv").exists():
        each = after_playing("cocktail", Dataset.of(np.loadtxt(ecg, delimiter=",", skiprows=1)))
        show("cocktail: fastest beat in the fetal ECG", each(lambda m: m["fastest_beat"]), "/min", "the mother's is 84")
    else:
        print(f"Skipped the fetal ECG: {ecg} is absent.")
    print("Trained to the end:")
    speech("synthetic", "")
    if downloads.is_present("fsdd"):
        downloads.fsdd()
        speech("fsdd", "target 98%; published 98–99% on the TI 20-word corpus")
    else:
        print("Skipped the spoken digits. To get them: chalknet data get fsdd")
