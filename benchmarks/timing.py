"""Times chalknet and a peer in one run, and prints the ratio."""

import time
from collections.abc import Callable

Work = Callable[[], object]


def cpu_seconds(work: Work) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def race(name: str, ours: Work, peer: Work, target: float, *, rounds: int = 5, ours_does: float = 1.0) -> None:
    """Best of `rounds`, taken in turns, after one call that compiles. `ours_does` times the peer's work."""
    ours()
    times = [(cpu_seconds(ours) / ours_does, cpu_seconds(peer)) for _ in range(rounds)]
    report(name, min(pair[0] for pair in times), min(pair[1] for pair in times), target)


def report(name: str, our_seconds: float, peer_seconds: float, target: float) -> None:
    ratio = peer_seconds / our_seconds
    verdict = "" if ratio >= target else "  SHORT"
    times = f"{1e3 * our_seconds:10.3f} ms against {1e3 * peer_seconds:10.3f} ms"
    print(f"{name:<52}{times} {ratio:8.1f}x (target {target:g}x){verdict}", flush=True)
