import numpy as np
import pytest
from scipy.sparse.linalg import cg
from sklearn.decomposition import TruncatedSVD

from chalknet.errors import InputError
from chalknet.learners.adaptive_filter import RIDGE
from chalknet.learners.cdma import CdmaParams, Receiver
from chalknet.learners.reduced_rank import multistage_filters, principal_filters


def ran(steps, seed=0, **values):
    receiver = Receiver(CdmaParams(**values), seed)
    receiver.advance(steps)
    return receiver


def constrained_optimum(r, s):
    return np.linalg.solve(r, s) / (s @ np.linalg.solve(r, s))


@pytest.mark.parametrize("method", ["mmse", "moe", "pca", "multistage"])
def test_it_tends_to_the_constrained_optimum(method):
    receiver = ran(150_000, method=method, chips=12, users=5, rank=5, snr=10)
    optimum = constrained_optimum(receiver.mixture.correlation, receiver.codes[0])
    np.testing.assert_allclose(receiver.limit, optimum, atol=1e-8)
    assert np.linalg.norm(receiver.filter - optimum) < 0.06 * np.linalg.norm(optimum)


def test_minimum_output_energy_by_lms_tends_there_too():
    receiver = ran(400_000, method="moe", rule="lms", step_size=5e-5, chips=12, users=5, snr=10, neighbor=10)
    optimum = constrained_optimum(receiver.mixture.correlation, receiver.codes[0])
    assert np.linalg.norm(receiver.filter - optimum) < 0.05 * np.linalg.norm(optimum)


@pytest.mark.parametrize("mismatch", [0, 20])
def test_minimum_output_energy_by_rls_is_exact_for_the_bits_so_far(mismatch):
    receiver = ran(300, method="moe", mismatch=mismatch)
    summed = receiver.state.products + (RIDGE - 1) * np.eye(32)
    np.testing.assert_allclose(receiver.filter, constrained_optimum(summed, receiver.assumed), atol=1e-8)


@pytest.mark.parametrize("seed", range(4))
def test_d_stages_equal_d_conjugate_gradient_steps(seed):
    random = np.random.default_rng(seed)
    x, s = random.standard_normal((40, 12)), random.standard_normal(12)
    steps = []
    cg(x.T @ x, s, rtol=0, maxiter=12, callback=lambda w: steps.append(w.copy()))
    np.testing.assert_allclose(multistage_filters(x.T @ x, s), steps, atol=1e-8)


def test_stages_stop_when_nothing_is_left_to_cancel():
    receiver = ran(0, users=3, neighbor=40, snr=40)
    r, s = receiver.mixture.correlation, receiver.codes[0]
    np.testing.assert_allclose(multistage_filters(r, s)[2:], np.tile(np.linalg.solve(r, s), (30, 1)), atol=1e-6)
    assert not multistage_filters(r, 0 * s).any()
    with pytest.raises(InputError):
        multistage_filters(r, s[:5])


def test_pca_solves_within_scikit_learns_components():
    random = np.random.default_rng(0)
    x, s = random.standard_normal((50, 8)), random.standard_normal(8)
    q = TruncatedSVD(3, algorithm="arpack", random_state=0).fit(x).components_
    np.testing.assert_allclose(principal_filters(x.T @ x, s)[2], np.linalg.solve(q @ x.T @ x @ q.T, q @ s) @ q)


@pytest.mark.parametrize(("method", "rule"), [("mmse", "rls"), ("moe", "rls"), ("mmse", "lms"), ("moe", "lms")])
def test_the_sinr_rises_as_predicted(method, rule):
    runs = [ran(400, seed, method=method, rule=rule) for seed in range(30)]
    assert abs(np.mean([run.mixture.sinr(run.filter) - run.expected_sinr() for run in runs])) < 0.8


@pytest.mark.parametrize("seed", range(5))
def test_no_receiver_beats_the_optimum(seed):
    for method in ("matched", "mmse", "moe", "pca", "multistage"):
        receiver = ran(100, seed, method=method, users=1 + 9 * seed, mismatch=3 * seed, code_set=seed)
        assert receiver.mixture.sinr(receiver.filter) <= receiver.best_sinr + 1e-9


@pytest.mark.parametrize("method", ["mmse", "moe", "multistage"])
def test_a_long_run_still_follows_an_edit(method):
    receiver = ran(0, method=method, rank=8, neighbor=25)
    receiver.resume(ran(30_000, method=method, rank=8, neighbor=-30))
    receiver.advance(3_000)
    assert receiver.best_sinr - receiver.mixture.sinr(receiver.filter) < 2
