import csv
import io

import numpy as np
import pytest

from chalknet import notebook
from chalknet.data import bundled
from chalknet.data.dataset import Dataset
from chalknet.engine.commands import Reset, TryExperiment
from chalknet.engine.script import script_of
from chalknet.engine.session import Session
from chalknet.engine.tables_out import curves_csv, data_csv, weights_csv
from chalknet.labs.catalog import labs
from chalknet.labs.edits import AddPoints, ErasePoints, MovePoint, SetValues


def rows(text):
    return list(csv.reader(io.StringIO(text)))


def assert_reproduced(session):
    script, names = script_of(session.run.branch()), {}
    exec(script, names)
    assert names["lab"].learner.state.model_dump_json() == session.lab.learner.state.model_dump_json()
    return script


@pytest.mark.parametrize("lab_id", labs())
def test_every_labs_script_reproduces_its_run_and_its_tables_are_written(lab_id):
    session = Session(notebook.start(lab_id, seed=3))
    session.run.advance(7)
    if session.lab.tasks:
        session.apply(AddPoints(xy=[(0.25, -0.5)]))
    session.run.advance(5)
    assert "SCENE" not in assert_reproduced(session)
    assert len(rows(weights_csv(session.lab))) > 1
    assert rows(curves_csv(session.run))[-1][0] == str(session.step)


@pytest.mark.parametrize(
    ("data", "packed"),
    [
        ("xor", False),
        (notebook.preset("perceptron", "xor", 33, 0.4, 0.2), False),
        (bundled.iris(), False),
        (bundled.wine(), True),
    ],
    ids=["preset", "resized", "small", "large"],
)
def test_a_script_brings_its_data_and_edits(data, packed):
    session = Session(notebook.start("perceptron", data, order="random"))
    for edit in (MovePoint(id=2, xy=(1, 1)), SetValues(values={"step_size": 0.3}), ErasePoints(ids=[4])):
        session.run.advance(11)
        session.apply(edit)
    assert ("SCENE" in assert_reproduced(session)) == packed
    session.apply(Reset())
    session.run.advance(30)
    assert_reproduced(session)


def test_exported_data_reads_back_the_same(tmp_path):
    for data in (bundled.penguins(), notebook.preset("perceptron", "xor")):
        file = tmp_path / "data.csv"
        file.write_text(data_csv(notebook.start("perceptron", data)), encoding="utf-8", newline="")
        again = notebook.table(file)
        np.testing.assert_array_equal(again.x, data.x)
        np.testing.assert_array_equal(again.d, data.d)


def test_weights_are_in_the_users_units():
    lab = notebook.start("perceptron", bundled.penguins(), order="shuffled")
    lab.learner.advance(500)
    table = rows(weights_csv(lab))[1:]
    weights, bias = (np.array([row[2:] for row in table if row[0] == name], float) for name in ("weights", "bias"))
    np.testing.assert_allclose(lab.data.x @ weights.T + bias.T, lab.learner.scores(lab.samples.x), atol=1e-8)


def test_a_users_words_never_become_a_spreadsheet_formula():
    data = Dataset.of([[0.0], [-1.5]], [0, 1], labels=["=1+1", "-1"], features=["@SUM(A1)"], target="+x")
    assert rows(data_csv(notebook.start("perceptron", data))) == [
        ["'@SUM(A1)", "'+x"],
        ["0.0", "'=1+1"],
        ["-1.5", "-1"],
    ]


@pytest.mark.parametrize("lab_id", ["kmeans", "bases"])
def test_a_script_starts_where_an_experiment_placed_the_weights(lab_id):
    session = Session(notebook.start(lab_id))
    session.apply(TryExperiment(index=0))
    session.run.advance(3)
    assert_reproduced(session)
