"""Batch k-means against scikit-learn's Lloyd: the same start and passes, to the same centers."""

import numpy as np
from sklearn import cluster

from benchmarks.timing import race
from chalknet.learners.kmeans import KMeans, KMeansParams


def compare(count: int, width: int, k: int, passes: int, target: float) -> None:
    x = np.random.default_rng(0).standard_normal((count, width))
    params = KMeansParams(k=k, seeding="examples")
    peer = cluster.KMeans(k, init=KMeans(params, x).state.centers, n_init=1, max_iter=passes, tol=0)

    def ours() -> KMeans:
        learner = KMeans(params, x)
        # scikit-learn ends with one more assignment.
        learner.advance(2 * passes + 1)
        return learner

    race(f"{count:,} points in {width}-D, k = {k}, {passes} passes", ours, lambda: peer.fit(x), target, rounds=3)
    np.testing.assert_allclose(ours().state.centers, peer.cluster_centers_, atol=1e-8)


def main() -> None:
    compare(100_000, 2, 20, 40, 2)
    compare(100_000, 50, 20, 20, 1)
    compare(20_000, 7, 50, 20, 1)
