from pathlib import Path

import numpy as np
import pytest
import scipy

from chalknet.data import downloads
from chalknet.engine.screen import draw_run
from chalknet.engine.session import Session
from chalknet.labs.applications.lenet import pad
from chalknet.labs.applications.lenet.evidence import Verdicts
from chalknet.labs.applications.lenet.lab import LenetLab
from chalknet.labs.edits import Handle, SetValues
from tests.labs.soundness import assert_sound

EXTERNAL = Path(__file__).parents[3] / "shared" / "data" / "external"
needs_usps = pytest.mark.skipif(not EXTERNAL.exists(), reason="the USPS digits are not beside this checkout")

# Each stroke is a smooth curve through points written as xy, on a grid of 10 × 10.
HANDS = [
    ["59 27 24 40 72 76 59"],
    ["59 50"],
    ["27 49 77 54 20", "20 80"],
    ["28 59 77 45", "45 73 50 21"],
    ["39 14", "14 84", "69 60"],
    ["39 25", "25 56 73 50 21", "39 89"],
    ["69 36 22 40 72 54 22"],
    ["19 89", "89 40"],
    ["78 59 27 55 72 50 22 55 78"],
    ["78 49 27 45 78", "78 60"],
]


def drawn(hand, size=0.8, corner=(0.1, 0.1), slant=0.0):
    """The handles that the pad sends."""
    for stroke in hand:
        points = np.array([[int(x), int(y)] for x, y in stroke.split()]) / 9
        curve = scipy.interpolate.CubicSpline(np.linspace(0, 1, len(points)), points)(np.linspace(0, 1, 24))
        for index, (x, y) in enumerate(corner + size * curve @ [[1, 0], [slant, 1]]):
            yield Handle(name=pad.PAD, key=min(index, 1), x=x, y=y)


def strokes_of(handles):
    strokes = ()
    for handle in handles:
        strokes = pad.extended(strokes, handle.x, handle.y, starts=not handle.key)
    return strokes


def panel_of(session, name):
    return next(panel for panel in draw_run(session.run).panels if panel.id == name)


@pytest.fixture
def no_usps(tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "data_folder", lambda: tmp_path)
    monkeypatch.delenv("CHALKNET_DATA", raising=False)


@pytest.mark.parametrize("dataset", ["mnist", pytest.param("usps", marks=needs_usps)])
def test_drawn_digits_are_read_at_any_size_place_and_slant(dataset, monkeypatch):
    monkeypatch.setenv("CHALKNET_DATA", str(EXTERNAL))
    lab = LenetLab.start(dataset=dataset, recipe="best", passes=7)
    lab.learner.advance(10**6)
    for way in [(0.9, (0.05, 0.05), 0), (0.12, (0.8, 0.05), 0), (0.4, (-0.1, 0.6), 0.35)]:
        images = np.array([pad.image_of(strokes_of(drawn(hand, *way)), dataset) for hand in HANDS])
        assert (lab.learner.predict(images) == np.arange(10)).sum() >= 9
        assert images.mean() == pytest.approx(lab.learner.x.mean(), abs=0.08)


def test_the_pad_changes_only_the_view_and_takes_any_scribble():
    session = Session(LenetLab.start())
    session.run.advance(5)
    session.apply(Handle(name=pad.PAD, x=0.5, y=0.5))
    assert assert_sound(session.run).panels[0].title.startswith("Your digit")
    for handle in drawn(["15 85"]):
        session.apply(handle)
    assert_sound(session.run)
    assert not session.run.edits
    session.apply(Handle(name="clear"))
    assert panel_of(session, "pad").title == "Pad"
    for key in (0, 1):
        scribble = [Handle(name=pad.PAD, key=key, x=x, y=y) for x, y in np.random.default_rng(0).random((900, 2))]
        assert_sound(Session(LenetLab.start(strokes=strokes_of(scribble))).run)


@pytest.mark.parametrize(("network", "copies"), [("shared", 64), ("untied", 1)])
def test_pointing_at_a_kernel_shows_every_copy(network, copies):
    session = Session(LenetLab.start(network=network))
    sensors = next(mark for mark in panel_of(session, "network").marks if mark.hover)
    left, bottom, right, top = sensors.corners[3]
    session.apply(Handle(name=sensors.hover, key=sensors.keys[3], x=(left + right) / 2, y=(bottom + top) / 2))
    assert (session.lab.settings.map, session.lab.settings.weight) == (3, 12)
    assert [len(mark.xy) for mark in panel_of(session, "network").marks if mark.kind == "points"] == [copies] * 2
    for index in range(0, len(sensors.keys), 11):
        x, y = sensors.corners[index, :2]
        session.apply(Handle(name=sensors.hover, key=sensors.keys[index], x=x, y=y))
        assert_sound(session.run)


@pytest.mark.parametrize(("layer", "unit"), [(0, 0), (0, 29), (1, 6), (1, 15)])
def test_the_receptive_field_holds_just_the_pixels_that_matter(layer, unit):
    session = Session(LenetLab.start(layer=layer, unit=unit, map=5))
    marks, learner = panel_of(session, "network").marks, session.lab.learner
    field = next(mark.corners[0] for mark in marks if mark.kind == "boxes" and mark.fill == 0.15)
    signals = [learner.network.signals(learner.state.weights, x)[layer][5].flat[unit] for x in np.eye(257, 256)]
    rows, columns = np.divmod(np.flatnonzero(np.array(signals[:256]) != signals[256]), 16)
    edges = np.array([columns.min(), 15 - rows.max(), columns.max() + 1, 16 - rows.min()])
    np.testing.assert_allclose(field, np.tile(marks[0].xy[0], 2) + marks[0].room[0] * (edges / 16 - 0.5), atol=1e-4)


def test_clicking_a_mistake_shows_it():
    session = Session(LenetLab.start())
    session.run.advance(2_000)
    worst = panel_of(session, "mistakes").marks[0].keys[0]
    session.apply(Handle(name="mistake", key=worst))
    label, reading = session.lab.digits.test_d[worst], session.lab.verdicts.readings[worst]
    assert label != reading
    assert panel_of(session, "network").title == f"A test {label}, read as {reading}"


def test_rejection_refuses_the_smallest_leads_first():
    leads = np.linspace(1, 0.01, 200)
    outputs, labels = np.outer(leads, np.eye(10)[0]), np.zeros(200, int)
    labels[[10, 180, 190]] = 1
    assert Verdicts(outputs, labels).rejection == 20 / 200
    assert Verdicts(outputs, 0 * labels).rejection == 0
    assert Verdicts(outputs, 0 * labels + 1).rejection == 1


def test_held_out_digits_do_not_train():
    lab = LenetLab.start(holdout=0.25, recipe=1989)
    assert len(lab.learner.x) == 3_000
    assert "validation_error" in lab.measure()


def test_without_usps_it_waits_and_offers_the_button(no_usps):
    session = Session(LenetLab.start(dataset="usps"))
    assert "chalknet data get usps" in session.lab.status.message
    assert [action.handle for action in assert_sound(session.run).actions if action.kind == "download"] == ["usps"]


@needs_usps
@pytest.mark.parametrize("dataset", ["mnist", "usps"])
def test_the_button_moves_on_to_the_fetched_digits(no_usps, dataset):
    session = Session(LenetLab.start(dataset=dataset))
    downloads.get("usps", EXTERNAL)
    session.apply(Handle(name="usps"))
    session.apply(SetValues(values={"step_size": 0.002}))
    assert session.run.advance(10) == 10
    session.run.seek(0)
    assert len(session.lab.learner.x) == 7_291
    assert all(action.kind != "download" for action in assert_sound(session.run).actions)
