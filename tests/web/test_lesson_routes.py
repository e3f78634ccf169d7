import pytest
from fastapi.testclient import TestClient

from chalknet.engine.session import Session
from chalknet.labs.catalog import find_lab
from chalknet.rooms.polls import Question
from chalknet.web.app import create_app

VOTE = {"lab": "perceptron", "experiment": "XOR", "question": "Will it stop?", "choices": ["Yes", "No"], "correct": 1}


@pytest.fixture
def client():
    with TestClient(create_app(), base_url="http://localhost") as client:
        yield client


@pytest.fixture
def room(client):
    room = client.app.state.registry.open(Session(find_lab("perceptron").start()))
    client.headers["authorization"] = f"Bearer {room.key}"
    return room


@pytest.fixture
def polling(room, monkeypatch):
    """What the room was told to do with its question, in order."""
    calls = []
    for name in ("ask", "reveal", "close_question"):

        async def note(question=None, name=name):
            calls.append(question or name)

        monkeypatch.setattr(room, name, note)
    return calls


def show(client, item, beat, *, afresh=False):
    return client.post("/api/lessons/show", params={"beat": beat, "afresh": afresh}, json=item)


def test_the_prediction_asks_and_the_explanation_reveals(client, polling):
    for beat in ("setup", "prediction", "run", "explanation"):
        assert show(client, VOTE, beat, afresh=beat == "setup").status_code == 204
    client.post("/api/lessons/end")
    vote = Question(text="Will it stop?", choices=("Yes", "No"), correct=1)
    assert polling == ["close_question", vote, "reveal", "close_question"]


@pytest.mark.parametrize(("lab", "asked"), [("perceptron", [Question(text="Where?")]), ("lms", [])])
def test_without_choices_the_class_draws_a_boundary_if_there_is_one(client, polling, lab, asked):
    show(client, {"lab": lab, "question": "Where?"}, "prediction", afresh=True)
    assert polling == ["close_question", *asked]


def test_after_a_visit_to_another_lab_the_next_beat_comes_back(client, room):
    show(client, {"lab": "lms"}, "run")
    assert room.player.session.lab.id == "lms"


def test_an_item_that_cannot_be_shown_changes_nothing(client, room, polling):
    refusal = show(client, {"lab": "lms", "experiment": "gone"}, "setup", afresh=True)
    assert (refusal.status_code, refusal.json()["detail"]) == (400, "The lms lab has no experiment 'gone'.")
    assert (room.player.session.lab.id, polling) == ("perceptron", [])


@pytest.mark.parametrize(
    "path", ["lessons/show?beat=run&afresh=true", "lessons/check", "lessons/end", "homework/start", "homework/hand-in"]
)
def test_only_the_owner_of_a_room_is_served(client, path):
    assert client.post(f"/api/{path}", json=VOTE).status_code == 403


def test_a_students_sandbox_gets_no_lessons_and_so_no_answers(client):
    sandbox = client.app.state.registry.open(Session(find_lab("perceptron").start()), "sandbox")
    assert client.get("/api/lessons", headers={"authorization": f"Bearer {sandbox.key}"}).status_code == 403


@pytest.mark.parametrize(("order", "matters"), [("cyclic", False), ("random", True)])
def test_the_teacher_is_told_if_every_seed_gives_the_same_run(client, order, matters):
    room = client.app.state.registry.open(Session(find_lab("perceptron").start(order=order)))
    assignment = client.get("/api/homework", headers={"authorization": f"Bearer {room.key}"}).json()
    assert assignment["seed_matters"] is matters


def test_a_homework_link_that_was_cut_short_is_refused(client, room):
    scene = client.get("/api/homework").json()["scene"]
    signature = {"homework": "Week 1", "student": "Ada"}
    refusal = client.post("/api/homework/start", json={"scene": scene[:-40], "signature": signature})
    assert "cut short" in refusal.json()["detail"]
    assert room.player.session.lab.seed == 0
