import numpy as np
import pytest

from chalknet.data.dataset import Dataset
from chalknet.labs.edits import ErasePoints, Handle, SetValues
from chalknet.labs.generalization.overfitting import OverfittingLab
from chalknet.labs.view import View
from chalknet.learners.bases import FAMILIES
from chalknet.learners.resampling import MOST_WEIGHTS, SIZES, Resampling, ResamplingParams, Truth

X = np.linspace(-1, 1, 30)


def resampled(curve, draws, seed=0, **values):
    learner = Resampling(ResamplingParams(resamples=draws, **values), X[:, None], curve(X), seed, Truth(curve, 0.5))
    learner.advance(draws)
    return learner


@pytest.mark.parametrize("seed", range(3))
def test_a_correct_model_has_errors_of_one_minus_and_plus_p_over_n(seed):
    learner = resampled(lambda x: x**2 - x, 4_000, seed, complexity=3, test_at="same")
    shares = np.append(np.arange(1, MOST_WEIGHTS + 1) / len(X), 3 / np.array(SIZES))[2:]
    for errors, tolerance in ((learner.predicted, 1e-8), (learner.measured, 0.05)):
        np.testing.assert_allclose(errors.train_error[2:], 0.25 * (1 - shares), rtol=tolerance)
        np.testing.assert_allclose(errors.test_error[2:], 0.25 * (1 + shares), rtol=tolerance)


@pytest.mark.parametrize("family", FAMILIES)
def test_measurement_meets_theory_for_a_wrong_model_with_decay(family):
    learner = resampled(lambda x: 2 * np.sign(x - 0.2), 2_000, family=family, complexity=6, decay=0.1)
    for name, predicted in vars(learner.predicted).items():
        np.testing.assert_allclose(getattr(learner.measured, name), predicted, rtol=0.12, err_msg=name)


def test_the_sums_equal_fitting_each_sample_by_hand():
    learner = resampled(np.sin, 25, complexity=5, test_at="same")
    targets = learner.recent_targets(25)
    fits = np.array([np.polyval(np.polyfit(X, d, 4), X) for d in targets])
    assert learner.measured.train_error[4] == pytest.approx(np.square(fits - targets).mean(), abs=1e-8)
    assert learner.measured.variance[4] == pytest.approx(fits.var(axis=0, ddof=1).mean(), abs=1e-8)


def test_the_truth_and_the_noise_are_estimated_from_a_file_in_its_units():
    random = np.random.default_rng(0)
    x = random.uniform(1_000, 7_000, 400)
    lab = OverfittingLab.start(Dataset.of(x[:, None], 1e-3 * (np.sin(x / 1_000) + 0.2 * random.standard_normal(400))))
    lab.learner.advance(200)
    assert lab.measure()["noise"] == pytest.approx(4e-8, rel=0.2)
    assert lab.measure()["test_error"] == pytest.approx(4e-8, rel=0.2)
    assert lab.predict([[4_000]]) == pytest.approx([1e-3 * np.sin(4)], abs=1e-4)


def test_changing_the_complexity_refits_the_same_samples():
    lab, direct = OverfittingLab.start(), OverfittingLab.start(complexity=5)
    for each in (lab, direct):
        each.learner.advance(20)
    edit = lab.translate(Handle(name="complexity", x=5.2))
    assert edit == SetValues(values={"complexity": 5})
    assert lab.after(edit).measure() == direct.measure()


def test_two_points_are_too_few():
    assert OverfittingLab.start().after(ErasePoints(ids=list(range(22)))).status.kind == "waiting"


def test_it_draws_with_metrics_from_before_the_first_resample():
    lab = OverfittingLab.start()
    early = lab.measure()
    lab.learner.advance(5)
    assert len(lab.draw(View(5, early, lambda _name: np.empty((0, 2)))).card.formulas) == 2
