import numpy as np
import pytest
from sklearn import svm

from chalknet.errors import InputError
from chalknet.learners import dual, similarity_rows
from chalknet.learners.dual import DualParams
from chalknet.learners.similarity import SimilarityParams, gram
from chalknet.learners.svm import RegressionParams, SupportVectorClassifier, SupportVectorRegressor

KERNELS = {
    "linear": {"kernel": "linear"},
    "polynomial": {"kernel": "poly", "degree": 2, "gamma": 1, "coef0": 1},
    "gaussian": {"kernel": "rbf", "gamma": 0.5},
}
SOLVERS = ["smo", "chunking", "osuna"]


def problem(count=60, width=2, seed=0):
    random = np.random.default_rng(seed)
    x = random.standard_normal((count, width))
    return x, np.sin(2 * x[:, 0]) + x[:, 1] + 0.4 * random.standard_normal(count)


def solved(learner):
    learner.advance(10**6)
    assert learner.status.kind == "converged"
    return learner


def true_dual(solver):
    beta = solver.state.beta
    quadratic = beta @ gram(solver.params, solver.x, solver.x) @ beta
    return beta @ solver.d - solver.epsilon * np.abs(beta).sum() - quadratic / 2


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("width", [1, 4, 7])
def test_compiled_rows_equal_the_gram_matrix(kernel, width):
    random = np.random.default_rng(0)
    x, sources, weights = 2 * random.standard_normal((600, width)), random.standard_normal((1, width)), np.ones(1)
    for degree in range(1, 9):
        params = SimilarityParams(kernel=kernel, degree=degree)
        sums = similarity_rows.weighted_sums(params, x, sources, weights)
        np.testing.assert_allclose(sums, gram(params, x, sources)[:, 0], rtol=1e-12, atol=1e-14)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("solver", SOLVERS)
def test_classification_matches_libsvm(kernel, solver):
    x, d = problem()
    learner = solved(SupportVectorClassifier(DualParams(kernel=kernel, solver=solver, C=2, tolerance=1e-7), x, d > 0))
    peer = svm.SVC(C=2, tol=1e-8, **KERNELS[kernel]).fit(x, d > 0)
    np.testing.assert_allclose(learner.scores(x)[:, 0], peer.decision_function(x), atol=1e-4)
    np.testing.assert_allclose(learner.betas[0, peer.support_], peer.dual_coef_[0], atol=1e-3)
    assert learner.solver.duality_gap(*learner.solver.survey(len(x))) < 1e-5


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("epsilon", [0, 0.2])
def test_regression_matches_libsvm(kernel, solver, epsilon):
    x, d = problem(30)
    params = RegressionParams(kernel=kernel, solver=solver, epsilon=epsilon, tolerance=1e-7)
    peer = svm.SVR(epsilon=epsilon, tol=1e-8, **KERNELS[kernel]).fit(x, d)
    np.testing.assert_allclose(solved(SupportVectorRegressor(params, x, d)).predict(x), peer.predict(x), atol=1e-4)


@pytest.mark.parametrize("seed", range(12))
def test_the_dual_never_falls_and_stays_feasible(seed):
    x, d = problem(25, seed=seed)
    choices = {"kernel": list(KERNELS)[seed // 4], "solver": SOLVERS[seed % 3], "C": 10.0 ** (seed % 4 - 2)}
    params = RegressionParams(**choices, partner="violation" if seed % 5 else "gain")
    learner = SupportVectorRegressor(params, x, d) if seed % 2 else SupportVectorClassifier(params, x, d > 0)
    solver, last = learner.solver, 0.0
    while learner.state.step < 150 and learner.advance(1):
        beta = solver.state.beta
        assert solver.state.dual >= last
        assert solver.state.dual == pytest.approx(true_dual(solver), abs=1e-9)
        assert abs(beta.sum()) < 1e-10 and (solver.lower <= beta).all() and (beta <= solver.upper).all()
        assert solver.params.solver != "osuna" or solver.state.working.sum() <= params.working_size
        last = solver.state.dual


@pytest.mark.parametrize("kernel", ["linear", "gaussian"])
def test_shrinking_short_steps_and_a_starved_cache_change_nothing(kernel, monkeypatch):
    x, d = problem(1_200, 5)
    monkeypatch.setattr(dual, "STEP_BUDGET", 500_000)
    params = DualParams(kernel=kernel, sigma=2, C=3)
    whole = solved(SupportVectorClassifier(params, x, d > 0))
    monkeypatch.setattr(similarity_rows, "MOST_CACHED", 0)
    split, shrank = SupportVectorClassifier(params, x, d > 0), False
    while split.advance(997):
        state, split = split.state, SupportVectorClassifier(params, x, d > 0)
        split.load(state)
        shrank |= not split.solver.state.working.all()
        rows, errors = split.solver.survey(50)
        np.testing.assert_allclose(errors, (split.signs - split.scores(x))[rows, 0] + split.solver.bias, atol=1e-9)
    assert shrank
    assert split.state.model_dump_json() == whole.state.model_dump_json()
    unshrunk = solved(SupportVectorClassifier(params.model_copy(update={"shrinking": False}), x, d > 0))
    assert whole.solver.state.dual == pytest.approx(unshrunk.solver.state.dual, rel=1e-8)


def test_the_same_point_in_both_classes_ends_with_both_multipliers_at_c():
    for kernel in KERNELS:
        learner = solved(SupportVectorClassifier(DualParams(kernel=kernel, C=7), [[1, 2], [1, 2]], [0, 1]))
        assert learner.alphas.tolist() == [[7, 7]] and learner.solver.bias == 0


def test_the_bias_with_no_free_support_vector_matches_libsvm():
    x, d = [[0.0], [1], [4], [7]], [0, 0, 1, 1]
    learner = solved(SupportVectorClassifier(DualParams(kernel="linear", C=0.001), x, d))
    assert learner.solver.bias == pytest.approx(svm.SVC(kernel="linear", C=0.001).fit(x, d).intercept_[0])


def test_three_classes_get_a_machine_each_and_keep_their_labels():
    x, d = problem()
    labels = np.array(["low", "middle", "top"])[np.digitize(d, [-0.5, 0.5])]
    learner = solved(SupportVectorClassifier(DualParams(), x, labels))
    peers = [svm.SVC(gamma=0.5, tol=1e-8).fit(x, labels == label).decision_function(x) for label in learner.classes]
    np.testing.assert_allclose(learner.scores(x), np.transpose(peers), atol=1e-4)
    assert set(learner.predict(x)) == set(labels)


@pytest.mark.parametrize("change", ["add", "erase", "move", "C", "sigma"])
def test_resuming_reaches_the_fresh_solution(change):
    x, d = problem(200)
    params, rows = DualParams(), np.arange(199)
    earlier = solved(SupportVectorClassifier(params, x[rows], d[rows] > 0))
    support, x = earlier.alphas.argmax(), x.copy()
    rows = {"add": np.arange(200), "erase": np.delete(rows, support)}.get(change, rows)
    x[support] += 0.05 * (change == "move")
    params = params.model_copy(update={change: 0.7} if change in ("C", "sigma") else {})
    resumed, fresh = (SupportVectorClassifier(params, x[rows], d[rows] > 0, ids=rows) for _ in range(2))
    resumed.resume(earlier)
    assert abs(resumed.betas.sum()) < 1e-10
    assert resumed.solver.state.dual == pytest.approx(true_dual(resumed.solver))
    assert resumed.solver.state.dual > 0.8 * solved(fresh).solver.state.dual
    np.testing.assert_allclose(solved(resumed).scores(x), fresh.scores(x), atol=1e-3)


def test_sliding_a_pair_by_hand_keeps_the_books():
    learner = SupportVectorRegressor(RegressionParams(), *problem())
    learner.advance(5)
    solver, best = learner.solver, learner.solver.state.dual
    solver.slide(-0.3)
    assert best > solver.state.dual == pytest.approx(true_dual(solver))
    np.testing.assert_allclose(solver.state.errors, solver.d - solver.sums(solver.x, solver.state.beta), atol=1e-12)


@pytest.mark.parametrize("damage", [{"pair": (0, 60)}, {"left": np.full(60, 99)}, {"beta": np.full(60, 2.0)}])
def test_a_damaged_state_is_refused(damage):
    learner = SupportVectorRegressor(RegressionParams(), *problem())
    state = learner.state.model_copy(update={"duals": [learner.solver.state.model_copy(update=damage)]})
    with pytest.raises(InputError):
        learner.load(state)


@pytest.mark.parametrize("solver", SOLVERS)
def test_targets_far_from_zero_still_converge(solver):
    x, d = problem(40)
    near, far = (solved(SupportVectorRegressor(RegressionParams(solver=solver), x, d + shift)) for shift in (0, 1e8))
    np.testing.assert_allclose(far.predict(x) - 1e8, near.predict(x), atol=0.05)
