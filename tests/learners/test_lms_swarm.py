import itertools

import numpy as np
import pytest

from chalknet.errors import InputError
from chalknet.learners.lms import Lms, LmsParams
from chalknet.learners.lms_swarm import Swarm, SwarmParams
from chalknet.learners.misadjustment import gaussian_lms


def swarm_after(steps, x, d, seed=0, **params):
    swarm = Swarm(SwarmParams(**{"learners": 200, "order": "random", **params}), x, d, seed)
    swarm.advance(steps)
    return swarm


def misadjustment(swarm):
    return swarm.state.lasting_excess / swarm.surface.least_error


def lopsided(count=25):
    """Nothing like the textbook's: off center, skewed, curved, and noisier on one side."""
    random = np.random.default_rng(0)
    x = random.uniform(size=(count, 1)) ** 2 * 2
    return x, x[:, 0] ** 2 + x[:, 0] * random.standard_normal(count)


@pytest.mark.parametrize("method", ["lms", "nlms", "rls"])
@pytest.mark.parametrize("order", ["cyclic", "random"])
def test_the_first_learner_is_the_plain_one(method, order):
    params = {"method": method, "order": order, "forgetting": 0.95}
    alone = Lms(LmsParams(**params), *lopsided(), seed=3)
    alone.advance(200)
    swarm = swarm_after(200, *lopsided(), seed=3, learners=5, **params)
    np.testing.assert_allclose(swarm.state.weights[0], alone.state.weights, atol=1e-10)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("features", "step_size"), [(2, 0.02), (2, 0.15), (8, 0.05)])
def test_misadjustment_on_gaussian_inputs_is_the_textbooks(seed, features, step_size):
    random = np.random.default_rng(seed)
    x = random.standard_normal((20_000, features)) * np.linspace(0.7, 1.2, features)
    d = x.sum(axis=1) + random.standard_normal(len(x))
    swarm = swarm_after(3_000, x, d, seed, learners=100, step_size=step_size, bias=False)
    gains = step_size * np.linspace(0.7, 1.2, features) ** 2
    load = np.sum(gains / (2 * (1 - gains)))
    textbook = pytest.approx(load / (1 - load), rel=0.1)
    assert misadjustment(swarm) == textbook
    assert swarm.expected_misadjustment == textbook
    assert gaussian_lms(step_size, swarm.surface.eigenvalues) == textbook


@pytest.mark.parametrize(
    ("params", "within"),
    [
        ({"step_size": 0.2}, 0.04),
        ({"method": "nlms", "step_size": 0.5}, 0.04),
        ({"method": "rls", "forgetting": 0.98}, 0.1),
    ],
)
def test_misadjustment_on_any_points_is_as_predicted(params, within):
    swarm = swarm_after(5_000, *lopsided(), **params)
    assert misadjustment(swarm) == pytest.approx(swarm.expected_misadjustment, rel=within)


@pytest.mark.parametrize("method", ["lms", "nlms"])
def test_the_predicted_curve_is_the_mean_over_every_possible_run(method):
    x, d = lopsided(4)
    swarm = swarm_after(0, x, d, method=method, step_size=0.3, wander=50.0)
    shifts = swarm.shift_at(2 * np.pi * 0.05 * np.arange(5))
    errors, rows = [], swarm.surface.x
    for run in itertools.product(range(4), repeat=4):
        moved = [d[sample] + shifts[step] @ rows[sample] for step, sample in enumerate(run)]
        learner = Lms(LmsParams(method=method, step_size=0.3), x[list(run)], moved)
        learner.advance(4)
        errors.append(0.5 * np.mean((d + rows @ shifts[4] - learner.predict(x)) ** 2))
    swarm.advance(4)
    assert swarm.expected_excess + swarm.surface.least_error == pytest.approx(np.mean(errors), rel=1e-10)


def test_the_predicted_variance_runs_away_just_past_the_limit():
    limit = swarm_after(0, *lopsided()).theory.step_limit
    under, over = (swarm_after(3_000, *lopsided(), learners=2, step_size=share * limit) for share in (0.98, 1.02))
    assert under.expected_excess == pytest.approx(under.expected_misadjustment * under.surface.least_error)
    assert over.expected_excess > 1e6
    assert over.expected_misadjustment == np.inf


def test_too_many_matrices_are_refused():
    with pytest.raises(InputError, match="at most 15"):
        swarm_after(0, np.eye(256), np.ones(256), method="rls")
