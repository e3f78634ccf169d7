"""LMS, normalized LMS and RLS against padasip's: the same samples in the same order, to the same weights."""

import numpy as np
from padasip import filters

from benchmarks.timing import race
from chalknet.learners.lms import METHOD_NAMES, Lms, LmsParams, Method

PEERS = {"lms": filters.FilterLMS, "nlms": filters.FilterNLMS, "rls": filters.FilterRLS}


def compare(method: Method, taps: int, count: int, target: float, *, set_up: bool = False) -> None:
    """With `set_up`, our time includes making the learner, which checks every number of the table."""
    random = np.random.default_rng(0)
    x = random.standard_normal((count, taps))
    d = x @ random.standard_normal(taps) + 0.1 * random.standard_normal(count)
    params = LmsParams(method=method, step_size=0.5 if method == "nlms" else 0.2 / taps, forgetting=0.999, bias=False)
    ready, weights = Lms(params, x, d), {}

    def ours() -> None:
        learner = Lms(params, x, d) if set_up else ready
        learner.state = learner.start()
        learner.advance(count)
        weights["ours"] = learner.state.weights[0]

    def peer() -> None:
        adaptive = PEERS[method](taps, mu=params.forgetting if method == "rls" else params.step_size, w="zeros")
        adaptive.run(d, x)
        weights["peer"] = adaptive.w

    name = f"{METHOD_NAMES[method]}, {taps} taps, {count:,} samples{', with set-up' if set_up else ''}"
    race(name, ours, peer, target, rounds=3)
    np.testing.assert_allclose(weights["ours"], weights["peer"], atol=1e-7)


def main() -> None:
    compare("lms", 16, 100_000, 100)
    compare("lms", 16, 100_000, 100, set_up=True)
    compare("nlms", 16, 100_000, 100)
    compare("rls", 16, 10_000, 30)
    compare("lms", 256, 10_000, 2)
    compare("nlms", 256, 10_000, 2)
    compare("rls", 256, 300, 2)
