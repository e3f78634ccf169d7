import numpy as np
import pytest

from chalknet.data.dataset import Dataset
from chalknet.labs.edits import Handle
from chalknet.labs.linear.lms import LmsLab
from chalknet.labs.linear.wiener import WienerLab


@pytest.mark.parametrize(
    ("lab_type", "values", "within"),
    [(WienerLab, {}, 1e-8), (LmsLab, {"method": "rls"}, 1e-6), (LmsLab, {}, 0.01), (LmsLab, {"method": "nlms"}, 0.01)],
)
def test_thousands_and_thousandths_are_reported_in_the_files_units(lab_type, values, within):
    random = np.random.default_rng(0)
    x = (random.standard_normal((200, 2)) + 3) * [1e3, 1e-3]
    d = x @ [0.02, -3e4] + 500 + 0.3 * random.standard_normal(200)
    lab = lab_type.start(Dataset.of(x, d), **values)
    lab.learner.advance(20_000)
    report = lab.report()
    expected = np.linalg.lstsq(np.column_stack([x, np.ones(200)]), d, rcond=None)[0]
    np.testing.assert_allclose([*report["weights"], report["bias"]], expected, rtol=within)
    np.testing.assert_allclose(lab.predict(x), x @ report["weights"] + report["bias"])
    assert lab.measure()["mse"] == pytest.approx(np.mean((d - lab.predict(x)) ** 2))


def test_a_click_on_the_bowl_starts_the_path_and_the_prediction_there():
    lab = WienerLab.start().after(Handle(name="weights", x=-0.2, y=0.7))
    np.testing.assert_allclose(lab.weights, [-0.2, 0.7])
    lab.learner.advance(9)
    assert lab.measure()["excess"] == pytest.approx(lab.measure()["predicted_excess"], rel=1e-9)


def test_the_swarm_and_the_prediction_follow_a_dragged_optimum():
    lab = LmsLab.start("white")
    lab.learner.advance(200)
    lab = lab.after(Handle(name="optimum", x=0.1, y=0.5))
    lab.learner.advance(15)
    assert lab.measure()["excess"] == pytest.approx(lab.measure()["predicted_excess"], rel=0.1)
    lab.learner.advance(300)
    np.testing.assert_allclose(lab.learner.state.weights.mean(axis=(0, 1)), [0.1, 0.5], atol=0.03)
    assert not lab.after(Handle(name="home")).learner.shift.any()


@pytest.mark.parametrize("method", ["lms", "nlms"])
def test_the_defaults_fit_a_file_that_is_sorted_by_its_target(method):
    random = np.random.default_rng(0)
    x = random.standard_normal((1_000, 2))
    d = x @ [2, -1] + random.standard_normal(1_000)
    lab = LmsLab.start(Dataset.of(x[d.argsort()], np.sort(d)), method=method)
    lab.learner.advance(20_000)
    assert lab.measure()["mse"] < 1.25 * 2 * lab.learner.surface.least_error


def test_a_given_step_size_takes_the_rows_in_turn():
    lab = LmsLab.start(Dataset.of([[1.0], [2.0], [3.0]], [1.0, 0.0, 2.0]), step_size=0.1, bias=False)
    lab.learner.advance(3)
    assert lab.report()["weights"] == pytest.approx([0.606])
