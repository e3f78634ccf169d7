import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import linear_model, svm

from chalknet.data import bundled
from chalknet.errors import InputError
from chalknet.learners.perceptron import NORMS_KEPT, Perceptron, PerceptronParams
from chalknet.learners.perceptron_bound import mistake_bound

seeds = st.integers(0, 10**6)


def separable(seed, count=60, width=3):
    random = np.random.default_rng(seed)
    x = random.standard_normal((count, width))
    sums = x @ random.standard_normal(width) + 0.2
    sums[:2], x[:2] = sums[[sums.argmin(), sums.argmax()]], x[[sums.argmin(), sums.argmax()]]
    return x[np.abs(sums) > 0.05], np.sign(sums[np.abs(sums) > 0.05])


def test_two_opposite_points_need_one_update():
    learner = Perceptron(PerceptronParams(), [[1, 1], [-1, -1]], [1, -1])
    learner.advance(100)
    state = learner.state
    assert (state.weights.tolist(), state.bias.tolist(), state.updates.tolist()) == ([[1, 1]], [1], [1])
    assert learner.status.kind == "converged"


@given(seeds, st.integers(1, 5), st.booleans())
def test_weights_equal_scikit_learns(seed, passes, bias):
    random = np.random.default_rng(seed)
    x, d = random.standard_normal((40, 4)), np.arange(40) % 2
    learner = Perceptron(PerceptronParams(step_size=0.5, bias=bias), x, d)
    learner.advance(passes * len(x))
    peer = linear_model.Perceptron(eta0=0.5, shuffle=False, max_iter=passes, tol=None, fit_intercept=bias).fit(x, d)
    np.testing.assert_allclose(learner.state.weights, peer.coef_, atol=1e-8)
    np.testing.assert_allclose(learner.state.bias, peer.intercept_, atol=1e-8)


def test_three_classes_equal_scikit_learns_one_against_the_rest():
    iris = bundled.iris()
    learner = Perceptron(PerceptronParams(), iris.x + np.pi / 100, iris.d)
    learner.advance(20 * len(iris))
    peer = linear_model.Perceptron(shuffle=False, max_iter=20, tol=None).fit(learner.x, iris.d)
    np.testing.assert_allclose(learner.state.weights, peer.coef_, atol=1e-8)
    np.testing.assert_array_equal(learner.predict(learner.x), peer.predict(learner.x))


@given(seeds, st.sampled_from(["cyclic", "shuffled", "random"]))
def test_it_separates_within_the_bound(seed, order):
    x, d = separable(seed)
    learner = Perceptron(PerceptronParams(order=order), x, d, seed)
    learner.advance(10**7)
    bound = mistake_bound(x, d, bias=True)
    k, norm = learner.state.norms[0, 1 : min(learner.state.updates[0] + 1, NORMS_KEPT // 2)].T
    assert learner.status.kind == "converged"
    assert (learner.predict(x) == d).all()
    assert learner.state.updates[0] <= bound.updates
    assert (k * bound.margin <= norm + 1e-9).all()
    assert (norm <= bound.radius * np.sqrt(k) + 1e-9).all()


def test_the_margin_equals_libsvms():
    x, d = separable(3, count=2000)
    augmented = np.column_stack([x, np.ones(len(x))])
    # Mirroring the points forces libsvm's plane through the origin.
    peer = svm.SVC(kernel="linear", C=1e8, tol=1e-9).fit(np.vstack([augmented, -augmented]), np.append(d, -d))
    assert mistake_bound(x, d, bias=True).margin == pytest.approx(1 / np.linalg.norm(peer.coef_), rel=1e-3)


def test_xor_has_no_margin():
    corners = np.array([[1.0, 1], [-1, -1], [1, -1], [-1, 1]])
    assert mistake_bound(corners, np.array([1.0, 1, -1, -1]), bias=True).margin == 0


@given(seeds)
def test_the_pocket_holds_the_best_weights_seen(seed):
    random = np.random.default_rng(seed)
    x, d = random.standard_normal((20, 2)), np.arange(20) % 2
    learner, errors = Perceptron(PerceptronParams(pocket=True), x, d), []
    for _ in range(60):
        learner.advance()
        errors.append(np.sum((x @ learner.state.weights[0] + learner.state.bias[0] > 0) != d))
    assert np.sum(learner.predict(x) != d) == min(errors)


@pytest.mark.parametrize("labels", [(0, 1), (1, 2), ("no", "yes")])
def test_any_labels_give_the_same_boundary(labels):
    x, d = separable(0)
    named = np.array(labels)[(d > 0) * 1]
    signed, learner = Perceptron(PerceptronParams(), x, d), Perceptron(PerceptronParams(), x, named)
    for each in (signed, learner):
        each.advance(10**6)
    np.testing.assert_array_equal(learner.state.weights, signed.state.weights)
    np.testing.assert_array_equal(learner.predict(x), named)


@pytest.mark.parametrize(("x", "d"), [([1, 2], [0, 1]), ([[np.nan], [1]], [0, 1]), ([[0], [1]], [0])])
def test_bad_arrays_are_refused_before_any_kernel_sees_them(x, d):
    with pytest.raises(InputError):
        Perceptron(PerceptronParams(), x, d)
