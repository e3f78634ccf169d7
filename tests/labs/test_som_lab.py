from typing import get_args

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from chalknet.data.dataset import Dataset
from chalknet.engine.screen import draw_run
from chalknet.engine.timeline import Timeline
from chalknet.labs.edits import AddPoints, Handle
from chalknet.labs.unsupervised.som.lab import SomLab
from chalknet.labs.unsupervised.som.setups import Shading


def ran(lab, steps=5_000):
    lab.learner.advance(steps)
    return lab


def test_the_default_unfolds_on_at_least_18_of_20_seeds():
    ends = [ran(SomLab.start(seed=seed)).measure() for seed in range(20)]
    assert sum(end["topographic_error"] < 0.1 and end["flipped_cells"] == 0 for end in ends) >= 18


def test_the_first_hundred_updates_are_slow_and_the_rest_fit_in_seconds():
    lab, seconds = SomLab.start(), []
    for _ in range(lab.settings.cooling // 10):
        seconds.append(10 / (lab.speed * lab.pace()))
        lab.learner.advance(10)
    assert sum(seconds[:10]) > 3
    assert sum(seconds) < 11


def test_it_unfolds_over_points_just_clicked():
    lab = SomLab.start("empty")
    for xy in np.random.default_rng(0).uniform(-1.8, 1.8, (30, 2)).tolist():
        lab = lab.after(AddPoints(xy=[xy]))
    before = lab.measure()["quantization_error"]
    assert ran(lab).measure()["quantization_error"] < min(0.05, before / 5)


@pytest.mark.parametrize("rewarm", [True, False])
def test_new_points_pull_a_cooled_map(rewarm):
    lab = ran(SomLab.start("cactus", rewarm=rewarm), 20_000).after(AddPoints(xy=[(1.8, -1.8)] * 40))
    assert cdist([(1.8, -1.8)], lab.learner.weights).min() > 1
    assert cdist([(1.8, -1.8)], ran(lab).learner.weights).min() < 0.25


def test_a_dragged_node_lands_under_the_pointer_and_takes_its_neighbors_along():
    lab = ran(SomLab.start())
    dragged = lab.after(Handle(name="node", key=0, x=0.5, y=0.25))
    moves = np.linalg.norm(dragged.learner.weights - lab.learner.weights, axis=1)
    assert dragged.learner.weights[0] == pytest.approx([0.5, 0.25])
    assert moves[0] > moves[1] > moves[0] / 2 > 1e6 * moves[-1]


def test_a_twist_stays_in_a_cold_map_and_melts_on_reheating():
    twisted = ran(ran(SomLab.start()).after(Handle(name="twist")))
    assert twisted.measure()["flipped_cells"] > 0.25
    assert ran(twisted.after(Handle(name="reheat"))).measure()["flipped_cells"] == 0


def test_results_are_in_the_files_units():
    x = np.random.default_rng(0).uniform(1, 2, (300, 2)) * [1e3, 1e-3]
    lab = ran(SomLab.start(Dataset.of(x), rows=4, cols=6))
    weights = lab.report()["weights"]
    assert weights.shape == (4, 6, 2)
    assert (np.ptp(weights, axis=(0, 1)) > 0.6 * np.ptp(x, axis=0)).all()
    distances = np.linalg.norm(x - weights.reshape(-1, 2)[lab.predict(x)], axis=1)
    assert lab.measure()["quantization_error"] == pytest.approx(distances.mean())


@pytest.mark.parametrize("preset", ["empty", "cities", "colors", "iris", "digits"])
def test_every_shading_draws_a_map(preset):
    run = Timeline.starting(ran(SomLab.start(preset), 50))
    for shading in get_args(Shading):
        run.show({"shading": shading})
        assert any(panel.id in ("map", "planes") and panel.marks for panel in draw_run(run).panels)
