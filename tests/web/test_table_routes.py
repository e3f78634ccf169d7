import pytest
from fastapi.testclient import TestClient

from chalknet.engine.session import Session
from chalknet.labs.catalog import find_lab
from chalknet.web.api import tables
from chalknet.web.app import create_app

TABLE = "id,label,x,y\n1,cat,0.5,2\n2,dog,1.5,3\n3,dog,NA,4\n"
CHOICE = {"features": [2, 3], "target": 1}


@pytest.fixture
def client():
    with TestClient(create_app(), base_url="http://localhost") as client:
        yield client


def enter(client):
    room = client.app.state.registry.open(Session(find_lab("perceptron").start()))
    client.headers["authorization"] = f"Bearer {room.key}"
    return room


def upload(client, content=TABLE, **written):
    return client.post("/api/tables", content=content, params=written)


def test_a_table_is_previewed_and_changes_nothing_until_it_is_used(client):
    session = enter(client).player.session
    preview = upload(client).json()
    assert (preview["features"], preview["target"], preview["rows"]) == ([2, 3], 1, [2, 3, 4])
    assert preview["columns"][0] == {"name": "id", "kind": "numbers", "identifier": True, "cells": ["1", "2", "3"]}
    assert (preview["outcome"]["count"], preview["outcome"]["labels"]) == (2, ["cat", "dog"])
    address = f"/api/tables/{preview['token']}"
    assert client.post(f"{address}/check", json={"features": [3], "target": 1}).json()["count"] == 3
    assert session.lab.data.recipe is not None
    assert client.post(f"{address}/use", json=CHOICE).status_code == 204
    assert session.lab.data.x.tolist() == [[0.5, 2], [1.5, 3]]
    assert client.post(f"{address}/use", json=CHOICE).status_code == 410


@pytest.mark.parametrize(
    "choice",
    [{"features": [], "target": 1}, {"features": [1], "target": 2}, {"features": [-1], "target": 1},
     {"features": [2], "target": 9}, {"features": [2], "target": None}, {**CHOICE, "task": "values"}],
)  # fmt: skip
def test_a_bad_choice_is_explained_and_leaves_the_data_alone(client, choice):
    session = enter(client).player.session
    before, address = session.lab.data, f"/api/tables/{upload(client).json()['token']}"
    problem = client.post(f"{address}/check", json=choice).json()["problem"]
    refusal = client.post(f"{address}/use", json=choice)
    assert (refusal.status_code, refusal.json()["detail"]) == (400, problem)
    assert session.lab.data is before


def test_an_ambiguous_table_is_shown_with_its_problem(client):
    enter(client)
    content = "x;c\n1,234;a\n5;b\n"
    assert "could be 1.234 or 1234" in upload(client, content).json()["outcome"]["problem"]
    assert upload(client, content, decimal="comma").json()["outcome"]["problem"] == ""


def test_a_table_belongs_to_its_room(client):
    assert upload(client).status_code == 403
    enter(client)
    token = upload(client).json()["token"]
    enter(client)
    assert client.post(f"/api/tables/{token}/check", json=CHOICE).status_code == 410


def test_what_is_kept_is_bounded(client, monkeypatch):
    monkeypatch.setattr(tables, "MOST_KEPT_BYTES", 1)
    first_room, first = enter(client), upload(client).json()["token"]
    enter(client)
    second = upload(client).json()["token"]
    assert client.post(f"/api/tables/{second}/check", json=CHOICE).status_code == 200
    client.post(f"/api/tables/{second}/forget")
    assert client.post(f"/api/tables/{second}/check", json=CHOICE).status_code == 410
    client.headers["authorization"] = f"Bearer {first_room.key}"
    assert client.post(f"/api/tables/{first}/check", json=CHOICE).status_code == 410


def test_an_oversized_upload_is_refused_by_its_stated_length(client):
    enter(client)
    refusal = client.post("/api/tables", content=TABLE, headers={"content-length": str(2**30)})
    assert (refusal.status_code, refusal.json()["detail"]) == (400, "That file is larger than the limit of 150 MB.")
