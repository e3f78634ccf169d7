"""FastICA for complex sources whose phase is arbitrary (Bingham and Hyvärinen, 2000), by their kurtosis.

As in real ICA, the first iteration whitens, z = V x, which leaves a unitary W to find, y = W z. Then

    wᵢ ← E[|yᵢ|² yᵢ z*] − 2 wᵢ,      W ← (WWᴴ)^(−1/2) W

Each row of `x` holds the real and the imaginary part of each input in turn. The mean is taken to be 0.

>>> sources = 1j ** np.random.default_rng(0).integers(4, size=(1_000, 2))
>>> learner = ComplexICA(ComplexICAParams(), (sources @ [[1, 0.8j], [0.5, 1]]).view(float))
>>> learner.advance(100) < 20, learner.status.kind
(True, 'converged')
>>> bool(np.abs(learner.signals @ learner.unmixing.T).std() < 0.05)
True
"""

from functools import cached_property

import numpy as np
from pydantic import Field

from chalknet.arrays import Floats
from chalknet.errors import InputError
from chalknet.learners.ica import nearest_rotation
from chalknet.learners.learner import Learner, State
from chalknet.learners.params import Params, number
from chalknet.learners.wiener_problem import Signal

TOLERANCE = 1e-3
"""Stop when no row of W turns by more than this many radians."""


class ComplexICAParams(Params):
    components: int = number(0, 0, 64, "Sources", "How many to look for. 0 is one for each input.")


class ComplexICAState(State):
    unmixing: Floats
    """WV, in pairs like `x`. It is square, and unlike W it keeps its meaning when the data changes."""
    turns: int = Field(default=-1, ge=-1, le=2**53)
    """Iterations since whitening; -1 before it."""


class ComplexICA(Learner[ComplexICAParams, ComplexICAState]):
    def start(self) -> ComplexICAState:
        if self.x.shape[1] % 2:
            raise InputError("Each complex input takes two columns: its real part, then its imaginary part.")
        return ComplexICAState(unmixing=np.eye(self.x.shape[1] // 2, dtype=complex).view(float))

    @property
    def signals(self) -> Signal:
        return self.x.view(complex)

    @cached_property
    def _axes(self) -> tuple[Signal, Signal]:
        """V, and the way back from z to x."""
        values, vectors = np.linalg.eigh(self.signals.T @ self.signals.conj() / max(len(self.x), 1))
        rank = int((values > 1e-13 * values[-1]).sum())
        kept = np.arange(-1, -1 - min(self.params.components or rank, rank), -1)
        roots, axes = np.sqrt(values[kept]), vectors[:, kept]
        return (axes / roots).conj().T, axes * roots

    @cached_property
    def _white(self) -> tuple[Signal, Signal]:
        """z with a column a sample, and zᴴ. Single precision is ample for the tolerance."""
        z = (self._axes[0] @ self.signals.T).astype(np.complex64)
        return z, z.conj().T

    @property
    def unmixing(self) -> Signal:
        """y = unmixing x. A row a source, in no particular order and with any phase."""
        return self.state.unmixing.view(complex)[: len(self._axes[0])]

    def needs(self) -> str | None:
        return None if len(self._axes[0]) else "Add some samples that are not zero."

    def take_steps(self, count: int) -> int:
        state, (whitening, coloring), (z, adjoint) = self.state, self._axes, self._white
        for taken in range(1, count + 1):
            w: Signal = nearest_rotation(self.unmixing @ coloring)
            if state.turns >= 0:
                y = w.astype(z.dtype) @ z
                y *= np.square(y.real) + np.square(y.imag)
                turned: Signal = nearest_rotation((y @ adjoint) / len(adjoint) - 2 * w)
                # A row's phase is free, so keep the one nearest its last.
                overlaps = np.vecdot(w, turned)
                w = turned * np.exp(-1j * np.angle(overlaps))[:, None]
                if np.abs(overlaps).min() > np.cos(TOLERANCE):
                    state.outcome = "converged"
            self.unmixing[:] = w @ whitening
            state.turns += 1
            if state.outcome != "running":
                return taken
        return count

    def describe(self) -> str:
        if self.state.outcome == "converged":
            return "W has stopped turning."
        return "The mixtures have yet to be whitened." if self.state.turns < 0 else "Turning the whitened signals."

    def indices_fit(self, state: ComplexICAState) -> bool:
        return bool(np.abs(state.unmixing).max(initial=0) < 1e15)
