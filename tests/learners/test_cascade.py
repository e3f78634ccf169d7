import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression

from chalknet.data.dataset import Dataset
from chalknet.labs.edits import AddPoints
from chalknet.labs.multilayer.cascade.lab import CascadeLab
from chalknet.learners.cascade import Cascade, CascadeParams


@given(st.integers(0, 999), st.integers(2, 40), st.integers(1, 4), st.sampled_from([0, 2, 3]), st.booleans())
def test_refitting_never_raises_the_squared_error(seed, count, width, classes, cascade):
    random = np.random.default_rng(seed)
    d = np.arange(count) % classes if classes else random.standard_normal(count)
    params = CascadeParams(passes=8, most_units=12, cascade=cascade)
    learner = Cascade(params, random.standard_normal((count, width)), d, seed, classify=bool(classes))
    learner.advance(1_000)
    assert learner.status.kind == "converged"
    assert (np.diff(learner.state.errors[: learner.state.units + 1]) <= 1e-12).all()


def test_outputs_are_the_least_squares_fit_and_frozen_units_never_move():
    learner = CascadeLab.start().learner
    learner.advance(200)
    frozen = learner.state.hidden[:3].copy()
    learner.advance(200)
    np.testing.assert_array_equal(learner.state.hidden[:3], frozen)
    signals = learner.signals(learner.x)[1:].T
    peer = LinearRegression().fit(signals, learner.signs)
    np.testing.assert_allclose(learner.scores(learner.x), peer.predict(signals), atol=1e-8)


def test_candidates_climb_the_covariance_as_differences_give_it():
    learner = CascadeLab.start("iris").learner
    learner.advance(1 + 61)
    signals, e, w = learner.signals(learner.x), learner.residuals(), learner.state.pool[0, :6].copy()

    def covariance(w):
        return sum(abs(np.cov(np.tanh(w @ signals), part, bias=True)[0, 1]) for part in e)

    uphill = [np.sign(covariance(w + 1e-6 * axis) - covariance(w - 1e-6 * axis)) for axis in np.eye(6)]
    learner.advance(1)
    moved = learner.state.pool[0, :6]
    np.testing.assert_array_equal(np.sign(moved - w), uphill)
    assert learner.state.covariances[0] == pytest.approx(covariance(moved), abs=1e-8)


@pytest.mark.parametrize("seed", range(8))
def test_the_spirals_are_solved(seed):
    lab = CascadeLab.start(seed=seed)
    lab.learner.advance(lab.steps)
    assert (lab.measure()["train_error"], lab.measure()["units"] <= 28) == (0, True)


def test_a_new_class_keeps_the_frozen_units_and_wakes_the_run():
    lab = CascadeLab.start("xor")
    lab.learner.advance(1_000)
    edited = lab.after(AddPoints(xy=[(0, 0)], label=2))
    assert (edited.learner.frozen, edited.status.kind) == (lab.learner.frozen, "running")
    edited.learner.advance(5_000)
    assert edited.predict([[0, 0]]) == [edited.data.labels[2]]


def test_weights_are_reported_in_the_users_units():
    x = np.random.default_rng(0).uniform(1, 3, (60, 2)) * [1e3, 1e-3]
    lab = CascadeLab.start(Dataset.of(x, 500 * np.sin(2 * x[:, 0] * x[:, 1])))
    lab.learner.advance(lab.steps)
    signals = np.column_stack([np.ones(60), x])
    for w in lab.report()["hidden"]:
        signals = np.column_stack([signals, np.tanh(signals @ w[: signals.shape[1]])])
    np.testing.assert_allclose(signals @ lab.report()["outputs"][0], lab.predict(x), atol=1e-6)
    assert lab.measure()["mse"] <= 0.001 * lab.data.d.var()
