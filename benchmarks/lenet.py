"""Plain online training against ConvNetJS, on the same digits and layers. `results_lenet` has the error rates.

ConvNetJS cannot build the very same net, so the weights are not compared: it has a bias a map, pads with 0, and
has each second-layer map read all 12. The kernels here multiply through all 12 as well, four of them by zero.
"""

import json
import subprocess
from pathlib import Path

import numpy as np

from benchmarks.timing import cpu_seconds, report
from chalknet.labs.applications.lenet.digits import digit_set
from chalknet.learners.lenet.reader import RECIPES, Reader, ReaderParams
from chalknet.learners.lenet.shared_backprop import TARGET

SAMPLES, OUR_PASSES = 1_000, 20


def main() -> None:
    digits = digit_set("mnist")
    x, d = digits.x[:SAMPLES], digits.d[:SAMPLES]
    targets = TARGET * (2 * np.eye(10)[d] - 1)
    job = {"x": x.tolist(), "d": targets.tolist(), "step_size": RECIPES["plain"].step_size, "rounds": 4}
    driver = Path(__file__).with_suffix(".cjs")
    peer = json.loads(subprocess.check_output(["node", driver], input=json.dumps(job), text=True))
    assert peer["units"] == [768, 192, 30]

    def ours() -> None:
        Reader(ReaderParams(recipe="plain", passes=OUR_PASSES, order="cyclic"), x, d).advance(SAMPLES * OUR_PASSES)

    seconds = min(cpu_seconds(ours) for _ in range(5)) / OUR_PASSES
    report(f"256-768-192-30-10 online, {SAMPLES:,} samples", seconds, peer["seconds"], 40)
