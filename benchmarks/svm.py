"""SMO against libsvm (scikit-learn's SVC and SVR): the same problem and tolerance, to the same dual objective.

It takes about a minute, most of it libsvm's at 10,000 points.
"""

import itertools
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np
import psutil

from benchmarks.timing import report
from chalknet.arrays import Floats
from chalknet.learners.similarity import Similarity
from chalknet.learners.similarity_rows import weighted_sums
from chalknet.learners.svm import Machine, RegressionParams, SupportVectorClassifier, SupportVectorRegressor

TOLERANCE = 1e-3


def problem(count: int, width: int, kernel: Similarity, regression: bool) -> tuple[RegressionParams, Floats, Floats]:
    """Noisy targets on inputs whose length is about 1.4 in any dimension."""
    random = np.random.default_rng(0)
    x = random.standard_normal((count, width)) * np.sqrt(2 / width)
    direction = random.standard_normal(width)
    along = x @ direction * np.sqrt(width / 2) / np.linalg.norm(direction)
    d = along + 0.5 * np.sin(3 * along) + 0.3 * random.standard_normal(count)
    params = RegressionParams(kernel=kernel, tolerance=TOLERANCE, epsilon=0.1 if regression else 0.0)
    return params, x, d if regression else np.sign(d)


def machine(params: RegressionParams, x: Floats, d: Floats) -> Machine[Any]:
    return SupportVectorRegressor(params, x, d) if params.epsilon else SupportVectorClassifier(params, x, d)


def compare(count: int, width: int, kernel: Similarity, regression: bool) -> None:
    # Imported here to keep it out of the process whose memory is measured.
    from sklearn import svm

    params, x, d = problem(count, width, kernel, regression)
    options = {"kernel": "rbf" if kernel == "gaussian" else kernel, "gamma": 0.5, "C": params.C, "tol": TOLERANCE}
    peer = svm.SVR(epsilon=params.epsilon, **options) if regression else svm.SVC(**options)
    ours, theirs = [], []
    for _ in range(2 + 4_000 // count):
        began = time.process_time()
        learner = machine(params, x, d)
        learner.advance(10**9)
        halfway = time.process_time()
        peer.fit(x, d)
        ours.append(halfway - began)
        theirs.append(time.process_time() - halfway)
    report(f"{'SVR' if regression else 'SVC'}, {kernel}, {count:,} points in {width}-D", min(ours), min(theirs), 2)
    beta, support = peer.dual_coef_[0], peer.support_
    errors = d[support] - 0.5 * weighted_sums(params, x[support], x[support], beta)
    np.testing.assert_allclose(
        learner.solver.state.dual, beta @ errors - params.epsilon * np.abs(beta).sum(), rtol=1e-5
    )


def largest_run() -> str:
    learner, process, most, longest = machine(*problem(20_000, 50, "gaussian", False)), psutil.Process(), 0, 0.0
    machine(*problem(2_000, 50, "gaussian", False)).advance(10**9)
    while learner.status.kind == "running":
        began = time.process_time()
        learner.advance(1)
        longest = max(longest, time.process_time() - began)
        most = max(most, process.memory_info().rss)
    return f"20,000 points in 50-D: {most / 1e6:.0f} MB in all (target 500), longest step {1e3 * longest:.0f} ms"


def main() -> None:
    kernels: tuple[Similarity, ...] = ("linear", "gaussian")
    for regression, kernel, width, count in itertools.product((False, True), kernels, (2, 50), (200, 2_000, 10_000)):
        compare(count, width, kernel, regression)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        print(fresh.submit(largest_run).result())
