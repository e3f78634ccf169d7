import re

import numpy as np
import pytest

from chalknet.data import bundled
from chalknet.data.dataset import Dataset
from chalknet.engine.screen import draw_run
from chalknet.engine.session import Session
from chalknet.engine.timeline import Timeline
from chalknet.labs.edits import AddPoints, Handle, SetValues
from chalknet.labs.generalization.pruning import PruningLab
from chalknet.labs.generalization.validation.lab import ValidationLab
from chalknet.labs.multilayer.mlp.lab import MlpLab
from chalknet.labs.multilayer.optimizers.lab import OptimizersLab


def trained(lab, steps):
    lab.learner.advance(steps)
    return lab


def marks_of(picture, panel_id, kind):
    return [mark for panel in picture.panels if panel.id == panel_id for mark in panel.marks if mark.kind == kind]


@pytest.mark.parametrize("load", [bundled.iris, bundled.wine, bundled.penguins])
def test_the_defaults_learn_real_tables_and_answer_in_their_labels(load):
    data = load()
    lab = trained(MlpLab.start(data), MlpLab.steps)
    wrong = np.mean(np.array(lab.predict(data.x)) != np.array(data.labels)[data.d.astype(int)])
    assert lab.measure()["train_error"] == wrong < 0.05


def test_thousands_and_thousandths_are_learned_and_reported_in_the_files_units():
    x = np.random.default_rng(0).uniform(1, 3, (100, 2)) * [1e3, 1e-3]
    d = 2 * x[:, 0] - 1e6 * x[:, 1] + 500
    report = trained(MlpLab.start(Dataset.of(x, d), hidden=()), 5_000).report()
    np.testing.assert_allclose([*report["weights_1"][0], *report["bias_1"]], [2, -1e6, 500], rtol=1e-6)
    lab = trained(MlpLab.start(Dataset.of(x, d)), 20_000)
    assert lab.measure()["train_error"] == pytest.approx(np.mean((lab.predict(x) - d) ** 2))
    assert lab.measure()["train_error"] < 0.01 * d.var()


def test_a_product_feature_solves_xor_with_no_hidden_layer():
    assert trained(MlpLab.start("xor", hidden=()), 2_000).measure()["train_error"] > 0.2
    assert trained(MlpLab.start("xor", hidden=(), features=("products",)), 2_000).measure()["train_error"] == 0


def test_a_knocked_out_unit_is_silent_until_it_is_brought_back():
    lab, first_hidden = trained(MlpLab.start(), 500), Handle(name="unit", key=2)
    assert np.array_equal(lab.after(first_hidden).after(first_hidden).weights, lab.weights)
    outgoing = lab.learner.network.layers(trained(lab.after(first_hidden), 100).weights)[1]
    assert not outgoing[0].any()
    assert outgoing[1:].all()


def test_dragging_an_edge_sets_the_weight_that_it_shows():
    lab = MlpLab.start(hidden=(12, 3))
    for index, edges in enumerate(marks_of(draw_run(Timeline.starting(lab)), "network", "edges")):
        edited = lab.after(Handle(name="weight", key=edges.keys[-2], x=1.25))
        assert marks_of(draw_run(Timeline.starting(edited)), "network", "edges")[index].weights[-2] == 1.25
        assert np.count_nonzero(edited.weights != lab.weights) == 1


def test_a_new_class_keeps_what_the_hidden_layers_learned():
    lab = trained(MlpLab.start(), 500)
    grown = lab.after(AddPoints(xy=[(1.9, 1.9)], label=2))
    assert grown.learner.network.sizes == (2, 8, 8, 3)
    assert np.array_equal(grown.weights[:96], lab.weights[:96])


def test_slow_motion_numbers_the_signals_and_then_the_deltas_layer_by_layer():
    run = Timeline.starting(MlpLab.start())
    run.advance(5)
    counts = [
        [len(text.texts) for text in marks_of(draw_run(run, phase=(beat + 0.5) / 7), "network", "text")[-2:]]
        for beat in range(7)
    ]
    assert counts == [[2, 0], [10, 0], [18, 0], [19, 1], [19, 1], [19, 9], [19, 17]]


def test_test_labels_never_affect_the_choice():
    usual = ValidationLab.start(early_stopping=True)
    spoiled = usual.data.model_copy(update={"d": np.where(usual.samples.held_out, -usual.data.d, usual.data.d)})
    labs = [trained(lab, 20_000) for lab in (usual, ValidationLab(usual.settings, spoiled))]
    assert labs[0].status.kind == "converged"
    assert labs[0].learner.state.model_dump_json() == labs[1].learner.state.model_dump_json()


def test_the_test_set_is_sealed_until_asked_for_and_scrubbing_shows_an_earlier_fit():
    session = Session(ValidationLab.start())
    session.run.advance(10)
    early = marks_of(draw_run(session.run), "stage", "lines")[-1].xy
    session.run.advance(200)
    assert "test_error" not in session.lab.measure()
    assert not any(points.hollow for points in marks_of(draw_run(session.run), "stage", "points"))
    session.apply(Handle(name="seal"))
    session.apply(Handle(name="look", x=10))
    assert "test_error" in session.lab.measure()
    assert session.step == 210
    np.testing.assert_allclose(marks_of(draw_run(session.run), "stage", "lines")[-1].xy, early, atol=1e-5)


def test_a_click_starts_every_trail_there():
    session = Session(OptimizersLab.start())
    session.run.advance(5)
    session.apply(Handle(name="start", x=1.5, y=-2))
    assert [session.lab.trail(place).tolist() for place in range(4)] == [[[1.5, -2]]] * 4


def test_asking_for_less_pruning_lets_weights_grow_back():
    lab = trained(PruningLab.start(prune=0.3, retraining=2), 30)
    assert lab.learner.share_cut == 0.3
    assert not trained(lab.after(SetValues(values={"prune": 0.0})), 5).learner.state.cut.any()


def test_columns_that_would_saturate_the_units_are_standardized():
    x = np.random.default_rng(0).uniform(0, 10, (100, 1))
    assert trained(MlpLab.start(Dataset.of(x, 1.2 * x[:, 0] + 3)), 20_000).measure()["train_error"] < 0.05


@pytest.mark.parametrize("steps", [3, 1_500, 60_000])
def test_the_cards_product_is_the_step_taken_however_small(steps):
    run = Timeline.starting(MlpLab.start())
    run.advance(steps)
    card, state = draw_run(run).card, run.lab.learner.state
    line = re.sub(r"\{\\times\}10\^\{(-?\d+)\}", r"e\1", card.formulas[-1])
    *factors, change = map(float, re.findall(r"-?\d[\d.e-]*", line))
    old, new = map(float, re.findall(r"-?\d[\d.]*", card.sentence.replace("−", "-")))
    assert np.prod(factors) == pytest.approx(change, rel=0.1)
    assert new - old == pytest.approx(change, rel=0.2)
    assert abs(change) == pytest.approx(
        np.abs(state.weights - state.before)[~run.lab.learner.network.is_bias].max(), rel=0.05
    )


def test_fold_errors_are_reported_in_the_files_units():
    x = np.linspace(-2, 2, 40)[:, None]
    lab = trained(ValidationLab.start(Dataset.of(x, 1e3 * np.sin(x[:, 0])), method="folds"), 50)
    np.testing.assert_allclose(lab.report()["fold_errors"], 2 * lab.fold_scores * lab.data.d.var())
