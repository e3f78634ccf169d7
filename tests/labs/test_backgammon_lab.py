import numpy as np
import pytest

from chalknet.engine.session import Session
from chalknet.errors import InputError
from chalknet.labs.applications.backgammon.board import notation
from chalknet.labs.applications.backgammon.lab import BackgammonLab
from chalknet.labs.edits import Handle
from chalknet.learners.backgammon.rules import BAR, FACING, opening, turned
from chalknet.learners.backgammon.table import NETWORK, PERSON, after_hops
from tests.labs.soundness import assert_sound, state_of


def touch(session, *points):
    for point in points:
        session.apply(Handle(name="touch", key=point))
    return session.lab.learner.state.table


def test_clicks_play_a_move_and_a_wrong_click_changes_nothing():
    session = Session(BackgammonLab.start())
    touch(session, 13)
    before = state_of(session.lab)
    with pytest.raises(InputError, match="cannot go there"):
        touch(session, 12)
    assert state_of(session.lab) == before
    table = touch(session, 8, 5, 6, 5)
    assert table.mover == NETWORK
    assert (turned(table.board) == after_hops(opening(), [(8, 3), (6, 1)])).all()
    with pytest.raises(InputError, match="network's turn"):
        touch(session, 6)


def test_one_click_can_use_both_dice():
    table = touch(Session(BackgammonLab.start()), 13, 9)
    assert table.mover == NETWORK and turned(table.board)[9] == 1


def test_a_whole_game_is_played_by_clicking_and_scored():
    session, random = Session(BackgammonLab.start()), np.random.default_rng(0)
    session.run.advance(400)
    while (table := session.lab.learner.state.table).winner is None:
        if table.mover == PERSON and (hops := table.open_hops()):
            source = int(random.choice(hops)[0])
            touch(session, source)
            assert_sound(session.run)
            touch(session, int(random.choice(list(table.routes(source)))))
        else:
            session.apply(Handle(name="choose"))
    assert assert_sound(session.run).panels[0].title.startswith("The network wins")
    session.apply(Handle(name="new"))
    table = session.lab.learner.state.table
    assert table.wins == (0, 1) and (table.board == opening()).all()


@pytest.mark.parametrize("method", ["td", "teacher"])
def test_its_last_game_replays_to_the_end_without_touching_the_run(method):
    session = Session(BackgammonLab.start(method=method))
    session.run.advance(5)
    session.apply(Handle(name="review", x=1e6))
    session.apply(Handle(name="point", key=0))
    assert "/off" in assert_sound(session.run).panels[0].note
    assert not session.run.edits


def test_moves_are_written_as_players_write_them():
    board = opening()
    assert notation(board, [(13, 3), (10, 1)]) == "13/9"
    assert notation(board, [(8, 3), (8, 3), (6, 3), (6, 3)]) == "8/5(2) 6/3(2)"
    board[BAR], board[FACING - 22] = 1, 1
    assert notation(board, [(BAR, 3), (22, 1)]) == "bar/22* 22/21"
    assert notation(board, []) == "no move"
