import numpy as np
import pytest
from scipy import interpolate
from sklearn import linear_model

from chalknet.data.dataset import Dataset
from chalknet.labs.edits import MovePoint, SetValues
from chalknet.labs.radial.bases import BasesLab
from chalknet.learners.bases import FAMILIES, Basis, BasisFit, BasisFitParams

ACROSS = np.linspace(-1, 3, 50)


def sketch(seed, count=80):
    random = np.random.default_rng(seed)
    x = np.sort(np.append(random.uniform(-1, 3, count - 2), [-1, 3]))
    return x, np.sin(2 * x) + 0.2 * random.standard_normal(count) + 5


def fitted(x, d, **values):
    learner = BasisFit(BasisFitParams(**values), np.array(x, float)[:, None], d)
    learner.advance(100)
    return learner


@pytest.mark.parametrize("count", [4, 7, 16])
def test_splines_and_polynomials_equal_scipy_and_numpy(count):
    for seed in range(4):
        x, d = sketch(seed)
        learner = fitted(x, d, count=count)
        spline = interpolate.make_lsq_spline(x, d, np.r_[[-1] * 3, np.linspace(-1, 3, count - 2), [3] * 3])
        np.testing.assert_allclose(learner.weights("spline"), spline.c, atol=1e-8)
        np.testing.assert_allclose(learner.predict(ACROSS[:, None], "spline"), spline(ACROSS), atol=1e-8)
        polynomial = np.polynomial.Chebyshev.fit(x, d, count - 1)
        np.testing.assert_allclose(learner.predict(ACROSS[:, None], "polynomial"), polynomial(ACROSS), atol=1e-8)


def test_wavelets_give_the_mean_of_each_piece():
    x, d = sketch(0)
    pieces = np.minimum((x + 1) // 0.5, 7)
    means = [d[pieces == piece].mean() for piece in pieces]
    np.testing.assert_allclose(fitted(x, d, count=8).predict(x[:, None], "wavelet"), means, atol=1e-8)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("decay", [1e-12, 0.5])
def test_the_fit_equals_ridge_regression(family, decay):
    x, d = sketch(1)
    h = Basis(family, 9, -1, 3)(x)
    expected = linear_model.Ridge(decay, solver="svd").fit(h, d).predict(h)
    np.testing.assert_allclose(fitted(x, d, count=9, decay=decay).predict(x[:, None], family), expected, atol=1e-8)


@pytest.mark.parametrize("family", FAMILIES)
def test_two_targets_at_one_input_are_averaged(family):
    learner = fitted([0, 0, 1], [0.9, 1.1, 2], family=family)
    np.testing.assert_allclose(learner.predict([[0], [1]]), [1, 2], atol=1e-8)


def test_a_drag_changes_the_fit_just_as_the_hat_matrix_predicts():
    lab = BasesLab.start()
    lab.learner.advance(100)
    x, d, across = lab.data.x[9, 0], lab.data.d[9], np.linspace(-1.8, 1.8, 30)[:, None]
    for lift in (0.2, 0.5, 0.8):
        lab = lab.after(MovePoint(id=9, xy=(x, d + lift)))
    learner = lab.after(SetValues(values={"family": "spline"})).learner
    assert learner.state.moved == 9
    for family in FAMILIES:
        change = learner.predict(across, family) - learner.predict(across, family, before=True)
        np.testing.assert_allclose(change, 0.8 * learner.influence(across, 9, family), atol=1e-8)


def test_it_answers_in_the_files_units():
    x = np.linspace(1_000, 9_000, 30)
    lab = BasesLab.start(Dataset.of(x[:, None], 1e-10 * x**2))
    lab.learner.advance(lab.steps)
    assert lab.predict([[2_500]]) == pytest.approx([6.25e-4])
    report = lab.report()
    assert report["offset"] + Basis("polynomial", 12, *report["span"])([2_500]) @ report["weights"] == pytest.approx(
        6.25e-4
    )
