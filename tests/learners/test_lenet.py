import numpy as np
import pytest

from chalknet.data import bundled
from chalknet.errors import InputError
from chalknet.learners.lenet.fabrication import SHIFTED, UNCHANGED, WARPED, lesson
from chalknet.learners.lenet.networks import network_of
from chalknet.learners.lenet.reader import Reader, ReaderParams
from chalknet.learners.lenet.shared_backprop import TARGET
from chalknet.learners.lenet.wiring import READS
from chalknet.learners.sampling import CYCLIC

X, D = 2 * bundled.digits().x[:300] - 1, bundled.digits().d[:300].astype(np.int64)


def reader(count=300, **values):
    return Reader(ReaderParams(**values), X[:count], D[:count], seed=3)


def some_weights(network):
    return np.random.default_rng(0).normal(0, 1, network.count) / np.sqrt(np.maximum(network.fan_in, 25))


def textbook(network, w, image):
    """The output sums in double precision, by sliding windows."""
    maps, biases = image.reshape(1, 16, 16), [w[numbers[numbers >= 0]] for numbers in network.wiring.biases]
    for kernels, bias, reads in zip(network.kernels, biases, (np.zeros((12, 1), int), READS), strict=False):
        padded = np.pad(maps, ((0, 0), (2, 2), (2, 2)), constant_values=-1)
        windows = np.lib.stride_tricks.sliding_window_view(padded, (5, 5), axis=(1, 2))[:, ::2, ::2][reads]
        side = windows.shape[2]
        sums = np.einsum("mruij,murij->mu", windows.reshape(12, -1, side**2, 5, 5), w[kernels])
        maps = np.tanh(sums + bias.reshape(-1, 12).T).reshape(12, side, side)
    third, last = network.wiring.weights[2:]
    hidden = np.tanh(maps.transpose(1, 2, 0).ravel() @ w[np.hstack(third)[:, :30]] + biases[2])
    return hidden @ w[last[0, :30, :10]] + biases[3]


def error(network, w, row):
    sums = textbook(network, w, X[row])
    if network.entropy:
        return np.log(np.exp(sums).sum()) - sums[D[row]]
    return 0.5 * np.sum((np.where(np.arange(10) == D[row], TARGET, -TARGET) - np.tanh(sums)) ** 2)


def test_the_counts_are_the_papers():
    shared, untied = network_of("shared", False), network_of("untied", False)
    assert (shared.wiring.units, shared.wiring.connections, shared.count) == (1_256, 64_660, 9_760)
    assert (untied.wiring.connections, untied.count) == (64_660, 64_660)
    assert network_of("dense", False).count == 10_690
    assert [len(set(reads)) for reads in READS] == [8] * 12


@pytest.mark.parametrize("entropy", [False, True])
@pytest.mark.parametrize("kind", ["shared", "untied"])
def test_outputs_and_gradients_match_the_textbook(kind, entropy):
    network = network_of(kind, entropy)
    w = some_weights(network)
    np.testing.assert_allclose(network.sums(w, X[:3]), [textbook(network, w, x) for x in X[:3]], atol=2e-5)
    gradient, random = network.gradient(w, X[:1], D[:1]), np.random.default_rng(1)
    for numbers in [*network.wiring.weights, *network.wiring.biases]:
        direction = np.zeros(network.count)
        direction[numbers[numbers >= 0]] = random.normal(0, 1, (numbers >= 0).sum())
        slope = (error(network, w + 1e-6 * direction, 0) - error(network, w - 1e-6 * direction, 0)) / 2e-6
        assert gradient @ direction == pytest.approx(slope, rel=1e-3, abs=1e-4)


def test_a_tied_derivative_is_the_sum_over_its_copies():
    shared, untied = network_of("shared", False), network_of("untied", False)
    original = np.empty(untied.count, int)
    for own, tied in zip(*([*each.wiring.weights, *each.wiring.biases] for each in (untied, shared)), strict=True):
        original[own[own >= 0]] = np.broadcast_to(tied, own.shape)[own >= 0]
    w = some_weights(shared)
    for derivative in (lambda net, w: net.gradient(w, X[:4], D[:4]), lambda net, w: net.curvatures(w, X[:4])):
        summed = np.bincount(original, derivative(untied, w[original]))
        np.testing.assert_allclose(derivative(shared, w), summed, atol=1e-5, rtol=1e-4)


def test_curvature_is_gauss_newtons_where_no_two_paths_meet():
    network = network_of("shared", False)
    w = some_weights(network)
    curvatures = network.curvatures(w, X[:1])
    for place in (network.wiring.weights[2][1, 70, 3], network.wiring.weights[3][0, 7, 2], network.count - 1):
        nudge = 1e-6 * (np.arange(network.count) == place)
        slopes = (np.tanh(textbook(network, w + nudge, X[0])) - np.tanh(textbook(network, w - nudge, X[0]))) / 2e-6
        assert curvatures[place] == pytest.approx(slopes @ slopes, rel=1e-3)


@pytest.mark.parametrize("network", ["shared", "untied", "dense"])
@pytest.mark.parametrize("recipe", ["1989", "plain", "best"])
def test_a_step_follows_the_rule(network, recipe):
    learner = reader(network=network, recipe=recipe)
    learner.advance(7)
    state = learner.state
    gradient = learner.network.gradient(state.before, state.shown[None], np.array([state.label]))
    rate = {"1989": 0.0004 / (0.03 + state.curvatures), "plain": 0.006, "best": 0.005}[recipe]
    assert np.abs(state.weights - state.before).max() > 1e-4
    np.testing.assert_allclose(state.weights, state.before - rate * gradient, atol=1e-7)


@pytest.mark.parametrize("values", [{}, {"recipe": "best"}, {"network": "dense", "fabricate": "shifted"}])
def test_splitting_is_exact_across_passes_and_cuts(values):
    whole, split = (reader(passes=4, damage=0.25, **values) for _ in range(2))
    assert whole.advance(10**6) == 300 * (4 + 3 * 2)
    for count in (999, 1, 200, 1, 598, 2, 10**6):
        split.advance(count)
    assert split.state.model_dump_json() == whole.state.model_dump_json()
    assert whole.status.kind == "converged"
    assert (whole.state.weights[~whole.state.kept] == 0).sum() == round(0.25 * whole.network.count)


def test_cutting_by_saliency_costs_less_than_cutting_at_random():
    trained, damaged = reader(passes=10), reader(passes=10, damage=0.1)
    trained.advance(10**6)
    damaged.resume(trained)
    damaged.advance(1)
    kept, w = damaged.state.kept, trained.state.weights
    masks = kept, np.random.default_rng(0).permutation(kept)
    salient, random = (
        np.square(trained.network.sums(w * mask, X) - trained.network.sums(w, X)).mean() for mask in masks
    )
    assert salient < random / 10


def test_a_huge_step_diverges_on_finite_weights():
    learner = reader(step_size=1)
    learner.advance(5_000)
    assert learner.status.kind == "diverged"
    assert "0.0004" in learner.status.message
    assert np.isfinite(learner.outputs(X)).all()


def test_fabricated_digits():
    assert np.array_equal(lesson(X, CYCLIC, 0, 5, 3, UNCHANGED)[0], X[5:8].astype(np.float32))
    padded = np.pad(X[0].reshape(16, 16), 1, constant_values=-1).astype(np.float32)
    shifts = {padded[row : row + 16, column : column + 16].tobytes() for row, column in np.ndindex(3, 3)}
    assert {image.tobytes() for image in lesson(X[:1], CYCLIC, 0, 0, 200, SHIFTED)[0]} == shifts
    warped = lesson(X[:1], CYCLIC, 0, 0, 200, WARPED)[0]
    assert len(np.unique(warped, axis=0)) == 200
    assert np.abs(warped).max() == 1
    assert np.corrcoef(warped.mean(axis=0), X[0])[0, 1] > 0.8


@pytest.mark.parametrize(("x", "d"), [(X[:2, :100], [0, 1]), (X[:2], [0, 10]), (X[:2], [0.5, 1])])
def test_other_data_is_refused(x, d):
    with pytest.raises(InputError):
        Reader(ReaderParams(), x, d)
