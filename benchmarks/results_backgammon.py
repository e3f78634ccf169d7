"""How well the backgammon network plays, as the median of five seeds. It takes about four minutes.

    python -m benchmarks results_backgammon

Pubeval is only ever an opponent in these matches: nothing is learned from it.
"""

from pathlib import Path
from time import process_time

import numpy as np

from benchmarks import pubeval
from chalknet.learners.backgammon.player import Player, PlayerParams

SEEDS = range(1, 6)
MATCH = 10_000


def show(name: str, values: list[float], form: str, beside: str = "") -> None:
    spread = f"({min(values):{form}} to {max(values):{form}})"
    print(f"{name:<58}{np.median(values):>7{form}} {spread:<20}{beside}", flush=True)


def trained(players: list[Player], games: int) -> list[float]:
    """Trains each up to that many games, and returns the seconds that it took."""
    seconds = []
    for player in players:
        began = process_time()
        player.advance(games - player.state.step)
        seconds.append(process_time() - began)
    return seconds


def results(file: Path) -> None:
    weights = pubeval.read_weights(file)
    Player(PlayerParams()).advance(1)

    def against_pubeval(players: list[Player], games: int) -> list[float]:
        return [pubeval.win_rate(player.rater, weights, games, player.seed) for player in players]

    print("Self-play by TD(λ), 208-24-24-1, default settings. Median (least to most) of five seeds.")
    players = [Player(PlayerParams(), seed) for seed in SEEDS]
    early = trained(players, 500)
    show("500 games: CPU seconds", early, ".1f", "target: better than random within 10 s")
    show("500 games: wins of 1,000 against a random mover", [p.win_rate("random", 1_000) for p in players], ".1%")
    seconds = np.add(early, trained(players, 100_000)).tolist()
    show("100,000 games: CPU seconds", seconds, ".1f", "target: at most 600")
    show("100,000 games: wins of 2,000 against the teacher", [p.win_rate("teacher", 2_000) for p in players], ".1%")
    beside = "target: 55%; published in 1989: 59% against another program"
    show(f"100,000 games: wins of {MATCH:,} against pubeval", against_pubeval(players, MATCH), ".1%", beside)

    print("\nFrom the teacher's 60 games, studied 50 times over: wins of 2,000 against pubeval.")
    for rated in (1, 3):
        for noise in (False, True):
            players = [Player(PlayerParams(method="teacher", noise=noise, rated=rated), seed) for seed in SEEDS]
            trained(players, 3_000)
            name = f"best {rated} of each turn's moves rated, {'with' if noise else 'no'} noise"
            show(name, against_pubeval(players, 2_000), ".1%", "published: noise helped" * noise)


def main() -> None:
    source = pubeval.EXTERNAL / "pubeval_weights.json"
    if source.is_file():
        results(source)
    else:
        print("Skipped: pubeval's weights are not here.")
