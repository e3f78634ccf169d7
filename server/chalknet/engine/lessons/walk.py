"""What each beat of a lesson's item does to a session."""

from dataclasses import dataclass
from typing import Literal

from chalknet.engine.lessons.file import Item
from chalknet.engine.scene import moment_of
from chalknet.engine.session import Session
from chalknet.engine.setups import for_experiment
from chalknet.engine.timeline import Branch
from chalknet.engine.undo import Moment
from chalknet.engine.warm import exercise, prepare
from chalknet.labs.catalog import find_lab

Beat = Literal["setup", "prediction", "run", "explanation"]


@dataclass(frozen=True)
class Opening:
    moment: Moment
    speed: float | None


def opening_of(item: Item) -> Opening:
    """It may have to compile, so keep it off the scheduler."""
    if item.scene:
        for run in item.scene.runs:
            prepare(find_lab(run.lab))
        return Opening(moment_of(item.scene), item.scene.speed)
    lab_type, index = find_lab(item.lab), item.experiment_index()
    prepare(lab_type)
    if index is None:
        return Opening(Moment((Branch.starting(lab_type.start()),)), lab_type.speed)
    experiment = lab_type.experiments[index]
    lab = for_experiment(lab_type, experiment)
    start = Branch.starting(lab)
    exercise(lab)
    return Opening(Moment((start,), experiment=index), experiment.speed or lab_type.speed)


def take_beat(session: Session, item: Item, beat: Beat, opening: Opening | None) -> None:
    """Without an `opening` it keeps what is there, so that points and settings changed in class count."""
    start = item.first_step()
    if opening:
        session.open(opening.moment, opening.speed)
    transport, runs = session.transport, session.runs
    transport.stop_at = item.stop
    if beat != "explanation":
        transport.seek(runs, start)
        if beat == "run" and (item.stop is None or start < item.stop):
            transport.play()
    elif item.stop is None:
        transport.pause()
    elif session.step > item.stop:
        transport.seek(runs, item.stop)
    else:
        transport.pause()
        transport.advance(runs, item.stop - session.step)


def classifies_in_the_plane(session: Session) -> bool:
    """Whether a class could draw the boundary that it predicts."""
    lab = session.lab
    return lab.data.task == "classes" and "classes" in lab.tasks and len(lab.data.features) == 2
