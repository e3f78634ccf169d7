"""What every lab must do. A new lab is picked up without any change here."""

import contextlib
from time import perf_counter

import numpy as np
import pytest
from pydantic import ValidationError

from chalknet.data.dataset import SIGN_LABELS, Dataset
from chalknet.engine.scene import open_scene, read_scene, scene_of
from chalknet.engine.screen import draw_run, draw_session
from chalknet.engine.session import Session
from chalknet.engine.setups import for_experiment
from chalknet.engine.timeline import Timeline
from chalknet.errors import InputError
from chalknet.labs.catalog import find_lab, labs
from chalknet.labs.edits import AddPoints, ErasePoints, Handle, MovePoint, SetValues
from chalknet.labs.settings import controls_of
from chalknet.labs.stage import DATA_HANDLE
from chalknet.web.frames import encode
from tests.labs.soundness import assert_sound, state_of

every_lab = pytest.mark.parametrize("lab_type", labs().values(), ids=labs().keys())
every_data_lab = pytest.mark.parametrize(
    "lab_type", [lab for lab in labs().values() if lab.tasks], ids=lambda lab: lab.id
)
EXPERIMENTS = [
    pytest.param(lab, experiment, id=f"{lab.id}-{index}")
    for lab in labs().values()
    for index, experiment in enumerate(lab.experiments)
]


def ran(lab, steps):
    run = Timeline.starting(lab)
    assert_sound(run)
    run.advance(steps)
    assert_sound(run)
    return run


def extremes(control):
    if control.kind in ("number", "integer"):
        return [int(end) if control.kind == "integer" else end for end in (control.low, control.high)]
    choices = [value for value, _ in control.choices]
    return {
        "flag": [not control.default],
        "choice": choices,
        "choices": [(), tuple(choices[-1:]), tuple(choices)],
        "layers": [(), (1,), (int(control.high or 1),) * (control.most or 1)],
        "numbers": [(), (0.0,) * len(control.default or ())] if control.kind == "numbers" else [],
    }[control.kind]


def awkward_data(lab_type):
    task = lab_type.tasks[0]
    width = min(max(2, lab_type.least_features), lab_type.most_features)
    random = np.random.default_rng(1)

    def data(x, classes=2):
        x = np.asarray(x, dtype=float)
        d = np.arange(len(x)) % classes
        if task == "classes":
            return Dataset.of(x, d, labels=SIGN_LABELS if classes <= 2 else "abc")
        return Dataset.of(x, d + 0.5 * x[:, 0] if task == "values" else None)

    cloud = random.standard_normal((40, width))
    yield "no points", data(np.empty((0, width)))
    yield "one point", data(cloud[:1])
    yield "two points", data(cloud[:2])
    yield "one class", data(cloud, classes=1)
    yield "identical points", data(np.ones((12, width)))
    yield "all at the origin", data(np.zeros((12, width)))
    yield "collinear", data(np.outer(np.linspace(-1, 1, 12), np.ones(width)))
    yield "vertical", data(np.where(np.arange(width) == 0, (np.arange(40) % 2 * 2 - 1.0)[:, None], cloud))
    yield "each point twice", data(np.repeat(cloud[:6], 2, axis=0))
    yield "thousands and thousandths", data((cloud + 3) * np.geomspace(1e3, 1e-3, width))
    yield "huge", data(cloud * 1e12)
    if lab_type.least_features == 1:
        yield "one feature", data(cloud[:, :1])
    if lab_type.most_features >= 5:
        yield "five features", data(random.standard_normal((40, 5)))
    if task == "classes" and lab_type.most_classes > 2:
        yield "three classes", data(cloud, classes=3)
    if task == "points":
        yield "labels to ignore", Dataset.of(cloud, np.arange(40) % 2, labels=SIGN_LABELS)


@every_lab
def test_it_is_fully_declared(lab_type):
    assert find_lab(lab_type.id) is lab_type
    assert 2 <= len(lab_type.experiments) <= 4
    assert any(experiment.fails for experiment in lab_type.experiments)
    assert all(control.help for control in controls_of(lab_type.settings_model()).values())
    assert bool(lab_type.presets) == bool(lab_type.tasks)


@every_lab
def test_defaults_run_and_encode(lab_type):
    session = Session(lab_type.start())
    assert session.lab.status.kind == "running"
    assert session.run.advance(30) > 0
    assert assert_sound(session.run).card.formulas
    assert (lab_type.score or next(iter(session.run.metrics()))) in session.run.metrics()
    assert encode(draw_session(session)).message(set(), 0)


@every_lab
def test_every_preset_runs(lab_type):
    for preset in lab_type.presets:
        ran(lab_type.start(preset.id), 12)


@every_lab
def test_splitting_a_run_and_looking_at_it_change_nothing(lab_type):
    setups = [lambda e=experiment: for_experiment(lab_type, e) for experiment in lab_type.experiments]
    setups += [lambda v=values: lab_type.start(**v) for values in [{}, *lab_type.variants]]
    for start in setups:
        whole, split = start(), Timeline.starting(start())
        whole.learner.advance(100)
        for count in (1, 36, 63):
            split.lab.learner.advance(count)
            draw_run(split, phase=0.5)
        assert state_of(split.lab) == state_of(whole)


def edited_session(lab_type):
    """Returns the session, and its state at each step."""
    session, states = Session(lab_type.start()), {}
    ids = session.lab.data.ids.tolist()
    edits = {3: AddPoints(xy=[(0.3, -0.4)], label=1)} if lab_type.tasks else {}
    if len(ids) > 2:
        edits |= {7: MovePoint(id=ids[0], xy=(-0.5, 0.2)), 11: ErasePoints(ids=[ids[1]])}
    for turn in range(16):
        if turn in edits:
            session.apply(edits[turn])
        states[session.step] = state_of(session.lab)
        session.run.advance(1)
    states[session.step] = state_of(session.lab)
    return session, states


@every_lab
def test_rewind_is_exact(lab_type):
    session, states = edited_session(lab_type)
    for step in np.random.default_rng(0).permutation(list(states)):
        session.run.seek(int(step))
        assert state_of(session.lab) == states[step]
        assert_sound(session.run)


@every_lab
def test_a_saved_scene_reopens_identically(lab_type):
    session, states = edited_session(lab_type)
    reopened = open_scene(read_scene(scene_of(session).model_dump_json()))
    assert scene_of(reopened).model_dump_json() == scene_of(session).model_dump_json()
    for each in (session, reopened):
        each.run.advance(20)
    assert state_of(reopened.lab) == state_of(session.lab)
    reopened.run.seek(min(states))
    assert state_of(reopened.lab) == states[min(states)]


@every_lab
def test_parameter_extremes_give_finite_frames(lab_type):
    controls = controls_of(lab_type.settings_model())
    for name, control in controls.items():
        context = {other: allowed[0] for other, allowed in control.when.items()}
        for value in extremes(control):
            session = Session(lab_type.start(**context))
            session.run.advance(3)
            try:
                session.apply(SetValues(values={name: value}))
            except (InputError, ValidationError):
                assert control.kind not in ("flag", "choice"), f"{name}={value} is offered but refused"
                continue
            session.run.advance(40, deadline=perf_counter() + 0.2)
            try:
                assert_sound(session.run)
            except Exception as error:
                raise AssertionError(f"with {name}={value}") from error


@every_lab
def test_handles_keep_the_run_sound(lab_type):
    run = ran(lab_type.start(), 5)
    picture = draw_run(run)
    names = {action.handle for action in picture.actions} | {panel.drag for panel in picture.panels}
    names |= {name for panel in picture.panels for mark in panel.marks for name in (mark.drag, mark.tap, mark.hover)}
    for name in sorted(names - {"", DATA_HANDLE}):
        for key, x, y in ((0, 0.3, -0.2), (1, 0.0, 0.0), (2**31 - 1, 1.0, 1.0), (0, 1e15, -1e15)):
            session = Session(lab_type.start())
            session.run.advance(5)
            with contextlib.suppress(InputError, ValidationError):
                session.apply(Handle(name=name, key=key, x=x, y=y))
            assert_sound(session.run)
            session.run.advance(5)
            assert_sound(session.run)
    with pytest.raises(InputError):
        Session(lab_type.start()).apply(Handle(name="no such handle"))


@every_data_lab
def test_awkward_data_gives_finite_frames(lab_type):
    for name, data in awkward_data(lab_type):
        for scale in ("auto", "none"):
            try:
                run = ran(lab_type.start(data, scale=scale), 30)
                with contextlib.suppress(InputError):
                    assert len(run.lab.predict(data.x)) == len(data)
            except Exception as error:
                raise AssertionError(f"on {name}, scale={scale}") from error


@every_data_lab
def test_it_waits_without_points_and_starts_once_they_are_added(lab_type):
    session = Session(lab_type.start())
    session.run.advance(3)
    session.apply(ErasePoints())
    assert session.lab.status.kind == "waiting"
    assert_sound(session.run)
    for index, xy in enumerate(np.random.default_rng(2).uniform(-1, 1, (24, 2)).tolist()):
        session.apply(AddPoints(xy=[xy], label=index % 2))
        session.run.advance(1)
        assert_sound(session.run)
    assert session.lab.status.kind != "waiting"
    assert session.step > 3


@pytest.mark.parametrize(("lab_type", "experiment"), EXPERIMENTS)
def test_the_experiment_comes_out_as_its_text_says(lab_type, experiment):
    assert experiment.check(ran(for_experiment(lab_type, experiment), experiment.steps).lab)
