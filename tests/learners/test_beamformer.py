import numpy as np
import pytest

from chalknet.errors import InputError
from chalknet.learners.beamformer import ArrayParams, Beamformer, arrivals, record, steering
from chalknet.learners.complex_ica import ComplexICA, ComplexICAParams


def best_sinr(params):
    """aᴴR⁻¹a, where R holds only the jammers and the noise."""
    wanted, *jammers = steering(params, params.angles)
    r = sum(10 ** (params.jamming / 10) * np.outer(a, a.conj()) for a in jammers)
    r = r + 10 ** (-params.snr / 10) * np.eye(params.elements)
    return 10 * np.log10(np.vdot(wanted, np.linalg.solve(r, wanted)).real)


def scattered(seed):
    angles = np.random.default_rng(seed).permutation([-55, -20, 10, 45]) + seed
    return ArrayParams(angles=angles.tolist(), layout=("line", "ring")[seed % 2], elements=8 + seed % 3)


def test_two_real_steps_are_one_step_of_complex_lms():
    params = ArrayParams(step_size=0.001)
    array = Beamformer(params, 3)
    w = array.filter.copy()
    for x, d in zip(*record(params, 3, 200), strict=True):
        w += 0.001 * np.conj(d - np.vdot(w, x)) * x
    array.advance(200)
    np.testing.assert_allclose(array.filter, w, atol=1e-12)


def test_a_line_has_the_textbook_steering_vector():
    a = steering(ArrayParams(), 30.0)
    np.testing.assert_allclose(a[1:] / a[:-1], np.exp(1j * np.pi * 0.5))


@pytest.mark.parametrize("symbols", ["qpsk", "gaussian"])
def test_the_snapshots_have_the_stated_correlation(symbols):
    params = ArrayParams(symbols=symbols, jamming=0, snr=0)
    x, _ = record(params, 0, 30_000)
    np.testing.assert_allclose(x.T @ x.conj() / len(x), arrivals(params).correlation, atol=0.15)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("rule", ["lms", "rls"])
def test_a_pilot_comes_within_1_db_of_the_optimum(seed, rule):
    params = scattered(seed).model_copy(update={"rule": rule})
    array = Beamformer(params, seed)
    array.advance(5_000)
    assert array.mixture.sinr(array.problem.optimum) == pytest.approx(best_sinr(params), abs=1e-8)
    assert 0 <= best_sinr(params) - array.mixture.sinr(array.filter) < 1


@pytest.mark.parametrize("seed", range(6))
def test_ica_comes_within_1_db_of_the_optimum(seed):
    params = scattered(seed)
    ica = ComplexICA(ComplexICAParams(components=4), record(params, seed, 2_000)[0].view(float))
    assert ica.advance(100) < 30
    assert 0 <= best_sinr(params) - arrivals(params).sinrs(ica.unmixing.conj()).max() < 1
    y = ica.signals @ ica.unmixing.T
    np.testing.assert_allclose(y.T @ y.conj() / len(y), np.eye(4), atol=1e-8)


@pytest.mark.parametrize("steps", [100, 400, 2_000])
def test_the_sinr_rises_as_predicted(steps):
    arrays = [Beamformer(ArrayParams(), seed) for seed in range(60)]
    for array in arrays:
        array.advance(steps)
    shares = np.mean([array.mixture.shares(array.filter) for array in arrays], axis=0)
    predicted = arrays[0].mixture.sinr(arrays[0].expected())
    assert 10 * np.log10(shares[0] / shares[1:].sum()) == pytest.approx(predicted, abs=0.8)


def test_ica_waits_for_samples_and_refuses_half_an_input():
    for x in (np.empty((0, 4)), np.zeros((5, 4))):
        assert ComplexICA(ComplexICAParams(), x).status.kind == "waiting"
    with pytest.raises(InputError):
        ComplexICA(ComplexICAParams(), np.ones((5, 3)))
