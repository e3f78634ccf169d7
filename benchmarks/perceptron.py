"""The perceptron against scikit-learn's: the same samples in the same order, to the same weights."""

import numpy as np
from sklearn import linear_model

from benchmarks.timing import race
from chalknet.learners.perceptron import Perceptron, PerceptronParams


def compare(count: int, width: int, passes: int) -> None:
    random = np.random.default_rng(0)
    x = random.standard_normal((count, width))
    d = np.sign(x @ random.standard_normal(width) + 0.3 * np.sqrt(width) * random.standard_normal(count))
    peer = linear_model.Perceptron(shuffle=False, max_iter=passes, tol=None)

    def ours() -> Perceptron:
        learner = Perceptron(PerceptronParams(), x, d)
        learner.advance(count * passes)
        return learner

    race(f"{count:,} points in {width}-D, {passes:,} passes", ours, lambda: peer.fit(x, d), 2)
    np.testing.assert_allclose(ours().state.weights, peer.coef_, atol=1e-8)


def main() -> None:
    for count, width, passes in ((200, 2, 5_000), (100_000, 2, 20), (10_000, 50, 50), (2_000, 256, 50)):
        compare(count, width, passes)
