"""The class's points, through everything that a presenter can do."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from chalknet.engine.commands import Command
from chalknet.engine.session import Session
from chalknet.errors import InputError
from chalknet.labs.catalog import find_lab
from chalknet.rooms.board import Board, Point

commands = TypeAdapter(Command)


class Lecture:
    def __init__(self):
        self.session = Session(find_lab("mlp").start())
        self.board = Board((), lambda point: None, lambda: None)
        self.board.settle(self.session)
        self._names = map(str, itertools.count())

    def do(self, kind, gesture=None, **fields):
        command, session = commands.validate_python({"type": kind, **fields}), self.session
        with self.board.watching(session, command, gesture):
            session.apply(command, gesture)
        while session.transport.hurrying:
            session.transport.work(session.runs, session.run, 0)
            self.board.settle(session)

    def tap(self, student=1, xy=(0.25, 0.5), quota=5, **fields):
        fields = {"tap": next(self._names), "board": self.board.id, "label": 0, **fields}
        return self.board.add(self.session, [Point(student=student, xy=xy, **fields)], quota)[0]

    @property
    def added(self):
        data = self.session.lab.data
        return data.ids[data.ids >= data.loaded].tolist()


@pytest.fixture
def lecture():
    return Lecture()


def test_a_point_outlives_the_undo_of_a_slider_and_leaves_nothing_to_undo(lecture):
    lecture.do("set", values={"step_size": 0.011})
    assert lecture.tap() == ""
    lecture.do("undo")
    assert lecture.session.lab.settings.step_size != 0.011
    assert (len(lecture.added), lecture.session.undos.past) == (1, [])
    lecture.tap(2)
    lecture.do("redo")
    assert (lecture.session.lab.settings.step_size, len(lecture.added)) == (0.011, 2)


def test_a_tap_waits_while_the_presenter_is_in_the_past(lecture):
    lecture.do("advance", steps=50)
    end = lecture.session.lab.learner.state.model_dump_json()
    lecture.do("seek", step=10)
    assert lecture.tap() == ""
    assert (lecture.added, len(lecture.board.waiting), lecture.session.run.horizon) == ([], 1, 50)
    lecture.session.run.seek(50)
    assert lecture.session.lab.learner.state.model_dump_json() == end
    lecture.board.settle(lecture.session)
    assert (len(lecture.added), len(lecture.board.waiting)) == (1, 0)


def test_what_the_presenter_erases_stays_erased_and_frees_the_quota(lecture):
    assert [lecture.tap(quota=1), lecture.tap(quota=1)] == ["", "You have no points left."]
    lecture.do("erase", ids=lecture.added)
    for command, count in (("undo", 1), ("redo", 0), ("reset", 0)):
        lecture.do(command)
        assert len(lecture.added) == len(lecture.board.points_of(1)) == count
    assert lecture.tap(quota=1) == ""


def test_other_data_is_a_fresh_board_and_undo_brings_the_old_one_back(lecture):
    lecture.tap()
    old = lecture.board.id
    lecture.do("preset", recipe={"preset": lecture.session.lab.presets[1].id})
    assert (lecture.added, lecture.board.points_of(1)) == ([], [])
    assert "picture changed" in lecture.tap(board=old)
    lecture.tap(2)
    lecture.tap(2)
    lecture.do("undo")
    assert len(lecture.added) == len(lecture.board.points_of(1)) == 1
    lecture.do("redo")
    assert len(lecture.added) == 2


def test_a_barred_students_points_go_even_if_moved_or_on_top_of_anothers(lecture):
    lecture.tap(1)
    lecture.tap(2)
    first, second = lecture.added
    for x in (0.1, 0.2, 0.3):
        lecture.do("move", "drag", id=first, xy=(x, 0))
    assert lecture.added == [first, second]
    lecture.board.bar(lecture.session, {1})
    assert lecture.added == [second]
    lecture.do("undo")
    assert lecture.added == [second]
    lecture.board.bar(lecture.session, set())
    assert len(lecture.added) == 2


def test_wild_and_repeated_taps_add_nothing(lecture):
    assert "too far" in lecture.tap(xy=(1e9, 0))
    assert "does not take" in lecture.tap(label=7)
    assert [lecture.tap(tap="same"), lecture.tap(tap="same")] == ["", ""]
    assert len(lecture.added) == 1


STEPS = st.one_of(
    st.tuples(st.sampled_from(["tap", "tap", "undo", "redo", "reset", "back"]), st.just({})),
    st.tuples(st.just("advance"), st.fixed_dictionaries({"steps": st.integers(1, 9)})),
    st.tuples(st.just("seek"), st.fixed_dictionaries({"step": st.integers(0, 9)})),
    st.tuples(st.just("set"), st.sampled_from([{"values": {"step_size": size}} for size in (0.011, 0.012)])),
    st.tuples(st.just("add"), st.just({"xy": [(-0.5, -0.5)]})),
)


@given(st.lists(STEPS, min_size=12, max_size=30))
def test_every_acknowledged_point_ends_up_in_the_data_exactly_once(steps):
    lecture, taps = Lecture(), 0
    for kind, fields in steps:
        if kind == "tap":
            taps += lecture.tap(quota=100) == ""
            continue
        try:
            lecture.do(kind, **fields)
        except InputError:
            assert kind in ("undo", "redo")
    lecture.do("seek", step=10**6)
    assert np.isclose(lecture.session.lab.data.x, (0.25, 0.5), atol=1e-5).all(axis=1).sum() == taps
