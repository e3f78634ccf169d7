"""Backgammon: the board with the network's candidate moves, its last lesson, and its win rate."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from chalknet.errors import InputError
from chalknet.labs.applications.backgammon import board
from chalknet.labs.applications.backgammon.candidates import LISTED, Candidates
from chalknet.labs.applications.backgammon.experiments import EXPERIMENTS
from chalknet.labs.edits import Edit, Handle, SetValues
from chalknet.labs.lab import Lab
from chalknet.labs.view import View
from chalknet.learners.backgammon.games import MOST_TURNS
from chalknet.learners.backgammon.player import OPPONENTS, TABLE, Player, PlayerParams
from chalknet.learners.backgammon.rules import BAR, OFF, Moves, opening, pips, roll, turned
from chalknet.learners.backgammon.table import PERSON
from chalknet.learners.params import number, option
from chalknet.learners.sampling import substream
from chalknet.picture import (
    Action,
    AnyMark,
    Axis,
    Card,
    Lines,
    Panel,
    Picture,
    Readout,
    Rule,
    graph,
    round_up,
    segments,
    tint,
)

_D, _ERROR = tint("theory", "d"), tint("update", "(d - y)")
RULE = rf"\mathbf w \leftarrow \mathbf w + \mu\, {_ERROR}\, \nabla s, \quad y = \sigma(s)"
RETURN = rf"{_D} = 1 - (1 - \lambda)\, y_\text{{next}} - \lambda\, d_\text{{next}}"
_FEWEST_TESTS = 7


class Settings(PlayerParams):
    hints: bool = option(True, "Hints", "Shows how the network rates your own moves too.", effect="view")
    reviewed: int = number(
        0, 0, MOST_TURNS, "Reviewed turn", "The turn of its last game that the board shows; 0 shows your own game.",
        effect="view", hidden=True,
    )  # fmt: skip
    pointed: tuple[float, ...] = option(
        (), "Pointed move", "A step, a turn, and the rank of the move to show.", effect="view", hidden=True
    )


class BackgammonLab(Lab[Settings, Player]):
    id = "backgammon"
    title = "Backgammon"
    summary = (
        "A network rates each legal move by its chance of winning, and plays the best. It learns from a teacher's "
        "ratings, or from nothing but its own games, and you can play it at any time."
    )
    position = 8
    Settings = Settings
    unit = "game"
    event = ""
    speed = 300.0
    steps = 20_000
    score = "wins_against_teacher"
    experiments = EXPERIMENTS

    def build(self) -> Player:
        return Player(self.settings, self.seed)

    def measure(self) -> dict[str, float]:
        tests = self.learner.recent_tests()
        if tests.shape[1] < _FEWEST_TESTS:
            return {}
        return {f"wins_against_{name}": float(won.mean()) for name, won in zip(OPPONENTS, tests, strict=True)}

    def report(self) -> Mapping[str, ArrayLike]:
        layers = self.learner.rater.network.layers(self.learner.state.weights)
        return {f"layer_{index}": layer for index, layer in enumerate(layers, 1)}

    @property
    def reviewed(self) -> int:
        return min(self.settings.reviewed, self.learner.state.last.turns)

    @property
    def _moment(self) -> tuple[int, int]:
        """A move that was pointed at is forgotten once it learns more, or the board shows another turn."""
        table = self.learner.state.table
        return self.step, -self.reviewed or 1_000 * table.games + table.turn

    def translate(self, edit: Handle) -> Edit:
        if edit.name == "review":
            return SetValues(values={"reviewed": min(max(round(edit.x), 1), MOST_TURNS)})
        if edit.name == "return":
            return SetValues(values={"reviewed": 0})
        if edit.name == "point":
            return SetValues(values={"pointed": (*self._moment, min(edit.key, LISTED - 1))})
        return edit

    def handle(self, edit: Handle) -> None:
        state, seed = self.learner.state, substream(self.seed, TABLE)
        table = state.table
        if edit.name == "new":
            state.table = table.next_game(seed)
        elif edit.name not in ("touch", "choose"):
            super().handle(edit)
        elif table.winner is not None:
            raise InputError("This game is over. Start a new one.")
        elif edit.name == "touch":
            if table.mover != PERSON:
                raise InputError("It is the network's turn.")
            table.touch(edit.key, seed)
        else:
            candidates = self._at_the_table()
            if edit.key >= (len(candidates.ranks) if table.mover == PERSON else 1):
                raise InputError("That move is not on offer.")
            table.finish(candidates.moves.after[candidates.ranks[edit.key]], seed)

    def _at_the_table(self) -> Candidates:
        table = self.learner.state.table
        return Candidates.of(table.board.astype(np.int8), table.dice, self.learner.rater)

    def draw(self, view: View) -> Picture:
        panels, actions = self._review() if self.reviewed else self._table()
        wins = self.learner.state.table.wins
        rates = {name: f"{rate:.0%}" for name, rate in view.metrics.items()}
        readouts = [
            Readout("Beats random", rates.get("wins_against_random", "–")),
            Readout("Beats teacher", rates.get("wins_against_teacher", "–"), "theory"),
            Readout("You : it", f"{wins[0]} : {wins[1]}", board.ROLES[PERSON]),
        ]
        return Picture([*panels, self._win_rates(view), self._last_game()], self._card(), readouts, actions)

    def _chosen(self, candidates: Candidates, otherwise: int) -> int:
        ranks = range(len(candidates.ranks[:LISTED]))
        pointed = (candidates.ranks[rank] for rank in ranks if self.settings.pointed == (*self._moment, rank))
        return int(next(pointed, otherwise))

    def _table(self) -> tuple[list[Panel], list[Action]]:
        table, candidates = self.learner.state.table, self._at_the_table()
        now, yours, actions = table.now, table.mover == PERSON, [Action("new", "New game")]
        marks = board.checkers(now, table.mover)
        if table.winner is not None:
            title = ("You win" if table.winner == PERSON else "The network wins") + (" a gammon" * (not now[OFF]))
            return [board.panel(title, PERSON, [*marks, board.everywhere("new")], "Click for a new game.")], actions
        chosen, hidden = self._chosen(candidates, candidates.ranks[0]), yours and not self.settings.hints
        marks += board.dice(table.dice, table.dice_left, table.mover)
        if not (hidden or table.played or table.picked):
            marks += candidates.arrows(table.mover, chosen)
        if yours and (sources := sorted({source for source, _ in table.open_hops()})):
            marks += self._offers(sources)
            label = "Play its choice"
            note = "Click a ring to move there." if table.picked else "Click one of your blue checkers to move it."
        else:
            marks.append(board.everywhere("choose"))
            label = "Pass" if yours else "Let it move"
            note = "You cannot move. Click to pass." if yours else "Click the board to let it move, and roll."
        counts = (pips(now), pips(turned(now)))[:: 1 if yours else -1]
        title = f"{'You' if yours else 'The network'} to play {max(table.dice)}-{min(table.dice)}"
        note += f" Pips to go: you {counts[0]}, it {counts[1]}."
        panels = [board.panel(title, table.mover, marks, note), candidates.panel(chosen, playable=yours, hidden=hidden)]
        return panels, [Action("choose", label), *actions]

    def _offers(self, sources: list[int]) -> list[AnyMark]:
        table = self.learner.state.table
        marks: list[AnyMark] = [board.touchable(range(OFF, BAR + 1), "touch")]
        if not table.picked:
            return [board.rings(table.now, sources, above=False, width=2), *marks]
        targets = list(table.routes(table.picked))
        return [
            board.rings(table.now, [table.picked], above=False, role="update", width=4),
            board.rings(table.now, targets, above=True, role="update", dashed=True, fill=0.2),
            *marks,
        ]

    def _review(self) -> tuple[list[Panel], list[Action]]:
        last, turn, moves, position = self.learner.state.last, self.reviewed - 1, Moves(), opening()
        for earlier in range(turn):
            after = moves.find(position, *roll(last.stream, earlier))
            position = turned(after[last.choices[earlier] % len(after)])
        dice, mover = roll(last.stream, turn), turn % 2
        candidates = Candidates.of(position, dice, self.learner.rater)
        played = last.choices[turn] % len(candidates.ranks)
        chosen = self._chosen(candidates, played)
        marks = [
            *board.checkers(position, mover),
            *board.dice(dice, 2 * dice, mover),
            *candidates.arrows(mover, chosen),
        ]
        title = f"{'The teacher’s' if last.taught else 'Its last'} game, turn {turn + 1} of {last.turns}"
        stage = board.panel(title, mover, marks, f"{('Blue', 'Orange')[mover]} played {candidates.written(played)}.")
        return [stage, candidates.panel(chosen, playable=False, hidden=False)], [Action("return", "Back to my game")]

    def _last_game(self) -> Panel:
        last = self.learner.state.last
        turns = np.arange(1, last.turns + 1)
        y, d = (np.where(turns % 2, own[: last.turns], 1 - own[: last.turns]) for own in (last.ratings, last.targets))
        marks: list[AnyMark] = [
            segments(np.column_stack([turns, y]), np.column_stack([turns, d]), role="update", opacity=0.6),
            graph(turns, d, role="theory", width=1.5, legend="target d"),
            graph(turns, y, legend="rating y"),
        ]
        if last.turns:
            marks.append(Rule("x", self._turn_explained + 1, role="before", width=1.5))
        x = Axis("turn (click to see it)", 0, 100 if last.turns <= 100 else round_up(last.turns), whole=True)
        chance = Axis("blue wins", 0, 1, ticks=[(0, "0"), (0.5, "½"), (1, "1")])
        title = "The game it last studied" if last.taught else "Its last game"
        return Panel("game", title, x, chance, marks, drag="review")

    @property
    def _turn_explained(self) -> int:
        """The one on the board, or else the one with the largest error."""
        last = self.learner.state.last
        return self.reviewed - 1 if self.reviewed else int(np.abs(last.targets - last.ratings)[: last.turns].argmax())

    def _win_rates(self, view: View) -> Panel:
        marks: list[AnyMark] = [
            Rule("y", 0.5, role="before", width=1),
            Lines(view.curve("wins_against_random"), legend="a random mover"),
            Lines(view.curve("wins_against_teacher"), role="theory", legend="the teacher"),
        ]
        x = Axis("games of training", 20, round_up(max(view.step, 1_000)), log=True)
        y = Axis("", 0, 1.03, ticks=[(share / 4, f"{25 * share}%") for share in range(5)])
        tests = self.learner.recent_tests().shape[1]
        note = f"Over its latest {tests} test games against each." if tests >= _FEWEST_TESTS else ""
        return Panel("wins", "Games won against", x, y, marks, note=note)

    def _card(self) -> Card:
        last = self.learner.state.last
        if not last.turns:
            if self.settings.method == "teacher":
                return Card("Each rating y will be pulled toward the teacher's rating d.", [RULE])
            return Card("Each rating y will be pulled toward what the opponent's reply reveals.", [RULE, RETURN])
        turn = self._turn_explained
        y, d = last.ratings[turn], last.targets[turn]
        error = f"{tint('theory', f'{d:.2f}')} - {y:.2f} = {tint('update', f'{d - y:+.2f}')}"
        lines = [RULE, f"d - y = {error}"]
        mover = f"In turn {turn + 1} it gave {('blue', 'orange')[turn % 2]} a chance of {y:.0%}."
        if last.taught:
            return Card(f"{mover} The teacher says {d:.0%}.", lines)
        return Card(f"{mover} The turns after it say {d:.0%}.", [lines[0], RETURN, lines[1]])
