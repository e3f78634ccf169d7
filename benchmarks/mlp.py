"""Backprop against ConvNetJS (online) and scikit-learn (mini-batches): the same samples, to the same weights."""

import json
import subprocess
import warnings
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from benchmarks.timing import cpu_seconds, race, report
from chalknet.data import bundled, generators
from chalknet.learners.mlp import Mlp, MlpParams

STEP_SIZE = 0.01


def online(hidden: tuple[int, ...], steps: int) -> None:
    data = generators.rings(np.random.default_rng(0), 500, 0.05)
    params = MlpParams(hidden=hidden, step_size=STEP_SIZE, order="cyclic")
    d = 2 * data.d - 1

    def ours(count: int = steps) -> list[np.ndarray]:
        learner = Mlp(params, data.x, d)
        learner.advance(count)
        return [layer.T for layer in learner.network.layers(learner.state.weights)]

    job = {"x": data.x.tolist(), "d": d[:, None].tolist(), "layers": [layer.tolist() for layer in ours(0)]}
    job |= {"hidden": hidden, "step_size": STEP_SIZE, "steps": steps, "rounds": 4}
    driver = Path(__file__).with_name("convnet.cjs")
    peer = json.loads(subprocess.check_output(["node", driver], input=json.dumps(job), text=True))
    for layer, theirs in zip(ours(), peer["layers"], strict=True):
        np.testing.assert_allclose(layer, theirs, atol=1e-6)
    name = "-".join(map(str, (2, *hidden, 1)))
    report(f"{name} online, {steps:,} samples", min(cpu_seconds(ours) for _ in range(4)), peer["seconds"], 10)


def batches(x: np.ndarray, d: np.ndarray, hidden: tuple[int, ...], batch: int, passes: int) -> None:
    params = MlpParams(hidden=hidden, step_size=STEP_SIZE, batch_size=batch, order="cyclic")
    peer = MLPClassifier(
        hidden, "tanh", solver="sgd", alpha=0, batch_size=batch, learning_rate_init=STEP_SIZE, momentum=0,
        shuffle=False, warm_start=True, max_iter=passes, n_iter_no_change=10**9,
    ).partial_fit(x, d, classes=np.unique(d))  # fmt: skip
    start = Mlp(params, x, d, classify=True)

    def ours() -> Mlp:
        learner = Mlp(params, x, d, classify=True)
        learner.advance(passes * len(x) // batch)
        return learner

    def theirs() -> None:
        layers = start.network.layers(start.state.weights.copy())
        peer.coefs_, peer.intercepts_ = [layer[:-1] for layer in layers], [layer[-1] for layer in layers]
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            peer.fit(x, d)

    race(f"{'-'.join(map(str, start.network.sizes))}, batches of {batch}, {passes} passes", ours, theirs, 2, rounds=3)
    np.testing.assert_allclose(start.network.layers(ours().state.weights)[0][:-1], peer.coefs_[0], atol=1e-8)


def main() -> None:
    for hidden, steps in (((4, 2), 200_000), ((8, 8), 80_000), ((8,) * 6, 25_000), ((32, 32), 15_000)):
        online(hidden, steps)
    moons, digits = generators.moons(np.random.default_rng(0), 1_024, 0.1), bundled.digits()
    batches(moons.x, moons.d, (32, 32), 32, 50)
    batches(digits.x, digits.d, (40,), 10, 3)
