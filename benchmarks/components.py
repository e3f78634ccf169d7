"""FastICA, PCA and kernel PCA against scikit-learn's: from the raw table to the same answer."""

import warnings

import numpy as np
from sklearn import decomposition
from sklearn.exceptions import ConvergenceWarning

from benchmarks.timing import race
from chalknet.arrays import Floats
from chalknet.learners.contrast import Criterion
from chalknet.learners.ica import ICA, ICAParams
from chalknet.learners.kernel_pca import KernelPCA, KernelPCAParams
from chalknet.learners.pca import PCA, PCAParams


def mixtures(count: int, width: int) -> Floats:
    random = np.random.default_rng(0)
    flat, peaked = random.uniform(-1, 1, (count, width)), random.laplace(size=(count, width))
    return np.where(np.arange(width) % 2, flat, peaked) @ random.standard_normal((width, width))


def assert_same_up_to_sign(ours: Floats, theirs: Floats) -> None:
    np.testing.assert_allclose(ours * np.sign((ours * theirs).sum(axis=0)), theirs, atol=1e-3)


def fastica(count: int, width: int, criterion: Criterion) -> None:
    """Both whiten, and take the same iterations from the same start. The peer uses its faster whitening."""
    x, params = mixtures(count, width), ICAParams(criterion=criterion)

    def ours() -> ICA:
        learner = ICA(params, x)
        learner.advance(200)
        return learner

    done = ours()
    fun = "cube" if criterion == "kurtosis" else "logcosh"
    peer = decomposition.FastICA(fun=fun, max_iter=1, tol=0, whiten_solver="eigh", random_state=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        start = done.start().rotation @ done.whitening @ np.linalg.inv(peer.fit(x).whitening_ * np.sqrt(count))
        peer.set_params(w_init=start, max_iter=done.state.turns)
        race(f"FastICA, {criterion}, {count:,} points in {width}-D", ours, lambda: peer.fit(x), 2, rounds=4)
        assert_same_up_to_sign(done.transform(x), peer.transform(x))
        # Ours iterates in single precision, which the peer does only on a table that is rounded first.
        singles = x.astype(np.float32)
        race("    with the peer's table in single precision", ours, lambda: peer.fit(singles), 2, rounds=4)


def batch_pca(count: int, width: int) -> None:
    x, peer = mixtures(count, width), decomposition.PCA(2, svd_solver="covariance_eigh")

    def ours() -> PCA:
        learner = PCA(PCAParams(method="svd"), x)
        learner.advance()
        return learner

    race(f"Batch PCA, {count:,} points in {width}-D", ours, lambda: peer.fit(x), 2)
    assert_same_up_to_sign(ours().transform(x), peer.transform(x))


def kernel_pca(count: int, width: int) -> None:
    x = mixtures(count, width)
    sigma = float(np.sqrt(x.var(axis=0).sum()))
    peer = decomposition.KernelPCA(4, kernel="rbf", gamma=0.5 / sigma**2, tol=1e-10)

    def ours() -> KernelPCA:
        learner = KernelPCA(KernelPCAParams(sigma=sigma), x)
        learner.advance(1_000)
        return learner

    race(f"Kernel PCA, {count:,} points in {width}-D", ours, lambda: peer.fit(x), 2, rounds=3)
    assert_same_up_to_sign(ours().scores, peer.transform(x))


def main() -> None:
    for count, width in ((1_000, 2), (100_000, 2), (20_000, 8), (20_000, 32)):
        fastica(count, width, "information")
        fastica(count, width, "kurtosis")
    for count, width in ((1_000, 2), (100_000, 2), (20_000, 64)):
        batch_pca(count, width)
    for count, width in ((200, 2), (1_500, 2), (1_500, 20)):
        kernel_pca(count, width)
