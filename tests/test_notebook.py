import numpy as np
import pytest

from chalknet import notebook
from chalknet.data import bundled
from chalknet.engine.links import link_of
from chalknet.engine.scene import scene_of
from chalknet.engine.session import Session
from chalknet.labs.edits import AddPoints
from tests.docs_examples import python_blocks


@pytest.mark.parametrize("example", python_blocks("python.md"), ids=lambda _: "example")
def test_the_documented_examples_hold(example):
    assert "assert" in example
    exec(example, {})


def test_a_scene_loads_and_replays_from_a_file_and_from_a_link(tmp_path):
    session = Session(notebook.start("perceptron", "overlap", order="random", seed=4))
    session.run.advance(50)
    session.apply(AddPoints(xy=[(0.1, 0.2)]))
    session.run.advance(50)
    file = tmp_path / "scene.json"
    file.write_text(scene_of(session).model_dump_json(), encoding="utf-8")
    for source in (file, f"http://example.test/labs/perceptron#scene={link_of(scene_of(session))}"):
        for lab in (notebook.load(source), notebook.replay(source)):
            assert lab.learner.state.model_dump_json() == session.lab.learner.state.model_dump_json()


def test_a_table_is_read_as_the_bundled_set_is():
    data = notebook.table("server/chalknet/data/sets/iris.csv")
    np.testing.assert_array_equal(data.x, bundled.iris().x)
    assert data.labels == bundled.iris().labels
