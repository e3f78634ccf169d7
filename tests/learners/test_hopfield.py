import numpy as np
import pytest

from chalknet.errors import InputError
from chalknet.learners.hopfield import Hopfield, HopfieldParams
from chalknet.learners.hopfield_capacity import Capacity, predicted_unstable
from chalknet.learners.params import Params


def signs(seed, *shape):
    return np.random.default_rng(seed).choice([-1.0, 1.0], shape)


@pytest.mark.parametrize("rule", ["hebb", "projection"])
@pytest.mark.parametrize("seed", range(5))
def test_energy_never_rises_and_recall_ends_at_a_fixed_point(rule, seed):
    params = HopfieldParams(rule=rule, damage=0.2 * seed)
    network = Hopfield(params, signs(seed, 3 + 5 * seed, 60), signs(99, 60), seed)
    w, s = network.weights / np.float64(60), network.state.neurons
    energy = -0.5 * s @ w @ s
    while network.advance():
        drop = 2 * abs(w[network.state.neuron] @ s) * network.state.flipped
        assert network.energy == pytest.approx(-0.5 * s @ w @ s) == pytest.approx(energy - drop)
        energy = network.energy
    assert network.state.flips > 0
    assert (s * (w @ s) >= -1e-12).all()


def test_the_weights_are_hebbs():
    x = signs(0, 5, 20)
    expected = sum(np.outer(row, row) - np.eye(20) for row in x)
    np.testing.assert_array_equal(Hopfield(HopfieldParams(), x, x[0]).weights, expected)


def test_projection_holds_memories_far_beyond_hebbs_limit():
    x = signs(0, 50, 100)
    for rule, holds in (("hebb", False), ("projection", True)):
        network = Hopfield(HopfieldParams(rule=rule), x, x[7])
        network.advance(10_000)
        assert (network.overlaps[7] == 1) == holds


def test_a_mostly_flipped_cue_recalls_the_negative():
    x = signs(0, 2, 100)
    network = Hopfield(HopfieldParams(), x, np.where(np.arange(100) < 80, -x[1], x[1]))
    network.advance(10_000)
    assert network.status.message == "At rest on the negative of memory 2."


def test_recall_collapses_soon_after_the_predicted_load():
    learner = Capacity(Params(), signs(1, 240, 1_000))
    learner.advance(1_000)
    state, loads = learner.state, np.arange(1, 241) / 1_000
    # The load at which a sharp cliff would leave as many recalled. A finite network's lies a little above 0.138.
    assert 0.138 < np.sum(state.newest > 0.9) / 1_000 < 0.18
    assert state.unstable.mean() == pytest.approx(predicted_unstable(loads).mean(), rel=0.12)


def test_it_refuses_other_values_and_fields_that_do_not_belong():
    with pytest.raises(InputError):
        Hopfield(HopfieldParams(), [[0, 1]], [1, 1])
    network = Hopfield(HopfieldParams(), [[1, -1]], [1, 1])
    with pytest.raises(InputError):
        network.load(network.state.model_copy(update={"fields": np.array([5.0, 5.0])}))
