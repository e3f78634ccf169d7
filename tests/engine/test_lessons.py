import json
from pathlib import Path

import pytest

from chalknet.engine.lessons.chapters import chapter_lessons
from chalknet.engine.lessons.file import VERSION, Item, read_lesson
from chalknet.engine.lessons.walk import classifies_in_the_plane, opening_of, take_beat
from chalknet.engine.scene import scene_of
from chalknet.engine.session import Session
from chalknet.errors import InputError
from chalknet.labs.catalog import chapter_of, find_lab, labs
from chalknet.labs.edits import AddPoints

FIXTURES = Path(__file__).parents[1] / "fixtures"
FIRST = (FIXTURES / "version-1.lesson.json").read_bytes()
XOR = Item(lab="perceptron", experiment="XOR", stop=40)


def walk(session, item, beat, *, afresh=False):
    take_beat(session, item, beat, opening_of(item) if afresh else None)
    transport = session.transport
    transport.speed = None
    while transport.hurrying or (transport.playing and session.run.can_advance):
        transport.work(session.runs, session.run, float("inf"))
    return session.step


@pytest.fixture
def session():
    return Session(find_lab("perceptron").start())


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_file_of_each_version_opens_and_runs(session, version):
    lesson = read_lesson((FIXTURES / f"version-{version}.lesson.json").read_bytes())
    assert [item.title for item in lesson.items] == ["Two points", "XOR", ""]
    walk(session, lesson.items[0], "explanation", afresh=True)
    assert session.lab.report()["weights"].tolist() == [1, 1]
    again = lesson.model_dump_json()
    assert read_lesson(b"\xef\xbb\xbf" + again.encode()).model_dump_json() == again


def test_each_chapter_has_every_experiment_in_the_order_of_the_course():
    lessons = chapter_lessons()
    assert [lesson.title for lesson in lessons] == list(dict.fromkeys(map(chapter_of, labs().values())))
    items = [item for lesson in lessons for item in read_lesson(lesson.model_dump_json().encode()).items]
    expected = [(lab.id, index) for lab in labs().values() for index in [None, *range(len(lab.experiments))]]
    assert [(item.lab, item.experiment_index()) for item in items] == expected
    assert all(item.caption and (item.experiment is None or (item.question and item.explanation)) for item in items)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda lesson: lesson.update(version=2), "newer chalknet"),
        (lambda lesson: lesson.update(format="chalknet-scene"), "not a chalknet lesson"),
        (lambda lesson: lesson.update(items="none"), "damaged. items"),
        (lambda lesson: lesson.update(items=[{"lab": "lms"}] * 201), "at most 200"),
        (lambda lesson: lesson["items"].append(7), "Item 4"),
        (lambda lesson: lesson["items"][0].update(correct=2), "Item 1.*not one of the choices"),
        (lambda lesson: lesson["items"][0]["scene"].update(version=99), "Item 1.*newer chalknet"),
        (lambda lesson: lesson["items"][0]["scene"].update(datasets=[]), "Item 1.*damaged"),
        (lambda lesson: lesson["items"][1].update(experiment="NAND"), "Item 2.*no experiment 'NAND'"),
        (lambda lesson: lesson["items"][2].update(lab="gone"), "Item 3.*no lab 'gone'"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(spoil, message):
    lesson = json.loads(FIRST)
    spoil(lesson)
    with pytest.raises(InputError, match=message):
        read_lesson(json.dumps(lesson).encode())


@pytest.mark.parametrize("content", [b"", FIRST[:500], b"\xff\xfe", b"[]"], ids=len)
def test_what_is_not_a_lesson_is_refused(content):
    with pytest.raises(InputError, match="lesson file"):
        read_lesson(content)


def test_the_run_waits_for_its_beat_and_stops_at_its_step(session):
    assert walk(session, XOR, "setup", afresh=True) == 0
    assert [walk(session, XOR, beat) for beat in ("prediction", "run", "explanation")] == [0, 40, 40]
    assert [walk(session, XOR, beat) for beat in ("run", "prediction")] == [40, 0]


def test_skipping_the_run_gives_the_same_result(session):
    walk(session, XOR, "run", afresh=True)
    watched = session.lab.learner.state.model_dump_json()
    walk(session, XOR, "explanation", afresh=True)
    assert session.lab.learner.state.model_dump_json() == watched


def test_points_added_in_class_stay_through_the_item(session):
    walk(session, XOR, "setup", afresh=True)
    count = len(session.lab.data)
    session.apply(AddPoints(xy=[(0.1, 0.2)]))
    for beat in ("run", "setup", "explanation"):
        walk(session, XOR, beat)
        assert len(session.lab.data) == count + 1


def test_a_saved_scene_can_run_from_an_earlier_step(session):
    walk(session, XOR, "run", afresh=True)
    item = Item(lab="perceptron", scene=scene_of(session), start=10, stop=30)
    assert (walk(session, item, "setup", afresh=True), walk(session, item, "run")) == (10, 30)
    assert walk(session, item, "run", afresh=True) == 30
    assert walk(session, item, "explanation", afresh=True) == 30
    assert walk(session, Item(lab="perceptron", scene=item.scene), "setup", afresh=True) == 40


def test_a_boundary_is_asked_for_only_where_there_is_one(session):
    assert classifies_in_the_plane(session)
    assert not classifies_in_the_plane(Session(find_lab("lms").start()))
