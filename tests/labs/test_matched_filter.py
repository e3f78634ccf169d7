import numpy as np
import pytest
import scipy

from benchmarks.results_media import played
from chalknet.engine.commands import Revise
from chalknet.engine.session import Session
from chalknet.labs.applications.matched_filter import SHAPES, TAPS, WINDOWS, MatchedFilter
from chalknet.labs.edits import Handle


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", range(3))
def test_the_leading_eigenvalue_is_the_pulse_energy_plus_the_noise_variance(shape, seed):
    lab = played(MatchedFilter.start(shape=shape, seed=seed), 15)
    metrics, energy = lab.measure(), np.square(SHAPES[shape]).sum()
    assert metrics["eigenvalue"] == pytest.approx(scipy.linalg.svdvals(lab.learner.x)[0] ** 2 / WINDOWS)
    assert metrics["eigenvalue"] == pytest.approx(energy + 1.5**2, rel=0.04)
    assert metrics["output_power"] == pytest.approx(energy + 1.5**2, rel=0.06)
    assert metrics["match"] > 0.97


def test_colored_noise_has_the_stated_size_and_correlation_until_it_is_whitened():
    settings = {"shape": "sketch", "noise": 2, "color": 0.8}
    for whiten, correlation in ((False, scipy.linalg.toeplitz(0.8 ** np.arange(TAPS))), (True, np.eye(TAPS))):
        x = MatchedFilter.start(whiten=whiten, **settings).learner.x
        assert np.abs(x.T @ x / WINDOWS / 4 - correlation).max() < 0.1


def test_the_best_snr_is_the_textbook_one():
    metrics, s = MatchedFilter.start(color=0.7).measure(), SHAPES["chirp"]
    best = s @ np.linalg.solve(1.5**2 * scipy.linalg.toeplitz(0.7 ** np.arange(TAPS)), s)
    assert metrics["best_snr"] == pytest.approx(10 * np.log10(best))


def test_a_quick_stroke_leaves_no_gaps_is_learned_and_is_undone_as_one():
    session = Session(MatchedFilter.start())
    session.run.advance(20_000)
    session.apply(Handle(name="clear"))
    for key, x, y in ((0, 40, 1.0), (1, 20, -1.0), (1, 10, -9.0)):
        session.apply(Handle(name="sketch", key=key, x=x, y=y), "stroke")
    assert np.allclose(session.lab.pulse, np.interp(np.arange(TAPS), [10, 20, 40], [-1.5, -1, 1], left=0, right=0))
    assert played(session.lab, 10).measure()["match"] > 0.97
    session.apply(Revise(type="undo"))
    assert not session.lab.pulse.any()


def test_with_no_pulse_and_no_noise_it_waits():
    assert MatchedFilter.start(shape="sketch", noise=0).status.kind == "waiting"
