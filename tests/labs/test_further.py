import numpy as np
import pytest

from chalknet.data.dataset import Dataset
from chalknet.engine.commands import Reset
from chalknet.engine.scene import open_scene, read_scene, scene_of
from chalknet.engine.session import Session
from chalknet.labs.edits import Handle, SetValues
from chalknet.labs.further.bayes import BayesLab
from chalknet.labs.further.gridworld.lab import GridworldLab
from chalknet.labs.further.hopfield.lab import HopfieldLab
from chalknet.learners.grid import FREE, START, WALL
from tests.labs.soundness import assert_sound, state_of


def stroke(session, name, *places):
    for index, (x, y) in enumerate(places):
        session.apply(Handle(name=name, key=min(index, 1), x=x, y=y), "stroke")


def test_a_drawn_memory_is_recalled_and_survives_a_reset():
    session = Session(HopfieldLab.start(noise=0.15))
    session.apply(Handle(name="add"))
    stroke(session, "memory", (0.5, 0.5), (15.5, 15.5))
    session.apply(Reset(seed=3))
    session.run.advance(5_000)
    np.testing.assert_array_equal(session.lab.learner.state.neurons.reshape(16, 16), 2 * np.eye(16) - 1)


def test_a_stroke_from_ink_erases_the_network_and_recall_mends_it():
    session = Session(HopfieldLab.start(noise=0))
    stroke(session, "network", (0.5, 10.5), (15.5, 10.5))
    assert session.lab.measure()["wrong"] == 16
    session.run.advance(1_000)
    assert session.lab.measure()["wrong"] == 0


def test_every_memory_can_be_forgotten():
    session = Session(HopfieldLab.start())
    for _ in range(5):
        session.apply(Handle(name="forget"))
        assert_sound(session.run)
    assert (session.lab.stored == -1).all()


def test_the_agent_relearns_a_world_that_is_redrawn_under_it():
    session = Session(GridworldLab.start(exploration=1, step_size=1))
    session.run.advance(30_000)
    before = session.lab.measure()["start_value"]
    stroke(session, "paint", (2.5, 6.5))
    stroke(session, "paint", (2.5, 1.5))
    assert session.lab.measure()["start_value"] == before
    session.run.advance(100_000)
    assert 0 < session.lab.measure()["start_value"] < before
    assert session.lab.measure()["value_error"] < 1e-8
    reopened = open_scene(read_scene(scene_of(session).model_dump_json()))
    reopened.run.seek(0)
    reopened.run.seek(session.step)
    assert state_of(reopened.lab) == state_of(session.lab)


def test_brushes_erase_their_own_kind_and_keep_one_start():
    session = Session(GridworldLab.start(world="open"))
    stroke(session, "paint", (0.5, 3.5), (3.5, 3.5))
    stroke(session, "paint", (2.5, 3.5))
    assert session.lab.kinds[30:34].tolist() == [WALL, START, FREE, WALL]
    session.apply(Handle(name="start"))
    stroke(session, "paint", (5.5, 0.5), (7.5, 0.5))
    assert np.flatnonzero(session.lab.kinds == START).tolist() == [7]


@pytest.mark.parametrize("method", ["q_learning", "td", "value_iteration"])
def test_a_world_of_walls_waits_for_a_free_square(method):
    session = Session(GridworldLab.start(method=method))
    session.run.advance(7)
    session.apply(SetValues(values={"world": "yours", "drawn": (WALL,) * 70}))
    assert session.lab.status.kind == "waiting"
    assert_sound(session.run)
    stroke(session, "paint", (4.5, 4.5))
    assert session.run.advance(5)
    assert_sound(session.run)


def test_a_shove_spins_the_pole():
    assert GridworldLab.start(task="pole").after(Handle(name="left")).learner.state.cart[3] < 0


def test_bayes_reports_in_the_files_units():
    random = np.random.default_rng(0)
    x = (random.standard_normal((500, 2)) + 3) * [1e3, 1e-3]
    d = x @ [2.0, 3e6] + 50 + 100 * random.standard_normal(500)
    lab = BayesLab.start(Dataset.of(x, d))
    lab.learner.advance(500)
    h, report, noise = np.column_stack([x, np.ones(500)]), lab.report(), lab.measure()["noise"]
    inverse = np.linalg.pinv(h)
    assert noise == pytest.approx(100, rel=0.1)
    np.testing.assert_allclose(report["weights"], (inverse @ d)[:2], rtol=1e-4)
    np.testing.assert_allclose(report["covariance"], noise**2 * inverse @ inverse.T, rtol=1e-3)
    np.testing.assert_allclose(lab.predict(x), x @ report["weights"] + report["bias"])
