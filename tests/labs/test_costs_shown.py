"""The quantities that three labs draw beside their learning: a cost, a gradient and a divergence."""

import numpy as np
import pytest

from chalknet.engine.timeline import Timeline
from chalknet.labs.multilayer.mlp.lab import MlpLab
from chalknet.labs.neurons.perceptron import PerceptronLab
from chalknet.labs.neurons.perceptron_cost import cost
from chalknet.learners.contrast import dependence
from tests.labs.soundness import assert_sound
from tests.labs.test_conformance import awkward_data


def panel(lab, steps, panel_id):
    run = Timeline.starting(lab)
    run.advance(steps)
    return next((each for each in assert_sound(run).panels if each.id == panel_id), None)


def test_a_perceptron_update_is_a_step_down_its_samples_cost():
    learner = PerceptronLab.start("overlap").learner
    learner.advance(100)
    sample, before = learner.state.corrected[0], learner.state.before[0]
    push = learner.signs[sample] * np.append(learner.x[sample], 1)[None]
    slope = (cost(before + 1e-6 * np.eye(3), push) - cost(before - 1e-6 * np.eye(3), push)) / 2e-6
    np.testing.assert_allclose(learner.last_update(0), -slope, atol=1e-6)


def test_only_separable_points_have_a_floor_of_zero_cost():
    for preset, separable in (("wide", True), ("xor", False)):
        floor = panel(PerceptronLab.start(preset, show_cost=True), 500, "cost").marks[1]
        assert bool(len(floor.xy)) == separable


def test_the_gradient_check_lies_on_the_diagonal():
    nudged, propagated = panel(MlpLab.start(show_gradient=True), 50, "gradient").marks[1].xy.T
    assert np.abs(nudged).max() > 1e-3
    np.testing.assert_allclose(nudged, propagated, atol=1e-6)


@pytest.mark.parametrize(("lab_type", "shown"), [(PerceptronLab, "cost"), (MlpLab, "gradient")])
def test_they_are_drawn_on_awkward_data(lab_type, shown):
    for _, data in awkward_data(lab_type):
        lab = lab_type.start(data, scale="none", **{f"show_{shown}": True})
        assert panel(lab, 10, shown) or lab.status.kind == "waiting"


@pytest.mark.parametrize("correlation", [0, 0.5, 0.8])
def test_dependence_is_a_gaussians_mutual_information(correlation):
    y = np.random.default_rng(0).multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], 20_000)
    assert dependence(*y.T) == pytest.approx(-0.5 * np.log(1 - correlation**2), rel=0.06, abs=0.005)


def test_uncorrelated_mixtures_are_still_dependent():
    u, v = np.random.default_rng(0).uniform(-1, 1, (2, 1_200))
    assert dependence(u, v) < 0.03 < 0.15 < dependence(u + v, u - v) < 1 - np.log(2)
