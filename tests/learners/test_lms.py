import numpy as np
import padasip
import pytest
from sklearn.linear_model import Ridge

from chalknet.learners.lms import MOST_WINDUP, Lms, LmsParams


def noisy_plant(count, taps, seed=0):
    random = np.random.default_rng(seed)
    x = random.standard_normal((count, taps))
    return x, x @ random.standard_normal(taps) + 0.1 * random.standard_normal(count)


def trained(x, d, steps=None, **params):
    learner = Lms(LmsParams(**params), x, d)
    learner.advance(steps or len(x))
    return learner


@pytest.mark.parametrize("taps", [1, 3, 19])
@pytest.mark.parametrize(
    ("method", "peer", "mu"),
    [("lms", "FilterLMS", 0.02), ("nlms", "FilterNLMS", 0.7), ("rls", "FilterRLS", 0.98), ("rls", "FilterRLS", 1.0)],
)
def test_the_trajectory_equals_padasips(method, peer, mu, taps):
    x, d = noisy_plant(120, taps)
    _, errors, weights = getattr(padasip.filters, peer)(taps, mu=mu, w="zeros").run(d, x)
    learner = Lms(LmsParams(method=method, step_size=mu, forgetting=max(mu, 0.1), bias=False), x, d)
    for error, before in zip(errors, weights, strict=True):
        np.testing.assert_allclose(learner.state.weights[0], before, atol=1e-8)
        learner.advance(1)
        assert learner.state.errors[0] == pytest.approx(error, abs=1e-8)


def test_rls_without_forgetting_equals_ridge_for_each_output():
    x, d = noisy_plant(60, 5)
    targets = np.column_stack([d, x[:, 0] ** 2])
    learner = trained(x, targets, method="rls", ridge=2.5, bias=False)
    peer = Ridge(alpha=2.5, fit_intercept=False).fit(x, targets)
    np.testing.assert_allclose(learner.state.weights, peer.coef_, atol=1e-10)
    np.testing.assert_allclose(learner.predict(x), peer.predict(x), atol=1e-10)


def test_normalized_lms_ignores_a_zero_input():
    learner = trained([[1.0, 2.0], [0.0, 0.0]], [1.0, 5.0], steps=1, method="nlms", bias=False)
    before = learner.state.weights.copy()
    learner.advance(1)
    assert np.array_equal(learner.state.weights, before)
    assert learner.status.kind == "running"


@pytest.mark.parametrize("bias", [False, True])
def test_rls_stays_bounded_through_silence_and_recovers(bias):
    x = np.vstack([np.zeros((10_000, 2)), noisy_plant(100, 2)[0]])
    learner = trained(x, x @ [2, -1], steps=10_000, method="rls", forgetting=0.9, bias=bias)
    assert np.abs(learner.state.inverse).max() <= 1.001 * MOST_WINDUP / learner.params.ridge
    learner.advance(100)
    np.testing.assert_allclose(learner.state.weights[0, :2], [2, -1], atol=1e-8)


def test_rls_keeps_tracking_beside_a_dead_input():
    x = noisy_plant(4_000, 2)[0] * [1, 0]
    d = x[:, 0] * np.where(np.arange(4_000) < 3_800, 1, -3)
    assert trained(x, d, method="rls", forgetting=0.9).state.weights[0, 0] == pytest.approx(-3, abs=1e-6)


def test_rls_with_forgetting_is_stable_over_a_long_run_on_collinear_inputs():
    x, d = noisy_plant(500, 3)
    twice = np.column_stack([x, x[:, 0]])
    learner = trained(twice, d, steps=200_000, method="rls", forgetting=0.95)
    assert np.mean((learner.predict(twice) - d) ** 2) < 0.02


@pytest.mark.parametrize(("method", "step_size"), [("lms", 1.5), ("lms", 1e3), ("nlms", 2.5)])
def test_a_divergence_stops_on_finite_weights_and_names_a_step_that_works(method, step_size):
    x, d = noisy_plant(200, 4)
    learner = trained(x, d, steps=10_000, method=method, step_size=step_size)
    assert learner.status.kind == "diverged"
    assert np.abs(learner.state.weights).max() < 1e10
    safe = float(learner.status.message.split()[-3])
    assert np.mean((trained(x, d, steps=10_000, method=method, step_size=safe).predict(x) - d) ** 2) < 0.02


@pytest.mark.parametrize("size", [1e-3, 1.0, 1e6])
def test_the_default_step_suits_inputs_of_any_size(size):
    x, d = noisy_plant(300, 8)
    assert np.mean((trained(size * x, d, steps=9_000, bias=False).predict(size * x) - d) ** 2) < 0.012


@pytest.mark.parametrize("order", ["cyclic", "shuffled", "random"])
@pytest.mark.parametrize("method", ["lms", "nlms", "rls"])
def test_splitting_a_run_changes_nothing(method, order):
    x, d = noisy_plant(30, 21)
    whole, split = (trained(x, d, steps, method=method, order=order, forgetting=0.97) for steps in (100, 37))
    split.advance(63)
    assert split.state.model_dump_json() == whole.state.model_dump_json()
