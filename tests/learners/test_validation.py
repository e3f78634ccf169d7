import numpy as np
import pytest
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.neural_network import MLPRegressor

from chalknet.learners.early_stopping import TOO_FEW, validating
from chalknet.learners.network import Network
from chalknet.learners.trainer import Trainer, TrainerParams
from chalknet.learners.validation import CHECKS, Validation, ValidationParams

X = np.random.default_rng(0).uniform(-2, 2, (30, 1))
D = np.cos(2 * X[:, 0]) + 0.4 * np.random.default_rng(1).standard_normal(30)


class FromOurWeights(MLPRegressor):
    def _initialize(self, *args):
        super()._initialize(*args)
        network = Network((1, 16, 16, 1))
        layers = network.layers(network.random_weights(np.random.default_rng(0)))
        self.coefs_, self.intercepts_ = [layer[:-1] for layer in layers], [layer[-1] for layer in layers]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_fold_scores_equal_cross_val_score():
    learner = Validation(ValidationParams(method="folds"), X, D)
    learner.advance(CHECKS[30])
    peer = FromOurWeights(
        hidden_layer_sizes=(16, 16), activation="tanh", alpha=0, learning_rate_init=0.01, max_iter=CHECKS[30],
        n_iter_no_change=10**6,
    )  # fmt: skip
    scores = cross_val_score(peer, X, D, cv=PredefinedSplit(learner.folds), scoring="neg_mean_squared_error")
    np.testing.assert_allclose(learner.state.scores[30], -scores / 2, atol=1e-8)
    assert np.ptp(np.bincount(learner.folds)) <= 2


@pytest.mark.parametrize("method", ["holdout", "folds"])
def test_early_stopping_restores_the_step_that_validated_best(method):
    stopped, rerun = (Validation(ValidationParams(method=method, early_stopping=True), X, D) for _ in range(2))
    stopped.advance(100_000)
    assert stopped.status.kind == "converged"
    best = CHECKS[stopped.state.curves[: CHECKS.index(stopped.state.step) + 1, 1].argmin()]
    rerun.advance(best)
    assert np.array_equal(stopped.state.models[-1].weights, rerun.state.models[-1].weights)


def test_validation_targets_never_reach_the_weights():
    usual = Validation(ValidationParams(mirror=True), X, D)
    spoiled = Validation(usual.params, X, np.where(usual.left_out[0], 99, D))
    for learner in (usual, spoiled):
        learner.advance(50)
    assert np.array_equal(usual.state.models[0].weights, spoiled.state.models[0].weights)


def test_the_trainer_stops_early_on_its_best_weights():
    params, aside = TrainerParams(optimizer="adam", step_size=0.01, batch_size=30), validating(np.arange(30))
    stopped, rerun = Trainer(params, X, D, validation=aside), Trainer(params, X[~aside], D[~aside])
    stopped.advance(100_000)
    rerun.advance(stopped.state.watch.step)
    assert stopped.status.kind == "converged"
    assert np.array_equal(stopped.state.weights, rerun.state.weights)


def test_two_points_are_too_few_to_validate_and_training_goes_on():
    for learner in (
        Validation(ValidationParams(early_stopping=True, patience=1), X[:2], D[:2]),
        Trainer(TrainerParams(), X[:2], D[:2], validation=validating(np.arange(2)), patience=1),
    ):
        assert learner.advance(2_000) == 2_000
        assert (learner.status.kind, learner.status.message) == ("running", TOO_FEW)


def test_a_step_far_too_large_diverges():
    learner = Validation(ValidationParams(method="folds", step_size=100), X, D)
    learner.advance(100)
    assert learner.status.kind == "diverged"
    assert "step size" in learner.status.message
