import pytest

from chalknet.engine.session import Session
from chalknet.labs.applications.alvinn.lab import AlvinnLab
from chalknet.labs.edits import Handle
from tests.labs.soundness import assert_sound


def test_it_learns_to_drive_from_the_arrow_keys():
    session = Session(AlvinnLab.start(teacher="you"))
    keys = {action.key: action.handle for action in assert_sound(session.run).actions}
    for _ in range(60):
        driver = session.lab.learner
        wanted = driver.road.steering(driver.state.pose) - driver.state.wheel
        if abs(wanted) > 0.003:
            session.apply(Handle(name=keys["ArrowRight" if wanted > 0 else "ArrowLeft"]))
        session.run.advance(2)
    assert session.run.edits
    assert session.lab.learner.departures_on(3) == 0


def test_it_takes_the_wheel_when_asked_and_recovers_from_a_drag():
    session = Session(AlvinnLab.start(gusts=False))
    session.run.advance(60)
    session.apply(Handle(name="swap"))
    session.apply(Handle(name="car", x=1.5))
    driver = session.lab.learner
    weights = driver.state.weights.copy()
    assert driver.road.offset(driver.state.pose) == pytest.approx(1.5, abs=0.1)
    session.run.advance(60)
    assert abs(driver.road.offset(driver.state.pose)) < 0.5 and driver.state.departures == 0
    assert (driver.state.weights == weights).all()
