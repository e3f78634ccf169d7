"""The equalizer, the CDMA receivers and the antenna, against padasip, SciPy and scikit-learn.

The adaptive filters' times include making their signal. The peers are handed theirs.
"""

import numpy as np
from padasip import filters
from scipy.sparse.linalg import cg
from sklearn.decomposition import FastICA

from benchmarks.timing import race
from chalknet.learners.adaptive_filter import RIDGE
from chalknet.learners.beamformer import ArrayParams, Beamformer, arrivals, record
from chalknet.learners.cdma import CdmaParams, Receiver
from chalknet.learners.complex_ica import ComplexICA, ComplexICAParams
from chalknet.learners.equalizer import Equalizer, EqualizerParams
from chalknet.learners.reduced_rank import multistage_filters


def equalizer(taps: int, count: int) -> None:
    ours = Equalizer(EqualizerParams(taps=taps, training=0))
    x, d = np.empty((count, taps)), np.empty(count)
    for row in range(count):
        ours.advance()
        x[row], d[row] = ours.state.inputs, ours.state.sent[ours.delay]
    peer = filters.FilterLMS(taps, mu=ours.adaptation.step_size)

    def run_ours() -> None:
        ours.state = ours.start()
        ours.advance(count)

    def run_peer() -> None:
        peer.w = ours.state.origin.copy()
        peer.run(d, x)

    race(f"Equalizer, {taps} taps, {count:,} symbols", run_ours, run_peer, 2, rounds=3)
    np.testing.assert_allclose(ours.state.weights[0], peer.w, atol=1e-8)


def cdma(chips: int, count: int) -> None:
    """The peer's bits and noise are another draw, so the two are compared by their SINR."""
    ours, random, learned = Receiver(CdmaParams(chips=chips)), np.random.default_rng(0), {}
    mixture = ours.mixture
    bits = random.choice([-1.0, 1.0], (count, ours.params.users))
    x = bits @ mixture.signatures + mixture.noise**0.5 * random.standard_normal((count, chips))

    def run_ours() -> None:
        ours.state = ours.start()
        ours.advance(count)

    def run_peer() -> None:
        peer = filters.FilterRLS(chips, mu=1.0, eps=RIDGE, w=ours.assumed.copy())
        peer.run(bits[:, 0], x)
        learned["peer"] = peer.w

    race(f"CDMA by RLS, {chips} chips, {count:,} bits", run_ours, run_peer, 2, rounds=3)
    np.testing.assert_allclose(mixture.sinr(ours.filter), mixture.sinr(learned["peer"]), atol=0.2)


def multistage(size: int) -> None:
    random = np.random.default_rng(0)
    x, s = random.standard_normal((4 * size, size)), random.standard_normal(size)
    r = x.T @ x
    race(
        f"Multistage Wiener, all {size} ranks, 100 times",
        lambda: [multistage_filters(r, s) for _ in range(100)],
        lambda: [cg(r, s, rtol=0, maxiter=size) for _ in range(100)],
        2,
        rounds=3,
    )
    np.testing.assert_allclose(multistage_filters(r, s)[-1], cg(r, s, rtol=0, maxiter=size)[0], atol=1e-8)


def pilot(count: int) -> None:
    """padasip has no complex filter, so it takes each snapshot as two real samples."""
    params = ArrayParams()
    ours, (x, d) = Beamformer(params), record(params, 0, count)
    rows = np.stack([x, -1j * x], axis=1).view(float).reshape(2 * count, -1)
    peer = filters.FilterLMS(rows.shape[1], mu=ours.adaptation.step_size)

    def run_ours() -> None:
        ours.state = ours.start()
        ours.advance(count)

    def run_peer() -> None:
        peer.w = ours.state.origin.copy()
        peer.run(d.view(float), rows)

    race(f"Antenna by LMS, 8 elements, {count:,} samples", run_ours, run_peer, 2, rounds=3)
    np.testing.assert_allclose(ours.state.weights[0], peer.w, atol=1e-8)


def blind(count: int) -> None:
    """scikit-learn has no complex ICA, so it finds each transmitter's two parts as two real sources."""
    params = ArrayParams()
    x, mixture, learned = record(params, 0, count)[0].view(float), arrivals(params), {}

    def run_ours() -> None:
        ica = ComplexICA(ComplexICAParams(components=4), x)
        ica.advance(200)
        learned["ours"] = ica.unmixing.conj()

    def run_peer() -> None:
        ica = FastICA(8, fun="cube", whiten_solver="eigh", random_state=0).fit(x)
        learned["peer"] = np.ascontiguousarray(ica.components_).view(complex)

    race(f"Antenna by ICA, {count:,} snapshots", run_ours, run_peer, 2)
    np.testing.assert_allclose(mixture.sinrs(learned["ours"]).max(), mixture.sinrs(learned["peer"]).max(), atol=0.5)


def main() -> None:
    equalizer(11, 20_000)
    equalizer(64, 10_000)
    cdma(32, 4_000)
    cdma(64, 4_000)
    multistage(32)
    multistage(64)
    pilot(10_000)
    blind(2_000)
    blind(10_000)
