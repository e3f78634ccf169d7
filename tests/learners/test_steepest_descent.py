import numpy as np
import pytest

from chalknet.learners.steepest_descent import DescentParams, SteepestDescent


def problem(seed, features=3):
    random = np.random.default_rng(seed)
    x = random.standard_normal((40, features)) * random.uniform(0.3, 3, features) + random.uniform(-2, 2, features)
    return x, x @ random.standard_normal(features) + random.standard_normal(40)


def with_ones(x):
    return np.column_stack([x, np.ones(len(x))])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("collinear", [False, True])
def test_it_ends_at_the_least_squares_solution(seed, collinear):
    x, d = problem(seed)
    x = np.column_stack([x, 2 * x[:, 0]]) if collinear else x
    learner = SteepestDescent(DescentParams(), x, d)
    learner.advance(10**6)
    expected = np.linalg.lstsq(with_ones(x), d, rcond=None)[0]
    assert learner.status.kind == "converged"
    assert ("singular" in learner.status.message) == collinear
    np.testing.assert_allclose(learner.surface.optimum, expected, atol=1e-10)
    np.testing.assert_allclose(learner.state.weights, expected, atol=1e-8)
    assert learner.surface.least_error == pytest.approx(0.5 * np.mean((d - learner.predict(x)) ** 2))


@pytest.mark.parametrize("share", [0.2, 0.9, 1.05])
def test_each_mode_follows_its_own_geometric_series(share):
    x, d = problem(0)
    values, vectors = np.linalg.eigh(with_ones(x).T @ with_ones(x) / len(x))
    step_size, best = share * 2 / values[-1], np.linalg.lstsq(with_ones(x), d, rcond=None)[0]
    learner = SteepestDescent(DescentParams(step_size=step_size), x, d)
    learner.advance(30)
    path, k = learner.state.path[:31], np.arange(31)
    expected = (1 - step_size * values) ** k[:, None] * (-best @ vectors)
    np.testing.assert_allclose((path - best) @ vectors, expected, atol=1e-9)
    np.testing.assert_allclose(learner.predicted_offsets(k), learner.surface.offsets(path), atol=1e-9)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("share", "outcome"), [(0.999, "converged"), (1.001, "diverged"), (500, "diverged")])
def test_the_step_limit_is_sharp(seed, share, outcome):
    x, d = problem(seed)
    limit = 2 * len(x) / np.linalg.norm(with_ones(x), 2) ** 2
    learner = SteepestDescent(DescentParams(step_size=share * limit), x, d)
    learner.advance(10**6)
    assert learner.step_limit == pytest.approx(limit)
    assert learner.status.kind == outcome
    assert np.abs(learner.state.weights).max() < 1e9
