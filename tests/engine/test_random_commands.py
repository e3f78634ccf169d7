"""Seeded streams of commands, of every kind and in any order, against every lab."""

import math
import random

import pytest
from pydantic import TypeAdapter, ValidationError

from chalknet.engine.commands import Command
from chalknet.engine.scene import open_scene, scene_of
from chalknet.engine.screen import draw_session
from chalknet.engine.session import Session
from chalknet.errors import InputError
from chalknet.labs.catalog import labs
from chalknet.labs.settings import controls_of
from chalknet.web.frames import encode
from tests.labs.soundness import assert_finite, state_of

commands = TypeAdapter(Command)


def any_value(dice, control):
    if control.slider:
        low, high = control.slider
        # Near the default, since the conformance suite has the extremes, which are slow.
        value = min(max(control.default * dice.uniform(0.3, 2) or low + (high - low) * dice.random() / 4, low), high)
        return round(value) if control.kind == "integer" else value
    choices = [value for value, _ in control.choices]
    if control.kind == "choices":
        return dice.sample(choices, dice.randint(0, len(choices)))
    if control.kind == "layers":
        return [dice.randint(1, 4) for _ in range(dice.randint(0, 2))]
    return dice.choice(choices or [True, False]) if control.kind in ("choice", "flag") else control.default


def any_command(dice, session, picture):
    lab = session.lab
    xy = [dice.uniform(-2, 2), dice.uniform(-2, 2)]
    control = dice.choice(list(controls_of(lab.settings_model()).values()))
    point = dice.choice([0, *lab.data.ids[:50].tolist()])
    handles = {action.handle for action in picture.actions} | {panel.drag for panel in picture.panels}
    handles |= {name for panel in picture.panels for mark in panel.marks for name in (mark.drag, mark.tap)}
    weighted = [
        (8, {"type": "advance", "steps": dice.randint(1, 12)}),
        (5, {"type": "set", "values": {control.name: any_value(dice, control)}}),
        (3, {"type": "add", "xy": [xy], "label": dice.choice([0, 0, 1, 1, 2])}),
        (2, {"type": "move", "id": point, "xy": xy}),
        (2, {"type": "erase", "ids": dice.choice([[point]] * 5 + [None])}),
        (
            3,
            {"type": "handle", "name": dice.choice(sorted(handles)), "key": dice.randint(0, 3), "x": xy[0], "y": xy[1]},
        ),
        (3, {"type": "seek", "step": dice.randint(0, session.run.horizon)}),
        (3, {"type": dice.choice(["undo", "undo", "redo", "back", "step"])}),
        (1, {"type": "reset", "seed": dice.randint(0, 9)}),
        (1, {"type": "preset", "recipe": {"preset": dice.choice([p.id for p in lab.presets] or [""]), "size": 20}}),
        (1, {"type": "experiment", "index": dice.randint(0, 3)}),
        (1, {"type": dice.choice(["pin", "unpin"])}),
        (0.5, {"type": "compare", "lab": lab.id}),
        (1, {"type": dice.choice(["focus", "close"]), "run": dice.randint(0, 1)}),
        (1, {"type": "look", "window": [xy[0], xy[0] + 10 ** dice.uniform(-2, 3), xy[1], xy[1] + 5]}),
    ]
    return dice.choices([command for _, command in weighted], [weight for weight, _ in weighted])[0]


@pytest.mark.parametrize("lab_id", labs())
def test_no_sequence_gives_a_traceback_a_nan_or_a_lost_edit(lab_id, command_streams):
    for seed in range(command_streams):
        dice, session, sent = random.Random(f"{lab_id} {seed}"), Session(labs()[lab_id].start()), []
        screen = draw_session(session)
        try:
            for _ in range(60):
                sent.append(any_command(dice, session, screen.runs[session.focus].picture))
                before = state_of(session.lab), len(session.lab.data)
                try:
                    session.apply(commands.validate_python(sent[-1]))
                except (InputError, ValidationError):
                    assert (state_of(session.lab), len(session.lab.data)) == before
                else:
                    assert sent[-1]["type"] != "add" or len(session.lab.data) == before[1] + 1
                while session.transport.hurrying:
                    session.transport.work(session.runs, session.run, math.inf)
                screen = draw_session(session, detail=0.3)
                assert_finite([screen.runs, screen.overlay])
                encode(screen)
            replayed = open_scene(scene_of(session))
            replayed.run.seek(0)
            replayed.run.checkpoints = replayed.run.checkpoints[:1]
            replayed.run.seek(session.run.step)
            assert state_of(replayed.lab) == state_of(session.lab)
        except Exception as error:
            raise AssertionError(f"with seed {seed}, after {sent}") from error
