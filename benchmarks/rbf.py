"""The RBF network against scikit-learn's parts in a row: the same centers and samples, to the same outputs."""

import numpy as np
from sklearn import cluster, linear_model
from sklearn.metrics.pairwise import rbf_kernel

from benchmarks.timing import race
from chalknet.arrays import Floats
from chalknet.learners.rbf import MOST_CLUSTERING_STEPS, Rbf, RbfParams


def compare(count: int, units: int, passes: int) -> None:
    """With no `passes`: k-means and least squares. With some: a lattice and LMS."""
    x = np.random.default_rng(0).uniform(-1, 1, (count, 2))
    d = np.sin(3 * x[:, 0]) * x[:, 1]
    online = {"centers": "lattice", "outputs": "lms", "step_size": 0.05, "order": "cyclic"} if passes else {}
    params = RbfParams.model_validate({"units": units, "width": 0.25, **online})
    first = Rbf(params, x, d).state.centers

    def ours() -> Floats:
        learner = Rbf(params, x, d)
        learner.advance(count * passes or 1_000)
        return learner.scores(x[:100])[:, 0]

    def peer() -> Floats:
        if passes:
            centers = first
            model = linear_model.SGDRegressor(
                penalty=None, learning_rate="constant", eta0=0.05, max_iter=passes, tol=None, shuffle=False
            )
        else:
            # It pays for choosing seeds as we do, then starts from ours so that the results can be compared.
            cluster.kmeans_plusplus(x[:2_000], units, random_state=0)
            clusters = cluster.KMeans(units, init=first, n_init=1, max_iter=MOST_CLUSTERING_STEPS // 2, tol=0)
            centers, model = clusters.fit(x).cluster_centers_, linear_model.LinearRegression()
        phi = rbf_kernel(x, centers, gamma=8)
        return model.fit(phi, d).predict(phi[:100])

    race(f"{count:,} points, {units} units, {f'{passes} LMS passes' if passes else 'k-means, solved'}", ours, peer, 2)
    np.testing.assert_allclose(ours(), peer(), atol=1e-8)


def main() -> None:
    for count, units, passes in ((300, 20, 0), (20_000, 50, 0), (300, 25, 500), (20_000, 49, 20)):
        compare(count, units, passes)
