import numpy as np
import pytest
from padasip import filters

from chalknet.errors import InputError
from chalknet.learners.channel import LEVELS, error_propagation, output_density
from chalknet.learners.equalizer import RECENT, Equalizer, EqualizerParams


def ran(steps, seed=0, **values):
    equalizer = Equalizer(EqualizerParams(**values), seed)
    equalizer.advance(steps)
    return equalizer


@pytest.mark.parametrize(("echo", "noise"), [(0.9, 0.45), (0.5, 0.5), (-0.7, 0.4), (1.5, 0.6), (0, 0.5)])
def test_zero_forcing_feedback_has_the_markov_chains_error_rate(echo, noise):
    state = ran(1_500_000, method="zero_forcing", channel=(1, echo), noise=noise).state
    _, q, rate = error_propagation(echo, noise)
    assert state.tally[0] / state.step == pytest.approx(rate, rel=0.05)
    assert state.bursts[0] / state.bursts.sum() == pytest.approx(1 - q, abs=0.025)


@pytest.mark.parametrize("rule", ["lms", "rls"])
def test_the_linear_equalizer_follows_padasip(rule):
    equalizer = Equalizer(EqualizerParams(rule=rule, step_size=0.02))
    start = equalizer.state.weights[0].copy()
    peer = filters.FilterLMS(11, mu=0.02, w=start) if rule == "lms" else filters.FilterRLS(11, 1.0, 0.3, w=start)
    for _ in range(200):
        equalizer.advance()
        peer.adapt(equalizer.state.sent[equalizer.delay], equalizer.state.inputs.copy())
    np.testing.assert_allclose(equalizer.state.weights[0], peer.w, atol=1e-8)


@pytest.mark.parametrize("method", ["linear", "feedback"])
@pytest.mark.parametrize("seed", range(3))
def test_any_channel_leads_to_its_wiener_filter(method, seed):
    channel = np.random.default_rng(seed).uniform(-1, 1, 4)
    equalizer = ran(60_000, seed, method=method, channel=channel, noise=0.2, rule="rls", training=0)
    np.testing.assert_allclose(equalizer.state.weights[0], equalizer.best[0], atol=0.04)


@pytest.mark.parametrize(
    ("method", "rule", "steps"), [("linear", "lms", 300), ("feedback", "lms", 900), ("feedback", "rls", 100)]
)
def test_the_mean_learning_curve_is_as_predicted(method, rule, steps):
    runs = [ran(steps, seed, method=method, rule=rule, noise=0.15) for seed in range(30)]
    predicted = runs[0].problem.error(runs[0].expected())
    assert np.mean([run.trial(1_000).mse for run in runs]) == pytest.approx(predicted, rel=0.1)


@pytest.mark.parametrize("method", ["modulus", "kurtosis"])
@pytest.mark.parametrize("symbols", ["binary", "four", "gaussian"])
def test_blind_rules_need_symbols_that_are_not_gaussian(method, symbols):
    for seed in range(3):
        left = ran(40_000, seed, method=method, symbols=symbols).interference
        assert left > 0.3 if symbols == "gaussian" else left < 0.01


def test_decisions_keep_an_open_eye_learning():
    equalizer = ran(4_000, training=150)
    assert equalizer.status.message == "Learning from its own decisions."
    assert equalizer.trial(4_000).mse < 1.25 * equalizer.best[1]


def test_a_spoiled_decision_spreads_half_of_the_time_without_noise():
    spread = []
    for seed in range(100):
        equalizer = ran(20, seed, method="zero_forcing", channel=(1, 0.9), noise=0.001)
        equalizer.spoil_decision()
        equalizer.advance()
        sent, _, decision = equalizer.state.recent[20 % RECENT]
        spread.append(sent != decision)
    assert 0.35 < np.mean(spread) < 0.65


@pytest.mark.parametrize("symbols", LEVELS)
def test_the_predicted_density_fits_the_outputs(symbols):
    equalizer = ran(0, symbols=symbols)
    variance = 0.06**2 * np.square(equalizer.state.weights).sum()
    density = output_density(equalizer.response, variance, equalizer.levels, 0.01, 2_048)
    edges = (np.arange(2_048) - 1_023.5) * 0.01
    measured = np.searchsorted(np.sort(equalizer.trial(40_000).outputs), edges) / 40_000
    assert np.abs(np.cumsum(density) * 0.01 - measured).max() < 0.015


@pytest.mark.parametrize("method", ["linear", "feedback", "modulus", "kurtosis"])
def test_a_huge_step_diverges_and_names_a_safe_one(method):
    equalizer = ran(5_000, method=method, step_size=2)
    assert equalizer.status.kind == "diverged"
    safe = float(equalizer.status.message.split()[-3])
    assert ran(20_000, method=method, step_size=safe).status.kind == "running"


def test_a_silent_channel_waits():
    assert ran(5, channel=()).status.kind == ran(5, channel=(0, 0), method="zero_forcing").status.kind == "waiting"


def test_a_negative_count_in_a_file_is_refused():
    equalizer = ran(10)
    state = equalizer.state.model_copy(deep=True)
    state.tally[1] = -100
    with pytest.raises(InputError):
        equalizer.load(state)
