import numpy as np
import pytest

from chalknet.learners import pruning
from chalknet.learners.network import Network
from chalknet.learners.pruning import Pruner, rounded
from chalknet.learners.trainer import TrainerParams

X = np.random.default_rng(0).standard_normal((60, 4)) * [10, 1, 0.1, 1]
D = X @ [0.1, 2, 1, -1.5] + 0.01 * np.random.default_rng(1).standard_normal(60)


@pytest.mark.parametrize("decay", [0, 0.05])
def test_at_a_quadratic_minimum_a_cut_costs_its_saliency(decay):
    learner = Pruner(TrainerParams(hidden=(), optimizer="newton", decay=decay, prune=0.25), X, D)
    learner.advance(50)
    state, record = learner.state, learner.state.record[0]
    np.testing.assert_allclose(state.actual[:4], state.predicted[:4], atol=1e-7)
    assert record[pruning.ERROR_AFTER] == pytest.approx(record[pruning.ERROR_PREDICTED], abs=1e-8)


@pytest.mark.parametrize(("criterion", "cut"), [("saliency", 2), ("magnitude", 0)])
def test_the_smallest_weight_need_not_be_the_least_salient(criterion, cut):
    learner = Pruner(TrainerParams(hidden=(), optimizer="newton", prune=0.25, criterion=criterion), X, D)
    learner.advance(50)
    assert np.flatnonzero(learner.state.cut).tolist() == [cut]


@pytest.mark.parametrize("optimizer", ["gradient", "adam", "conjugate"])
def test_cut_weights_stay_at_zero_and_biases_are_spared(optimizer):
    params = TrainerParams(optimizer=optimizer, step_size=0.001, momentum=0.5, batch_size=60, prune=0.5, retraining=2)
    learner = Pruner(params, X, D)
    learner.advance(150)
    assert learner.share_cut == 0.5
    assert np.array_equal(learner.state.weights == 0, learner.state.cut)
    assert not learner.state.cut[learner.network.is_bias].any()


@pytest.mark.parametrize("bits", [2, 4, 8])
def test_rounding_leaves_few_levels_and_errs_by_half_a_level(bits):
    network = Network((20, 30))
    w = network.random_weights(np.random.default_rng(0))
    result = rounded(network, w, bits)
    assert len(np.unique(result)) < 2**bits
    assert np.abs(result - w).max() <= 0.5 * np.abs(w).max() / (2 ** (bits - 1) - 1) + 1e-15
