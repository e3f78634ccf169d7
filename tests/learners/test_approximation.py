import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chalknet.data.dataset import Dataset
from chalknet.labs.edits import MovePoint, SetValues
from chalknet.labs.multilayer.approximation import ApproximationLab
from chalknet.learners.approximation import Approximator, ApproximatorParams
from chalknet.learners.network import Network

UNIT_INTERVAL = np.linspace(0, 1, 5_001)


def built(x, d, **settings):
    learner = Approximator(ApproximatorParams(**settings), np.reshape(x, (-1, 1)), d)
    assert learner.advance(1_000) == learner.params.units
    return learner


@given(st.lists(st.floats(-5, 5), min_size=1, max_size=30), st.integers(1, 128))
def test_h_steps_come_within_l_over_2h(slopes, units):
    x = np.linspace(0, 1, len(slopes) + 1)
    d = np.cumsum([0, *slopes]) / len(slopes)
    learner = built(x, d, units=units, activation="threshold")
    worst = np.abs(learner.predict(UNIT_INTERVAL[:, None]) - np.interp(UNIT_INTERVAL, x, d)).max()
    assert worst <= np.abs(slopes).max() / (2 * units) + 1e-12
    assert abs(learner.worst(learner.state.network.weights)[1]) >= worst - 1e-8


def test_a_straight_line_meets_the_bound():
    learner = built([0, 1], [0, 3], units=10, activation="threshold")
    assert abs(learner.worst(learner.state.network.weights)[1]) == pytest.approx(3 / 20, abs=1e-8)


@given(st.integers(0, 99), st.integers(1, 60), st.sampled_from(["sigmoid", "relu"]), st.floats(0.1, 100))
def test_smooth_units_keep_their_bound_and_make_an_ordinary_network(seed, units, activation, steepness):
    random = np.random.default_rng(seed)
    x, d = np.linspace(0, 1, 6), random.standard_normal(6)
    learner = built(x, d, units=units, activation=activation, steepness=steepness)
    y = learner.predict(UNIT_INTERVAL[:, None])
    assert np.abs(y - np.interp(UNIT_INTERVAL, x, d)).max() <= learner.bound(units)
    network = Network((1, units, 1), "relu" if activation == "relu" else "logistic")
    np.testing.assert_allclose(
        network.outputs(learner.state.network.weights, UNIT_INTERVAL[:, None])[:, 0], y, atol=1e-8
    )


def test_points_at_one_place_are_averaged():
    learner = built([0, 0, 1], [0.9, 1.1, 2], activation="threshold")
    np.testing.assert_allclose(learner.predict([[0], [1]]), [1, 2])


def test_backprop_explains_why_it_cannot_train_thresholds():
    status = ApproximationLab.start(method="backprop", activation="threshold").status
    assert (status.kind, "no slope" in status.message) == ("waiting", True)


def test_a_finished_sum_follows_an_edit_at_once():
    lab = ApproximationLab.start(activation="relu")
    lab.learner.advance(100)
    lab = lab.after(SetValues(values={"units": 60})).after(MovePoint(id=30, xy=(0, -1.5)))
    assert lab.predict([[0]]) == pytest.approx([-1.5])


def test_weights_are_reported_in_the_users_units():
    x = np.linspace(1_000, 5_000, 50)
    lab = ApproximationLab.start(Dataset.of(x[:, None], np.sin(x / 700) / 1_000), units=40)
    lab.learner.advance(40)
    w, b, v, bias = lab.report().values()
    by_hand = bias + (v / (1 + np.exp(-np.outer(x, w) - b))).sum(axis=1)
    np.testing.assert_allclose(lab.predict(x[:, None]), by_hand, atol=1e-12)
    assert np.abs(by_hand - lab.data.d).max() <= lab.measure()["worst_error"] + 1e-12 < 1e-4
