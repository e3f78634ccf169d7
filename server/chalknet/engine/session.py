"""What is on one screen: up to four runs under one transport, and the commands that change them."""

from collections.abc import Mapping, Sequence
from typing import Any, assert_never

import numpy as np

from chalknet.data.dataset import Dataset
from chalknet.engine import setups
from chalknet.engine.commands import (
    MOST_RUNS,
    AddRun,
    Advance,
    ChooseRun,
    Command,
    EndSweep,
    Ghost,
    Look,
    OpenLab,
    PlotRuns,
    Press,
    Reset,
    Revise,
    Seek,
    SetSpeed,
    StartSweep,
    TryExperiment,
    UsePreset,
)
from chalknet.engine.sweep import Sweep
from chalknet.engine.sweep_picture import TRIAL_HANDLE
from chalknet.engine.timeline import Timeline
from chalknet.engine.transport import Transport
from chalknet.engine.undo import Moment, UndoStack
from chalknet.errors import InputError
from chalknet.labs.catalog import find_lab
from chalknet.labs.edits import AddPoints, Edit, ErasePoints, Handle, MovePoint, SetValues
from chalknet.labs.lab import AnyLab
from chalknet.labs.settings import controls_of
from chalknet.labs.view import Window


class Session:
    """Not thread-safe: on a server, only the scheduler's thread touches it. A refused command changes nothing."""

    def __init__(self, lab: AnyLab) -> None:
        self.runs = [Timeline.starting(lab)]
        self.focus = 0
        self.experiment: int | None = None
        self.transport = Transport(lab.speed)
        self.window: Window | None = None
        self.ghost: Timeline | None = None
        self.plot = PlotRuns()
        self.undos = UndoStack()
        self._gesture: str | None = None

    @property
    def run(self) -> Timeline:
        """The one that the controls apply to."""
        return self.runs[self.focus]

    @property
    def lab(self) -> AnyLab:
        return self.run.lab

    @property
    def step(self) -> int:
        return max(run.step for run in self.runs)

    def moment(self) -> Moment:
        return Moment(tuple(run.branch() for run in self.runs), self.focus, self.experiment)

    def apply(self, command: Command, gesture: str | None = None) -> None:
        """Commands that share a `gesture`, such as the moves of one drag, are undone together."""
        match command:
            case AddPoints() | MovePoint() | ErasePoints():
                self._edit(self.runs, command, gesture)
            case Handle() if command.name == TRIAL_HANDLE:
                self._open_trial(command.key)
            case Handle():
                self._handle(command, gesture)
            case SetValues():
                self._set(command.values, gesture)
            case Press():
                self._press(command)
            case Advance():
                self.transport.advance(self.runs, command.steps)
            case Seek():
                self.transport.seek(self.runs, command.step)
            case SetSpeed():
                self.transport.speed = command.speed
            case Look():
                self.window = command.window
            case Revise():
                revise = self.undos.undo if command.type == "undo" else self.undos.redo
                self._return_to(revise(self.moment()))
            case Reset():
                self._reset(command.seed)
            case UsePreset():
                self.use_data(self.lab.preset(command.recipe.preset).data(command.recipe), gesture)
            case OpenLab():
                self._open_lab(find_lab(command.lab))
            case TryExperiment():
                self._try(command.index)
            case AddRun():
                self._add_run(find_lab(command.lab))
            case ChooseRun():
                self._choose(command)
            case Ghost():
                self.ghost = Timeline(self.run.branch().lightened()) if command.type == "pin" else None
            case PlotRuns():
                self.plot = command
            case StartSweep():
                self.transport.sweep = Sweep(self.lab, command.parameter, command.steps)
                self.transport.pause()
            case EndSweep():
                self.transport.sweep = None
            case _:
                assert_never(command)

    def use_data(self, data: Dataset, gesture: str | None = None) -> None:
        self._restart(self._aligned([setups.with_data(run.lab, data) for run in self.runs]), gesture)
        self._leave_experiment()

    def open(self, moment: Moment, speed: float | None) -> None:
        """Replaces everything, as when a scene is opened. Undo brings the earlier work back."""
        earlier = self.moment()
        self._return_to(moment)
        self.undos.remember(earlier)
        self.transport.speed = speed

    def _press(self, button: Press) -> None:
        transport = self.transport
        match button.type:
            case "play":
                transport.play()
            case "pause":
                transport.pause()
            case "step":
                transport.step(self.runs)
            case "back":
                transport.back(self.runs)
            case "event":
                transport.next_event(self.run)

    def _edit(self, runs: Sequence[Timeline], edit: Edit, gesture: str | None) -> None:
        edited = [run.lab.after(edit) for run in runs]
        if len(runs) > 1 and not all(_same_points(run.lab.data, self.lab.data) for run in runs):
            # A run that stopped early meets later edits sooner, so in the past the runs' points may differ.
            data = edited[self.focus].data
            self._restart([type(lab)(lab.settings, data, lab.seed) for lab in edited], gesture)
            return
        self._remember(gesture)
        settled = [run.lab.status.kind == "converged" or self.transport.settling(run) for run in runs]
        self.transport.halt()
        for run in self.runs:
            # Otherwise the others would go on to meet points that the edited run never will.
            run.drop_future()
        for run, lab, was_settled in zip(runs, edited, settled, strict=True):
            run.edit(edit, lab)
            if lab.settles and was_settled:
                self.transport.settle(run)

    def _handle(self, handle: Handle, gesture: str | None) -> None:
        edit = self.lab.translate(handle)
        if isinstance(edit, SetValues):
            self._set(edit.values, gesture)
        else:
            self._edit([self.run] if isinstance(edit, Handle) else self.runs, edit, gesture)

    def _set(self, values: Mapping[str, Any], gesture: str | None) -> None:
        lab = self.lab
        settings = lab.validate({**dict(lab.settings), **values})
        changed = {name: value for name, value in settings if value != getattr(lab.settings, name)}
        controls = controls_of(lab.settings_model())
        effects = {controls[name].effect for name in changed}
        if "restart" in effects or ("live" in effects and lab.status.kind == "diverged"):
            labs = [setups.restarted(run.lab, changed if run is self.run else {}) for run in self.runs]
            self._restart(self._aligned(labs), gesture)
        elif "live" in effects:
            # Compared runs share one plane, so that a click means the same point in each.
            runs = self.runs if changed.keys() <= {"across", "up"} else [self.run]
            self._edit(runs, SetValues(values=changed), gesture)
        self.run.show({name: value for name, value in changed.items() if controls[name].effect == "view"})

    def _aligned(self, labs: list[AnyLab]) -> list[AnyLab]:
        """Compared runs hold out the same points, and show the same plane, as the focused one."""
        lead = labs[self.focus]
        names = ("holdout", "across", "up")
        shared = [{n: v for n, v in setups.shared_values(lead, type(lab)).items() if n in names} for lab in labs]
        return [lab if lab is lead else setups.restarted(lab, values) for lab, values in zip(labs, shared, strict=True)]

    def _open_lab(self, lab_type: type[AnyLab]) -> None:
        if lab_type is type(self.lab):
            return
        self._start_alone(setups.moved_to(self.lab, lab_type), lab_type.speed)
        self.window = None

    def _reset(self, seed: int | None) -> None:
        labs = [setups.restarted(run.lab, seed=seed) for run in self.runs]
        if self.experiment is not None and seed is None:
            labs = [setups.as_arranged(lab, lab.experiments[self.experiment]) for lab in labs]
        self._restart(labs)
        self.transport.pause()

    def _try(self, index: int) -> None:
        if index >= len(self.lab.experiments):
            raise InputError("This lab has no such experiment.")
        experiment = self.lab.experiments[index]
        self._start_alone(setups.for_experiment(type(self.lab), experiment), experiment.speed or self.lab.speed)
        self.experiment, self.transport.stop_at = index, experiment.steps

    def _start_alone(self, lab: AnyLab, speed: float) -> None:
        self._restart([lab])
        self.focus, self.experiment, self.transport = 0, None, Transport(speed)

    def _open_trial(self, index: int) -> None:
        sweep = self.transport.sweep
        if sweep is None or index >= len(sweep.trials):
            raise InputError("There is no such run in the sweep.")
        self.open(Moment((sweep.trials[index].branch,)), self.transport.speed)

    def _add_run(self, lab_type: type[AnyLab]) -> None:
        if len(self.runs) == MOST_RUNS:
            raise InputError(f"At most {MOST_RUNS} runs fit side by side.")
        self._restart([*(setups.restarted(run.lab) for run in self.runs), setups.beside(self.lab, lab_type)])
        self._leave_experiment()
        self.focus = len(self.runs) - 1
        self.transport.pause()

    def _choose(self, command: ChooseRun) -> None:
        if command.run >= len(self.runs) or (command.type == "close" and len(self.runs) == 1):
            raise InputError(f"There is no such run to {command.type}.")
        if command.type == "focus":
            self.focus = command.run
            return
        self._remember(None)
        self.transport.halt()
        del self.runs[command.run]
        self.focus = max(0, self.focus - (command.run <= self.focus))

    def _restart(self, labs: Sequence[AnyLab], gesture: str | None = None) -> None:
        runs = [Timeline.starting(lab) for lab in labs]
        self._remember(gesture)
        self.transport.halt()
        self.runs = runs

    def _leave_experiment(self) -> None:
        self.experiment = self.transport.stop_at = None

    def _remember(self, gesture: str | None) -> None:
        if gesture is None or gesture != self._gesture:
            self.undos.remember(self.moment())
        self._gesture = gesture

    def _return_to(self, moment: Moment) -> None:
        earlier = type(self.lab)
        self.runs = [Timeline(branch) for branch in moment.branches]
        self.focus, self.experiment, self._gesture = moment.focus, moment.experiment, None
        self.transport.pause()
        self.transport.stop_at = None if self.experiment is None else self.lab.experiments[self.experiment].steps
        if type(self.lab) is not earlier:
            self.transport.speed, self.window = self.lab.speed, None


def _same_points(ours: Dataset, theirs: Dataset) -> bool:
    return ours is theirs or all(
        np.array_equal(getattr(ours, part), getattr(theirs, part)) for part in ("ids", "x", "d")
    )
