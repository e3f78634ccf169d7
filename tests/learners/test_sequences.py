import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chalknet.data.dataset import Dataset
from chalknet.errors import InputError
from chalknet.labs.edits import Handle
from chalknet.labs.multilayer.sequences.lab import SequencesLab
from chalknet.learners.delay_line import DelayLine, DelayLineParams
from chalknet.learners.recurrent import Recurrent, RecurrentParams

NOISE = np.random.default_rng(0).standard_normal(60)
both_models = pytest.mark.parametrize("model", ["delay", "recurrent"])


@given(st.integers(0, 999), st.integers(1, 5), st.integers(1, 12), st.floats(0, 1.5))
def test_gradients_through_time_equal_differences(seed, units, length, gain):
    learner = Recurrent(RecurrentParams(units=units, gain=gain), NOISE, seed=seed)
    learner.advance(5)
    w, start = learner.state.weights, seed % 40

    def misses():
        return NOISE[start : start + length + 1] - learner.states(start, length)[:, -1]

    differences = np.zeros_like(w)
    for place in np.ndindex(w.shape):
        weight = w[place]
        for sign in (1, -1):
            w[place] = weight + sign * 1e-6
            differences[place] += sign * 0.5 * np.square(misses()[1:]).sum() / 2e-6
        w[place] = weight
    np.testing.assert_allclose(
        -learner.gradient(misses(), learner.states(start, length), start)[0], differences, atol=1e-6
    )


@given(st.integers(0, 999), st.floats(0.1, 3))
def test_each_lag_multiplies_the_gradient_by_at_most_the_gain(seed, gain):
    learner = Recurrent(RecurrentParams(gain=gain), NOISE, seed=seed)
    sizes = learner.gradient_by_lag(50, 30)
    assert (learner.gain, sizes[0]) == pytest.approx((gain, 1))
    assert (sizes[1:] <= gain * sizes[:-1] * (1 + 1e-9)).all()


def test_a_silent_network_meets_that_bound():
    learner = Recurrent(RecurrentParams(gain=0.7), np.zeros(40))
    np.testing.assert_allclose(learner.gradient_by_lag(40, 30), 0.7 ** np.arange(30), rtol=1e-8)


def test_a_delay_line_feels_its_window_and_nothing_before():
    def prediction(series):
        return DelayLine(DelayLineParams(taps=4), series).forecast(60, 1)[0]

    nudges = 1e-6 * np.eye(60)[:-9:-1]
    differences = [abs(prediction(NOISE + nudge) - prediction(NOISE - nudge)) / 2e-6 for nudge in nudges]
    np.testing.assert_allclose(DelayLine(DelayLineParams(taps=4), NOISE).gradient_by_lag(60, 8), differences, atol=1e-8)
    assert differences[4:] == [0] * 4


@pytest.mark.parametrize(("kind", "params"), [(DelayLine, DelayLineParams()), (Recurrent, RecurrentParams())])
def test_a_forecast_is_one_step_prediction_on_its_own_output(kind, params):
    forecast = kind(params, NOISE).forecast(30, 15)
    np.testing.assert_allclose(kind(params, [*NOISE[:30], *forecast]).one_step()[-15:], forecast, atol=1e-12)


@both_models
def test_the_future_never_affects_learning(model):
    def learned(future):
        data = Dataset.of(np.arange(80)[:, None], [*NOISE, *future])
        lab = SequencesLab.start(data, model=model, future=0.25, scale="none")
        lab.learner.advance(50)
        return lab.learner.state.weights

    np.testing.assert_array_equal(learned(np.zeros(20)), learned(np.ones(20)))


@both_models
def test_a_shuffled_file_is_forecast_in_its_own_units(model):
    def sales(years):
        return 5_000 + 800 * np.sin(2 * np.pi * years / 12)

    years, later = np.random.default_rng(0).permutation(np.arange(1900, 2020)), np.arange(2015, 2030)
    lab = SequencesLab.start(Dataset.of(years[:, None], sales(years)), model=model)
    lab.learner.advance(2_000)
    np.testing.assert_allclose(lab.predict(later[:, None]), sales(later), atol=60)
    np.testing.assert_allclose(lab.report()["forecast"][:10], lab.predict(later[5:, None]))
    with pytest.raises(InputError, match="at most 10,000 steps"):
        lab.predict([[1e9]])


@both_models
def test_it_predicts_sunspots_better_than_repeating_last_year(model):
    lab = SequencesLab.start("sunspots", model=model)
    lab.learner.advance(1_000)
    assert lab.measure()["test_mse"] < 0.6 * np.mean(np.square(np.diff(lab.data.d)[lab.present - 1 :]))


@both_models
def test_a_step_far_too_large_diverges(model):
    lab = SequencesLab.start(model=model, step_size=1e3)
    lab.learner.advance(1_000)
    assert (lab.status.kind, "Try a step size" in lab.status.message) == ("diverged", True)


def test_dragging_now_moves_the_start_of_the_forecast():
    lab = SequencesLab.start()
    assert lab.after(lab.translate(Handle(name="present", x=99.5))).present == 100
