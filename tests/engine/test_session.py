import math

import pytest
from pydantic import TypeAdapter, ValidationError

from chalknet import notebook
from chalknet.engine import checkpoints, timeline
from chalknet.engine.commands import Command
from chalknet.engine.history import MOST_ROWS
from chalknet.engine.screen import draw_session
from chalknet.engine.session import Session
from chalknet.errors import InputError, explain

commands = TypeAdapter(Command)


def do(session, type, gesture=None, **fields):
    session.apply(commands.validate_python({"type": type, **fields}), gesture)
    while session.transport.due(session.runs, session.run, 0) == 0 and not session.transport.playing:
        session.transport.work(session.runs, session.run, math.inf)


def state(session):
    return [(run.lab.learner.state.model_dump_json(), run.lab.data.x.tobytes()) for run in session.runs]


@pytest.fixture
def session():
    return Session(notebook.start("perceptron", "overlap", order="random"))


def test_an_edit_in_the_past_branches_and_undo_brings_the_old_future_back(session):
    do(session, "advance", steps=200)
    do(session, "add", xy=[(1, 1)])
    do(session, "advance", steps=300)
    future = state(session)
    do(session, "seek", step=100)
    do(session, "set", values={"step_size": 0.1})
    assert session.run.horizon == 100
    do(session, "undo")
    assert (session.step, session.run.horizon) == (100, 500)
    do(session, "seek", step=500)
    assert state(session) == future
    do(session, "redo")
    assert session.lab.settings.step_size == 0.1


def test_playing_on_from_the_past_replays_the_edits(session):
    do(session, "advance", steps=20)
    do(session, "add", xy=[(1, 1)])
    do(session, "advance", steps=20)
    future = state(session)
    do(session, "seek", step=3)
    do(session, "advance", steps=37)
    assert state(session) == future


def test_one_gesture_is_one_undo(session):
    before = state(session)
    for x in (0.1, 0.2, 0.3):
        do(session, "move", "drag", id=0, xy=(x, x))
    do(session, "undo")
    assert state(session) == before
    assert not session.undos.past


def test_a_setting_that_only_shows_something_survives_rewind_and_cuts_no_future(session):
    do(session, "advance", steps=50)
    do(session, "seek", step=10)
    do(session, "set", values={"show_best": True})
    do(session, "seek", step=0)
    assert (session.lab.settings.show_best, session.run.horizon) == (True, 50)


def test_next_event_stops_on_the_next_mistake(session):
    for updates in (1, 2, 3):
        do(session, "event")
        assert session.lab.updates == updates
        assert session.lab.learner.state.updated_at[0] == session.step


def test_a_new_point_wakes_a_converged_run():
    session = Session(notebook.start("perceptron", "wide"))
    do(session, "advance", steps=10_000)
    assert session.lab.status.kind == "converged"
    do(session, "add", xy=[(1.5, 1.5)], label=0)
    assert session.lab.status.kind == "running"


@pytest.mark.parametrize(
    "command",
    [
        {"type": "set", "values": {"step_size": -1}},
        {"type": "set", "values": {"nonsense": 1}},
        {"type": "add", "xy": [(math.nan, 0)]},
        {"type": "move", "id": 10**6, "xy": (0, 0)},
        {"type": "preset", "recipe": {"preset": "nonsense"}},
        {"type": "preset", "recipe": {"preset": "xor", "size": 10**7}},
        {"type": "lab", "lab": "nonsense"},
        {"type": "handle", "name": "weights", "key": 5},
        {"type": "experiment", "index": 99},
        {"type": "close", "run": 0},
        {"type": "sweep", "parameter": "show_best", "steps": 5},
        {"type": "undo"},
    ],
    ids=str,
)
def test_a_refused_command_changes_nothing(session, command):
    do(session, "advance", steps=10)
    before = state(session)
    with pytest.raises((InputError, ValidationError)):
        do(session, **command)
    assert state(session) == before
    assert not session.undos.past


def test_drawn_points_come_along_to_another_lab_but_a_preset_does_not(session):
    do(session, "lab", lab="mlp")
    assert session.lab.data.recipe.preset == session.lab.presets[0].id
    do(session, "add", xy=[(0.5, 0.5)])
    drawn = session.lab.data
    do(session, "lab", lab="perceptron")
    assert session.lab.data is drawn


def test_checkpoints_and_curves_stay_bounded_and_rewind_stays_exact(session, monkeypatch):
    monkeypatch.setattr(timeline, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(checkpoints, "MOST_BYTES", 200_000)
    states = {}
    for _ in range(600):
        session.run.advance(97)
        session.run.metrics()
        states[session.step] = state(session)
    assert 5 < len(session.run.checkpoints) < 40
    assert len(session.run.history.rows) <= MOST_ROWS
    for step in list(states)[::-41]:
        do(session, "seek", step=step)
        assert state(session) == states[step]


def test_compared_runs_share_data_and_samples_but_not_settings(session):
    do(session, "compare", lab="perceptron")
    do(session, "set", values={"step_size": 0.5})
    do(session, "advance", steps=70)
    do(session, "add", xy=[(1, 1)])
    do(session, "advance", steps=30)
    first, second = (run.lab for run in session.runs)
    assert (first.step, second.step, len(first.data), len(second.data)) == (100, 100, 81, 81)
    assert (first.learner.state.weights == 2 * second.learner.state.weights).all()
    screen = draw_session(session)
    assert [run.label for run in screen.runs] == ["A: step size 1", "B: step size 0.5"]
    assert len(screen.overlay.marks) == 2


def test_different_labs_compare_on_the_same_hold_out(session):
    do(session, "compare", lab="mlp")
    do(session, "set", values={"holdout": 0.25})
    do(session, "advance", steps=50)
    first, second = (run.lab for run in session.runs)
    assert len(first.samples.test_x) == 20
    assert (first.samples.test_x == second.samples.test_x).all()
    assert draw_session(session).overlay.y.name.endswith("error")


def test_a_ghost_holds_still_behind_the_next_run(session):
    def pinned():
        return [
            (m.a, m.b, m.c)
            for m in draw_session(session).runs[0].picture.panels[0].marks
            if m.legend == "pinned" and m.kind == "boundary"
        ]

    do(session, "advance", steps=40)
    do(session, "pin")
    before = pinned()
    do(session, "reset", seed=9)
    do(session, "advance", steps=15)
    assert pinned() == before != []
    do(session, "unpin")
    assert not pinned()


def test_any_run_of_a_sweep_opens_as_if_it_had_been_run_by_hand(session):
    do(session, "sweep", steps=300)
    assert len(session.transport.sweep.trials) == 20
    assert "median" in draw_session(session).sweep.summary
    do(session, "handle", name="trial", key=7)
    by_hand = Session(notebook.start("perceptron", "overlap", order="random", seed=7))
    do(by_hand, "advance", steps=300)
    assert state(session) == state(by_hand)


@pytest.mark.parametrize(("parameter", "count"), [("step_size", 12), ("order", 3), ("bias", 2)])
def test_a_sweep_covers_the_parameter(session, parameter, count):
    do(session, "sweep", parameter=parameter, steps=20)
    tried = {getattr(trial.branch.now.settings, parameter) for trial in session.transport.sweep.trials}
    assert len(tried) == count == len(draw_session(session).sweep.panels[0].marks[1].xy)


def points(session):
    return {run.lab.data.x.tobytes() for run in session.runs}


def test_a_setting_changed_in_the_past_leaves_compared_runs_on_the_same_points(session):
    do(session, "compare", lab="perceptron")
    do(session, "advance", steps=50)
    do(session, "add", xy=[(1, 1)])
    do(session, "seek", step=20)
    do(session, "set", values={"step_size": 0.5})
    do(session, "advance", steps=60)
    assert len(points(session)) == 1


def test_a_point_added_in_the_past_of_a_run_that_stopped_early_reaches_every_run():
    session = Session(notebook.start("perceptron", "wide"))
    do(session, "compare", lab="mlp")
    do(session, "advance", steps=500)
    assert session.runs[0].step < 400
    do(session, "add", xy=[(1, 1)])
    do(session, "seek", step=400)
    do(session, "add", xy=[(0, 1)])
    assert len(points(session)) == 1


@pytest.mark.parametrize("network", ["mlp", "optimizers", "pruning"])
def test_a_network_and_a_line_share_a_curve_and_a_stage_in_regression(network):
    session = Session(notebook.start("lms"))
    do(session, "compare", lab=network)
    do(session, "advance", steps=20)
    screen, lab = draw_session(session), session.lab
    trained = ~lab.samples.held_out
    misses = lab.predict(lab.data.x[trained]) - lab.data.d[trained]
    assert screen.overlay.y.name == "mse"
    assert screen.overlay.marks[1].xy[-1, 1] == pytest.approx((misses**2).mean(), rel=1e-5)
    assert all(run.picture.panels[0].editable for run in screen.runs)


def test_a_ghost_or_a_run_of_an_unrelated_lab_takes_no_curves_away(session):
    do(session, "lab", lab="kmeans")
    do(session, "pin")
    do(session, "lab", lab="perceptron")
    do(session, "compare", lab="perceptron")
    do(session, "compare", lab="pca")
    assert len(draw_session(session).overlay.marks) == 2


def test_diverged_runs_do_not_push_the_others_off_a_sweeps_axes():
    session = Session(notebook.start("wiener"))
    do(session, "sweep", parameter="step_size", steps=300)
    sweep = draw_session(session).sweep
    sound = [trial.metrics["mse"] for trial in session.transport.sweep.trials if trial.status != "diverged"]
    assert "diverged" in sweep.summary
    assert all(panel.y.low <= min(sound) and max(sound) <= panel.y.high < 100 for panel in sweep.panels)


def test_reset_returns_to_the_start_that_an_experiment_arranged():
    session = Session(notebook.start("kmeans"))
    do(session, "experiment", index=0)
    start = state(session)
    do(session, "advance", steps=3)
    do(session, "reset")
    assert state(session) == start


@pytest.mark.parametrize(
    ("lab", "values", "sentence"),
    [
        ("neuron", {"gain": -1}, "Gain B (gain) must be a number from 0.01 to 10,000."),
        ("neuron", {"activation": "x"}, "Activation (activation) must be one of linear, sign, tanh, radial."),
        ("equalizer", {"channel": [1, 3]}, "must be a list of up to 6 items, each a number from -2 to 2."),
    ],
)
def test_a_bad_setting_is_told_what_it_may_be(lab, values, sentence):
    with pytest.raises(ValidationError) as refusal:
        do(Session(notebook.start(lab)), "set", values=values)
    assert explain(refusal.value).endswith(sentence)
