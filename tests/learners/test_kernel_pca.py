import numpy as np
import pytest
from sklearn import decomposition

from chalknet.labs.edits import AddPoints, MovePoint, SetValues
from chalknet.labs.unsupervised.kernel_pca import KernelPCALab
from chalknet.learners.kernel_pca import KernelPCA, KernelPCAParams


def trained(x, seed=0, **values):
    learner = KernelPCA(KernelPCAParams(**values), x, seed=seed)
    learner.advance(1_000)
    assert learner.status.kind == "converged"
    return learner


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"kernel": "linear"}, {"kernel": "linear"}),
        ({"kernel": "polynomial", "degree": 3}, {"kernel": "poly", "degree": 3, "gamma": 1, "coef0": 1}),
        ({"sigma": 2}, {"kernel": "rbf", "gamma": 1 / 8}),
        ({"sigma": 0.5}, {"kernel": "rbf", "gamma": 2}),
    ],
)
def test_it_equals_scikit_learn_up_to_sign(ours, theirs):
    for seed, count in enumerate((6, 15, 90, 300)):
        x, fresh = np.split(np.random.default_rng(seed).standard_normal((count + 20, 4)) + 1, [count])
        learner, peer = trained(x, seed, **ours), decomposition.KernelPCA(4, eigen_solver="dense", **theirs).fit(x)
        signs, size = np.sign((learner.scores * peer.transform(x)).sum(axis=0)), np.abs(learner.scores).max()
        np.testing.assert_allclose(learner.eigenvalues, peer.eigenvalues_, rtol=1e-8)
        np.testing.assert_allclose(learner.transform(fresh) * signs, peer.transform(fresh), atol=1e-7 * size)
        np.testing.assert_allclose(learner.transform(x), learner.scores, atol=1e-8 * size)


def test_components_beyond_the_feature_space_are_zero():
    learner = trained(np.random.default_rng(0).standard_normal((50, 2)), kernel="polynomial", components=8)
    assert np.count_nonzero(learner.variances) == 5
    assert learner.variances.sum() == pytest.approx(learner.total_variance)
    assert not learner.transform([[1, 2]])[0, 5:].any()


@pytest.mark.parametrize("count", [3, 7, 12, 31, 64])
@pytest.mark.parametrize("sigma", [1e-3, 0.3, 30])
def test_repeated_eigenvalues_are_all_found(count, sigma):
    angles = 2 * np.pi * np.arange(count) / count
    x = np.column_stack([np.cos(angles), np.sin(angles)])
    # Around a circle K is circulant, so its eigenvalues are a Fourier transform, and centering zeroes the first.
    spectrum = np.fft.fft(np.exp((np.cos(angles) - 1) / sigma**2)).real * (angles > 0)
    np.testing.assert_allclose(trained(x, sigma=sigma).eigenvalues, np.sort(spectrum)[::-1][:4], atol=1e-8)


def test_identical_points_wait():
    assert KernelPCA(KernelPCAParams(), np.full((5, 2), 0.3)).status.kind == "waiting"


@pytest.mark.parametrize(
    "edit", [AddPoints(xy=[(0.2, 0.1)]), MovePoint(id=0, xy=(1, 1)), SetValues(values={"components": 6})]
)
def test_an_edit_keeps_the_signs_and_reaches_the_same_answer_as_a_fresh_start(edit):
    lab = KernelPCALab.start()
    lab.learner.advance(100)
    edited = lab.after(edit)
    edited.learner.advance(100)
    assert (edited.learner.transform(lab.learner.x)[:, :4] * lab.learner.scores).sum(axis=0).min() > 0
    fresh = trained(edited.learner.x, sigma=lab.settings.sigma, components=edited.settings.components)
    np.testing.assert_allclose(edited.learner.eigenvalues, fresh.eigenvalues, rtol=1e-8)
