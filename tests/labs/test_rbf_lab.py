import numpy as np
import pytest

from chalknet.data.dataset import Dataset
from chalknet.engine.screen import draw_run
from chalknet.engine.timeline import Timeline
from chalknet.labs.edits import AddPoints, ErasePoints, Handle, SetValues
from chalknet.labs.radial.rbf.lab import RbfLab


def ran(lab, steps=300):
    lab.learner.advance(steps)
    return lab


@pytest.mark.parametrize("centers", ["clustering", "lattice", "examples"])
def test_two_targets_at_one_place_are_averaged(centers):
    lab = ran(RbfLab.start(Dataset.of([[0], [0], [1]], [0.9, 1.1, 2]), centers=centers))
    assert lab.predict([[0], [1]]) == pytest.approx([1, 2])


def test_the_report_rebuilds_the_predictions_in_the_files_units():
    x = np.random.default_rng(0).uniform(1, 2, (200, 2)) * [1e3, 1e-3]
    d = 500 * np.sin(x[:, 0] / 300) + 1e5 * x[:, 1]
    lab = ran(RbfLab.start(Dataset.of(x, d)))
    report = lab.report()
    phi = np.exp(-0.5 * (((x[:, None] - report["centers"]) / report["widths"]) ** 2).sum(axis=2))
    np.testing.assert_allclose(phi @ report["weights"] + report["bias"], lab.predict(x), atol=1e-6)
    assert lab.measure()["mse"] < 0.01 * d.var()


@pytest.mark.parametrize("preset", ["xor", "rings"])
def test_the_line_in_the_hidden_space_is_the_networks_boundary(preset):
    lab = ran(RbfLab.start(preset))
    line, points = draw_run(Timeline.starting(lab)).panels[1].marks[:2]
    np.testing.assert_allclose(points.xy @ [line.a, line.b] + line.c, lab.learner.scores(lab.data.x)[:, 0], atol=1e-5)


def test_a_sketch_is_interpolated_as_it_is_clicked():
    lab, clicks = RbfLab.start("sketch"), [(-1, 0.5), (0, -1), (0.7, 0.2), (1.5, 1)]
    for xy in clicks:
        lab = ran(lab.after(AddPoints(xy=[xy])))
    assert lab.predict([[x] for x, _ in clicks]) == pytest.approx([y for _, y in clicks])


def test_a_dragged_center_stays_through_new_points():
    lab = ran(RbfLab.start("rings", outputs="least_squares")).after(Handle(name="center", key=3, x=1.9, y=-1.9))
    lab = ran(ran(lab).after(AddPoints(xy=[(0, 0)], label=1)))
    assert lab.report()["centers"][3] == pytest.approx([1.9, -1.9])


@pytest.mark.parametrize("centers", ["clustering", "lattice", "examples", "allocation", "gradient"])
@pytest.mark.parametrize("outputs", ["lms", "least_squares"])
def test_every_method_learns_through_edits(centers, outputs):
    lab = RbfLab.start("moons", centers=centers, outputs=outputs, units=25)
    for edit in (AddPoints(xy=[(0, 0.9)], label=1), SetValues(values={"width": 0.4}), ErasePoints(ids=[0, 1, 2])):
        lab = ran(lab, 3).after(edit)
        draw_run(Timeline.starting(lab))
    assert ran(lab, 2_000).measure()["train_error"] < 0.05
