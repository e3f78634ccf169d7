import numpy as np
import pytest

from chalknet.learners.neuron import LAP, Neuron, NeuronParams


@pytest.mark.parametrize("activation", ["linear", "sign", "tanh", "radial"])
def test_the_slope_matches_differences(activation):
    neuron, s = Neuron(NeuronParams(activation=activation, gain=2.5, sigma=0.6)), np.linspace(-3, 3, 40)
    differences = (neuron.activate(s + 1e-6) - neuron.activate(s - 1e-6)) / 2e-6
    np.testing.assert_allclose(neuron.slope(s), differences, atol=1e-8)


@pytest.mark.parametrize(
    ("activation", "expected"), [("linear", -2.0), ("sign", -1.0), ("tanh", np.tanh(-1)), ("radial", np.exp(-17 / 8))]
)
def test_a_response_worked_by_hand(activation, expected):
    neuron = Neuron(NeuronParams(activation=activation, w1=2, w2=-1, bias=-1, gain=0.5, sigma=2))
    assert neuron.respond([1, 3]) == pytest.approx(expected)


def test_huge_sums_stay_finite():
    neuron, s = Neuron(NeuronParams(gain=1e4)), np.array([-1e3, 1e3])
    assert (neuron.activate(s).tolist(), neuron.slope(s).tolist()) == ([-1, 1], [0, 0])


def test_a_fed_input_comes_round_again_after_a_lap():
    neuron = Neuron(NeuronParams())
    neuron.advance(17)
    neuron.feed(-0.4, 1.1)
    np.testing.assert_allclose(neuron.input, [-0.4, 1.1])
    neuron.advance(LAP // 2)
    np.testing.assert_allclose(neuron.input, [0.4, -1.1])
