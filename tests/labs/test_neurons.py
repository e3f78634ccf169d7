import numpy as np
import pytest

from chalknet.labs.edits import Handle
from chalknet.labs.neurons.boolean import BooleanLab
from chalknet.labs.neurons.neuron import NeuronLab


def dragged(lab, name, **where):
    return lab.after(lab.translate(Handle(name=name, **where)))


def test_the_neurons_boundary_follows_its_dragged_handles():
    lab = dragged(dragged(NeuronLab.start(), "weights", x=-1.0, y=2.0), "bias", x=0.5, y=1.0)
    assert lab.learner.weights.tolist() == [-1, 2]
    assert dragged(lab, "input", x=0.5, y=1.0).measure()["output"] == pytest.approx(0, abs=1e-12)


def test_clicking_one_corner_turns_or_into_xor():
    lab = dragged(BooleanLab.start(), "relabel", key=3)
    assert (lab.name, lab.learner.solved, lab.measure()["tried"]) == ("XOR", False, 2)
    assert np.count_nonzero(lab.learner.circuit.sums(lab.learner.state.places) * lab.learner.signs < 0) == 1


def test_three_points_dragged_into_line_are_no_longer_shattered():
    lab = BooleanLab.start(points="shatter", count=3)
    lab.learner.advance(7)
    assert "shatters" in lab.status.message
    for key in range(3):
        lab = dragged(lab, "place", key=key, x=key - 1.0, y=0.5)
    assert lab.measure()["solved"] == 6
