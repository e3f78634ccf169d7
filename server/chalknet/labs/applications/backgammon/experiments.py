"""What to try in the backgammon lab."""

from typing import Any

from chalknet.labs.presets import Experiment
from chalknet.learners.backgammon.player import Player

_GAMES = 800


def _against_teacher(lab: Any, **changes: Any) -> float:
    """The win rate of the lab's own network, or of one trained as long with other settings."""
    player: Player = lab.learner
    if changes:
        player = Player(lab.settings.model_copy(update=changes), lab.seed)
        player.advance(lab.step)
    return player.win_rate("teacher", 400)


EXPERIMENTS = (
    Experiment(
        title="No teacher",
        question="It is told the legal moves and who won, and nothing else. How good can it get?",
        answer="Within 6,000 games against itself it beats a random mover nearly always, and draws level with the "
        "teacher, which it has never learned from. Play on, and it pulls ahead.",
        choices=("No better than random", "Better, but far below the teacher", "As good as the teacher"),
        correct=2,
        steps=6_000,
        speed=600,
        check=lambda lab: lab.learner.win_rate("random", 100) > 0.95 and _against_teacher(lab) > 0.46,
    ),
    Experiment(
        title="Wait for the result",
        question="With λ = 1 every move is judged by the true result, not by the network's next guess. Is that better?",
        answer="Far worse. The result is mostly later luck, and it wins under half as often as with λ = 0.7.",
        choices=("Better", "About the same", "Far worse"),
        correct=2,
        settings={"trace_decay": 1.0},
        steps=_GAMES,
        fails=True,
        check=lambda lab: _against_teacher(lab) < _against_teacher(lab, trace_decay=0.7) / 2,
    ),
    Experiment(
        title="Only good moves",
        question="It studies the one move that the teacher played in each turn of ten games. Will it play as well?",
        answer="No. It has never been shown a bad move, and wins fewer than one game in four against its teacher.",
        choices=("Yes", "No"),
        correct=1,
        settings={"method": "teacher", "noise": False, "book_games": 10},
        steps=_GAMES,
        fails=True,
        check=lambda lab: _against_teacher(lab) < 0.25,
    ),
    Experiment(
        title="Add noise",
        question="It also sees moves that the teacher passed over, with low ratings made up at random. What changes?",
        answer="It plays better. The made-up numbers are wrong, but they say rightly which moves are worse.",
        choices=("It plays better", "Nothing", "It plays worse"),
        correct=0,
        settings={"method": "teacher", "book_games": 10},
        steps=_GAMES,
        check=lambda lab: _against_teacher(lab) > _against_teacher(lab, noise=False) + 0.04,
    ),
)
