import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor

from chalknet.errors import InputError
from chalknet.learners.mlp import Mlp, MlpParams
from chalknet.learners.network import Network

NETWORKS = [
    Network((3, 9, 5, 2), "tanh", "linear"),
    Network((2, 4, 11), "logistic", "tanh"),
    Network((2, 17, 1), "relu", "logistic"),
    Network((9, 3, 2), "linear", "logistic", "entropy"),
    Network((2, 5, 10), "tanh", "softmax", "entropy"),
    Network((1, 1)),
]


def problem(network, count=7):
    random = np.random.default_rng(0)
    d = random.dirichlet(np.ones(network.sizes[-1] + (network.output != "softmax")), count)[:, : network.sizes[-1]]
    return network.random_weights(random), random.standard_normal((count, network.sizes[0])), d


def differences(function, w):
    return np.array([(function(w + nudge) - function(w - nudge)) / 2e-6 for nudge in 1e-6 * np.eye(len(w))])


@pytest.mark.parametrize("network", NETWORKS, ids=str)
def test_the_gradient_matches_differences(network):
    w, x, d = problem(network)
    np.testing.assert_allclose(network.gradient(w, x, d), differences(lambda w: network.error(w, x, d), w), atol=1e-8)


@pytest.mark.parametrize("network", NETWORKS, ids=str)
def test_gauss_newton_is_the_hessian_at_a_perfect_fit(network):
    w, x, _ = problem(network)
    d = network.outputs(w, x)
    hessian = differences(lambda w: network.gradient(w, x, d), w)
    np.testing.assert_allclose(network.gauss_newton(w, x), hessian, atol=1e-7)
    np.testing.assert_allclose(network.curvatures(w, x), np.diag(hessian), atol=1e-7)


def test_activations_match_the_library_and_survive_huge_sums():
    s = np.append(np.linspace(-45, 45, 50_001), [-1e3, 1e3, 1e300])[:, None]
    w = np.array([1.0, 0.0])
    np.testing.assert_allclose(Network((1, 1), output="tanh").outputs(w, s), np.tanh(s), rtol=0, atol=2e-15)
    logistic = Network((1, 1), output="logistic").outputs(w, s)
    np.testing.assert_allclose(logistic, 0.5 + 0.5 * np.tanh(s / 2), rtol=0, atol=2e-15)
    softmax = Network((1, 2), output="softmax", loss="entropy")
    assert softmax.outputs(np.array([1.0, -1, 0, 0]), [[1e3]]).tolist() == [[1, 0]]
    assert softmax.error(np.array([1.0, -1, 0, 0]), [[1e3]], [[0, 1]]) == 2e3


def test_wrong_shapes_are_refused():
    with pytest.raises(InputError):
        Network((2, 1)).outputs(np.zeros(3), [[1, 2, 3]])
    with pytest.raises(InputError):
        Network((2, 1), loss="entropy")


@pytest.mark.parametrize(
    ("classes", "settings"),
    [
        (2, {"batch_size": 1}),
        (2, {"batch_size": 40, "activation": "logistic"}),
        (3, {"batch_size": 8, "momentum": 0.8, "decay": 0.01, "activation": "relu"}),
        (0, {"batch_size": 80, "optimizer": "adam"}),
    ],
)
def test_steps_equal_scikit_learns_from_the_same_weights(classes, settings):
    random = np.random.default_rng(1)
    x = random.standard_normal((80, 3))
    d = np.arange(80) % classes if classes else np.sin(x[:, :2])
    params = MlpParams(hidden=(9, 4), order="cyclic", **settings)
    learner = Mlp(params, x, d, classify=bool(classes))
    peer = (MLPClassifier if classes else MLPRegressor)(
        hidden_layer_sizes=params.hidden, activation=params.activation, batch_size=params.batch_size,
        solver="adam" if params.optimizer == "adam" else "sgd", alpha=params.decay * params.batch_size,
        learning_rate_init=params.step_size, momentum=params.momentum, nesterovs_momentum=False, shuffle=False,
    )  # fmt: skip
    peer.partial_fit(x, d, **({"classes": np.unique(d)} if classes else {}))
    del peer._optimizer
    layers = learner.network.layers(learner.state.weights.copy())
    peer.coefs_, peer.intercepts_ = [layer[:-1] for layer in layers], [layer[-1] for layer in layers]
    for _ in range(3):
        peer.partial_fit(x, d)
    learner.advance(3 * 80 // params.batch_size)
    for layer, theirs in zip(learner.network.layers(learner.state.weights), layers, strict=True):
        np.testing.assert_allclose(layer, theirs, atol=1e-10)
    np.testing.assert_allclose(learner.predict(x), peer.predict(x), atol=1e-9)


@pytest.mark.parametrize("settings", [{}, {"batch_size": 35, "input_noise": 0.1}, {"optimizer": "adam", "l1": 0.01}])
def test_splitting_a_run_changes_nothing(settings):
    x = np.random.default_rng(0).standard_normal((50, 2))
    whole, split = (Mlp(MlpParams(**settings), x, x[:, 0] * x[:, 1]) for _ in range(2))
    whole.advance(100)
    for count in (1, 36, 63):
        split.advance(count)
    assert split.state.model_dump_json() == whole.state.model_dump_json()


def test_the_trace_explains_the_last_step():
    x = np.random.default_rng(0).standard_normal((20, 2))
    learner = Mlp(MlpParams(input_noise=0.2), x, x[:, 0] > 0, classify=True)
    learner.advance(9)
    state = learner.state
    gradient = learner.network.gradient(state.before, [state.shown], learner.targets[state.sample])
    np.testing.assert_allclose(state.weights, state.before - 0.03 * gradient, atol=1e-14)


def test_decay_on_a_linear_unit_equals_ridge():
    random = np.random.default_rng(0)
    x = random.standard_normal((30, 3))
    d = x @ [1, -2, 0.5] + 3 + random.standard_normal(30)
    learner = Mlp(MlpParams(hidden=(), batch_size=30, step_size=0.3, decay=0.2), x, d)
    learner.advance(500)
    ridge = Ridge(alpha=0.2 * 30).fit(x, d)
    np.testing.assert_allclose(learner.state.weights, [*ridge.coef_, ridge.intercept_], atol=1e-8)


def test_cut_weights_stay_at_zero_and_l1_zeroes_a_useless_one():
    x = np.random.default_rng(0).standard_normal((200, 3))
    learner = Mlp(MlpParams(hidden=(), batch_size=200, step_size=0.2, l1=0.2), x, x[:, 0] + x[:, 1])
    learner.state.kept[0], learner.state.weights[0] = False, 0
    learner.advance(200)
    assert (learner.state.weights[:3] != 0).tolist() == [False, True, False]


@pytest.mark.parametrize("classify", [False, True])
@pytest.mark.parametrize("settings", [{"step_size": 0.3, "decay": 10}, {"step_size": 100}, {"step_size": 1e6}])
def test_a_step_far_too_large_diverges_on_finite_weights(settings, classify):
    x = np.random.default_rng(0).standard_normal((40, 2))
    learner = Mlp(MlpParams(**settings), x, np.sign(x[:, 0] * x[:, 1]), classify=classify)
    learner.advance(5_000)
    assert learner.status.kind == "diverged"
    assert "step size" in learner.status.message
    assert np.isfinite(learner.scores(x)).all()
