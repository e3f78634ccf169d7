"""The equalizer, CDMA and antenna labs, as people handle them."""

import numpy as np
import pytest

from chalknet.engine.session import Session
from chalknet.labs.applications.antenna import AntennaLab
from chalknet.labs.edits import Handle, SetValues
from chalknet.labs.linear.cdma import CdmaLab
from chalknet.labs.linear.equalizer.lab import EqualizerLab
from chalknet.labs.settings import controls_of
from tests.labs.soundness import assert_sound


def test_dragging_a_tap_changes_the_channel_and_training_starts_again():
    session = Session(EqualizerLab.start())
    session.run.advance(3_000)
    session.apply(Handle(name="tap", key=5, x=5, y=-0.3))
    assert session.lab.settings.channel == (0.25, 1, 0.45, 0.4, 0, -0.3)
    assert (session.step, session.lab.status.message) == (3_000, "Learning from known symbols.")
    session.run.advance(5_000)
    assert session.lab.measure()["mse"] < 1.3 * session.lab.measure()["least_mse"]


def test_the_error_formula_is_shown_only_where_it_holds():
    def predicted(channel, **values):
        return EqualizerLab.start(method="zero_forcing", channel=channel, **values).chances

    assert predicted((0, -2, 1), noise=0.8) == pytest.approx(predicted((1, 0.5), noise=0.4))
    assert predicted((1, 0.5, 0.2)) is predicted((1, 0.5), symbols="four") is predicted((0.1, 1)) is None


def test_dragging_a_user_changes_only_that_users_loudness():
    session = Session(CdmaLab.start(users=5))
    session.apply(Handle(name="loudness", key=3, y=17))
    session.apply(Handle(name="loudness", key=1, y=-4))
    assert session.lab.learner.loudness.tolist() == [0, -4, 3, 17, 3]


@pytest.mark.parametrize(("method", "steps"), [("pilot", 3_000), ("ica", 40)])
def test_a_null_follows_a_dragged_jammer_and_a_new_one(method, steps):
    session = Session(AntennaLab.start(method=method))
    session.run.advance(steps)
    session.apply(Handle(name="transmitter", key=1, x=-1, y=0.4))
    session.apply(Handle(name="add"))
    session.run.advance(steps)
    wanted, *jammers = session.lab.report()["gains"]
    assert session.lab.settings.angles[1] == -68.2
    assert len(jammers) == 4
    assert max(jammers) < wanted - 28


@pytest.mark.parametrize("lab_type", [EqualizerLab, CdmaLab, AntennaLab])
def test_mixed_extremes_give_finite_frames(lab_type):
    random, controls = np.random.default_rng(0), controls_of(lab_type.Settings)

    def extreme(control):
        if control.kind == "numbers":
            return tuple(random.choice([0, 0.02, -2, 1], random.integers(1, 7)).tolist())
        options = [value for value, _ in control.choices] or [control.low, control.default, control.high]
        return options[random.integers(len(options))]

    for _ in range(25):
        session = Session(lab_type.start(**{name: extreme(control) for name, control in controls.items()}))
        for _ in range(2):
            session.lab.learner.advance(40)
            assert_sound(session.run)
            live = {name: extreme(control) for name, control in controls.items() if control.effect == "live"}
            session.apply(SetValues(values=live))
