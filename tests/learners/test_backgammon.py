import json
import lzma

import numpy as np
import pytest

from benchmarks import pubeval
from benchmarks.backgammon import dense_inputs
from chalknet.errors import InputError
from chalknet.learners.backgammon import book
from chalknet.learners.backgammon.games import NETWORK, RANDOM, TEACHER, Referee
from chalknet.learners.backgammon.player import Player, PlayerParams, lambda_returns
from chalknet.learners.backgammon.rater import Rater
from chalknet.learners.backgammon.rules import BAR, OFF, THEIRS, Moves, is_position, opening, pips, roll, turned
from chalknet.learners.backgammon.table import Table, after_hops
from chalknet.learners.backgammon.teacher import teacher_ratings

needs_external = pytest.mark.skipif(
    not pubeval.EXTERNAL.exists(), reason="the reference files are not beside this checkout"
)


def position(mine, theirs):
    """From each side's counts by point. The other checkers are off."""
    board = np.zeros((2, THEIRS), np.int8)
    for side, counts in zip(board, (mine, theirs), strict=True):
        side[list(counts)] = list(counts.values())
        side[OFF] = 15 - side.sum()
    return board.ravel()


def listed(me, opp):
    return position(dict(enumerate(me, 1)), dict(enumerate(opp, 1)))


def results(boards):
    return sorted(board.tobytes() for board in boards)


def random_rater(hidden):
    rater = Rater(hidden)
    rater.take(rater.network.random_weights(np.random.default_rng(0)))
    return rater


def random_turns(streams):
    for stream in streams:
        game = Referee(Rater((1,))).play(RANDOM, RANDOM, stream)
        for turn, board in enumerate(game.boards[:-1], 1):
            yield turned(board), roll(stream, turn)


@pytest.fixture(scope="module")
def cases():
    return json.loads(lzma.decompress((pubeval.EXTERNAL / "backgammon_move_cases.json.xz").read_bytes()))


@needs_external
def test_the_legal_moves_of_every_reference_case(cases):
    moves = Moves()
    assert len(cases) == 2_418
    for case in cases:
        board = listed(case["me"], case["opp"])
        expected = np.array([[15 - sum(me), *me, 15 - sum(opp), *opp] for opp, me in case["after"]] or [board], np.int8)
        assert results(moves.find(board, *case["dice"])) == results(expected), case


@needs_external
def test_pubeval_gives_the_reference_scores_and_a_short_self_play_holds_its_own(cases):
    weights = pubeval.read_weights(pubeval.EXTERNAL / "pubeval_weights.json")
    for case in cases:
        board = listed(case["me"], case["opp"])
        assert pubeval.is_race(board) == case["race"]
        assert pubeval.scores(weights, board, board[None])[0] == pytest.approx(case["pubeval"], abs=1e-3)
    player = Player(PlayerParams())
    assert pubeval.win_rate(player.rater, weights, 100, 0) < 0.1
    player.advance(1_500)
    assert pubeval.win_rate(player.rater, weights, 300, 0) > 0.2


@pytest.mark.parametrize(
    ("mine", "theirs", "dice", "expected"),
    [
        pytest.param({BAR: 1, 8: 2}, {3: 2, 5: 2}, (3, 5), [{BAR: 1, 8: 2}], id="shut out"),
        pytest.param({24: 1}, {12: 2}, (5, 6), [{18: 1}], id="the larger die"),
        pytest.param({24: 1, 8: 1}, {12: 2, 6: 2}, (5, 6), [{18: 1, 3: 1}], id="both dice"),
        pytest.param({4: 1, 2: 2}, {1: 1}, (6, 5), [{2: 1}], id="off from the highest"),
        pytest.param({7: 1, 1: 1}, {1: 1}, (6, 6), [{}], id="home, then off"),
    ],
)
def test_awkward_rules(mine, theirs, dice, expected):
    assert results(Moves().find(position(mine, theirs), *dice)) == results(position(each, theirs) for each in expected)


def test_the_dice_are_fair_and_no_game_opens_with_a_double():
    openings = np.unique([roll(stream, 0) for stream in range(600)], axis=0)
    assert len(openings) == 30 and (openings[:, 0] != openings[:, 1]).all()
    pairs, counts = np.unique([roll(0, turn) for turn in range(1, 7_201)], axis=0, return_counts=True)
    assert len(pairs) == 36 and np.abs(counts - 200).max() < 55


def test_moves_keep_the_checkers_and_their_hops_lead_to_them():
    moves = Moves()
    assert pips(opening()) == 167
    for board, dice in random_turns([0]):
        for move, after in enumerate(moves.find(board, *dice)):
            assert is_position(after)
            assert (after_hops(board, moves.hops_of(move)) == after).all()


def test_hop_by_hop_a_person_reaches_just_the_legal_moves():
    def ends(table):
        onward = [table.model_copy(update={"played": (*table.played, made)}) for made in table.open_hops()]
        return set().union(*map(ends, onward)) if onward else {table.now.tobytes()}

    turns = [turn for turn in random_turns([1]) if turn[1][0] != turn[1][1]][::4]
    for board, dice in [
        *turns,
        (position({24: 1, 8: 1}, {12: 2, 6: 2}), (5, 6)),
        (position({7: 1, 3: 2}, {1: 1}), (2, 2)),
    ]:
        assert sorted(ends(Table(board=board.astype(int), dice=dice))) == results(Moves().find(board, *dice))


@pytest.mark.parametrize("hidden", [(24, 24), (5,), (9, 3, 17)])
def test_sparse_sums_equal_the_dense_network_and_its_gradient(hidden):
    rater = random_rater(hidden)
    for board, dice in list(random_turns([2]))[::6]:
        after, w = Moves().find(board, *dice), rater.weights()
        x = dense_inputs(after)
        assert rater.ratings(board, after) == pytest.approx(rater.network.outputs(w, x)[:, 0], abs=1e-12)
        rater.learn(after[:1], np.array([0.3]), 0.1)
        assert np.abs(rater.weights() - w + 0.1 * rater.network.gradient(w, x[:1], [[0.3]])).max() < 1e-12


@pytest.mark.parametrize("trace_decay", [0.0, 0.7, 1.0])
def test_a_game_changes_the_weights_as_eligibility_traces_would(trace_decay):
    rater = random_rater((6,))
    game, w = Referee(rater).play(NETWORK, NETWORK, 3), rater.weights()
    signs = (-1.0) ** np.arange(len(game.values))
    first_wins = np.append(np.where(signs > 0, game.values, 1 - game.values), game.winner == 0)
    trace, change = np.zeros_like(w), np.zeros_like(w)
    for t, x in enumerate(dense_inputs(game.boards)):
        trace = trace_decay * trace - signs[t] * rater.network.gradient(w, [x], [[game.values[t] + 1]])
        change += (first_wins[t + 1] - first_wins[t]) * trace
    targets = np.ones(len(signs))
    lambda_returns(game.values, trace_decay, targets)
    rater.learn(game.boards, targets, 1e-10)
    assert (rater.weights() - w) / 1e-10 == pytest.approx(change, abs=1e-3)


def test_the_teacher_is_sound_and_its_book_ranks_rated_moves_above_the_rest():
    assert Referee(Rater((1,))).win_rate(TEACHER, RANDOM, 100) > 0.95
    page = book.page(0, 3)
    assert (page.rated[: len(page.game.boards)] == page.game.boards).all()
    ratings = np.empty(len(page.unrated))
    teacher_ratings(page.unrated, len(ratings), ratings)
    assert len(ratings) and (ratings <= page.ceilings).all()


def test_a_huge_step_diverges_and_says_so():
    player = Player(PlayerParams(step_size=10))
    assert player.advance(500) < 500
    assert player.status.kind == "diverged" and "0.02" in player.status.message


@pytest.mark.parametrize(
    "damage",
    [{"board": np.full(52, 100)}, {"board": position({6: 2}, {19: 2}).astype(int)}, {"played": ((900, 3),)}],
)
def test_an_impossible_table_is_refused(damage):
    player = Player(PlayerParams())
    with pytest.raises(InputError):
        player.load(player.state.model_copy(update={"table": player.state.table.model_copy(update=damage)}))
