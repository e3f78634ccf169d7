"""Draw memories, spoil one, and watch the network slide down its energy to it."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from chalknet.arrays import Floats
from chalknet.errors import InputError
from chalknet.labs.conditions import shown_when
from chalknet.labs.edits import Edit, Handle, SetValues
from chalknet.labs.further.hopfield import memories, panels
from chalknet.labs.further.hopfield.memories import MOST_DRAWN, NEURONS, SIDE
from chalknet.labs.further.strokes import StrokeSettings, cells_crossed, squares
from chalknet.labs.lab import Lab
from chalknet.labs.presets import Experiment
from chalknet.labs.rerun import rerun
from chalknet.labs.view import View
from chalknet.learners.hopfield import Hopfield, HopfieldParams
from chalknet.learners.hopfield_capacity import Capacity
from chalknet.learners.params import number, option
from chalknet.picture import Action, AnyMark, Boxes, Picture, Readout, figure

Line = Annotated[int, Field(ge=0, lt=2**SIDE)]
RECALL = {"task": ("recall",)}
FULLEST = 0.25
"""The load at which the test of capacity stops."""


class Task(StrokeSettings):
    task: Literal["recall", "capacity"] = option(
        "recall", "Task", "Recall one memory, or keep storing random ones in 1,024 neurons until recall fails.",
        effect="restart",
    )  # fmt: skip
    memories: Literal["pictures", "letters", "yours"] = option(
        "pictures", "Memories", "What is stored. Drawing on a memory makes the set yours.", effect="restart"
    )
    cue: Literal["noisy", "half", "blend", "random", "yours"] = option(
        "noisy", "Start from", "The memory with pixels flipped, its top half, a vote of three memories, or noise.",
        effect="restart", when=RECALL,
    )  # fmt: skip
    noise: float = number(
        0.3, 0, 1, "Flipped", "The share of the memory's pixels that start out wrong.",
        effect="restart", when={**RECALL, "cue": ("noisy",)},
    )  # fmt: skip
    extra: int = number(
        0, 0, NEURONS, "Random memories", "How many random patterns are stored as well.",
        slider=(0, 80), effect="restart", when=RECALL,
    )  # fmt: skip
    chosen: int = number(0, 0, MOST_DRAWN - 1, "Chosen", "The memory to recall, from 0.", effect="restart", hidden=True)
    drawn: Annotated[tuple[Line, ...], Field(max_length=MOST_DRAWN * SIDE)] = option(
        (), "Your memories", "16 numbers a memory, a bit for each pixel.", effect="restart", hidden=True
    )
    drawn_cue: Annotated[tuple[Line, ...], Field(max_length=SIDE)] = option(
        (), "Your cue", "16 numbers, a bit for each pixel.", effect="restart", hidden=True
    )


@shown_when(HopfieldParams, RECALL)
class Settings(HopfieldParams, Task):
    """The task and its memories come first, then the network's own parameters."""


def _stuck(lab: "HopfieldLab") -> bool:
    return lab.status.kind == "converged" and lab.measure()["nearest_overlap"] < 0.95


def _projection_recalls(lab: "HopfieldLab") -> bool:
    return rerun(lab, lab.steps, rule="projection").measure()["wrong"] == 0


def _collapses(lab: "HopfieldLab") -> bool:
    overlaps = np.array([lab.report()["first"], lab.report()["newest"]]).T
    loads = np.linspace(0, FULLEST, len(overlaps))
    return bool(overlaps[loads < 0.13].mean() > 0.98 and (overlaps[loads > 0.2].mean(axis=0) < 0.45).all())


class HopfieldLab(Lab[Settings, Hopfield | Capacity]):
    id = "hopfield"
    title = "Hopfield network"
    summary = (
        "Each pixel is a neuron, and the memories are stored in the weights between them. Started on a spoiled "
        "memory, the network flips one pixel at a time, always downhill in energy, until it comes to rest."
    )
    position = 1
    Settings = Settings
    unit = "step"
    event = "flip"
    speed = 45.0
    steps = 20_000
    score = "overlap"
    experiments = (
        Experiment(
            title="Cut the wires",
            question="Four connections in five are cut, and three pixels in ten are flipped. What comes back?",
            answer="The whole memory, or within a few pixels. It is spread over all the weights, so none is vital.",
            choices=("Nearly all of it", "About a fifth", "Nothing"),
            correct=0,
            settings={"damage": 0.8},
            steps=1_500,
            speed=90,
            check=lambda lab: lab.measure()["wrong"] <= 5,
        ),
        Experiment(
            title="A false memory",
            question="Each pixel starts as the majority of three memories. Which of them will the network choose?",
            answer="None. The blend is a valley of its own, though nobody stored it.",
            choices=("The nearest", "Each in turn", "None of them"),
            correct=2,
            settings={"cue": "blend"},
            steps=1_000,
            check=_stuck,
        ),
        Experiment(
            title="Letters alike",
            question="Only four letters are stored, and the network starts on a perfect E. Will it stay there?",
            answer="No, it turns into the F. Hebb's rule confuses memories that are alike; projection does not.",
            choices=("Yes", "No"),
            correct=1,
            settings={"memories": "letters", "noise": 0.0},
            steps=1_000,
            fails=True,
            check=lambda lab: lab.learner.overlaps[1] == 1 and _projection_recalls(lab),
        ),
        Experiment(
            title="Fill it up",
            question="Random memories are added to 1,024 neurons, one by one. How will recall fail?",
            answer="Suddenly. It is almost perfect up to 0.14 memories a neuron, and by 0.2 old and new are lost.",
            choices=("It fades evenly", "The oldest go first", "All go at about once"),
            correct=2,
            settings={"task": "capacity"},
            steps=256,
            speed=25,
            fails=True,
            check=_collapses,
        ),
    )

    @cached_property
    def pictures(self) -> Floats:
        if self.settings.memories == "yours":
            return memories.unpacked(self.settings.drawn)
        return memories.pictures() if self.settings.memories == "pictures" else memories.letters()

    @cached_property
    def stored(self) -> Floats:
        return np.vstack([self.pictures, memories.noise(self.seed, self.settings.extra)])

    @property
    def chosen(self) -> int:
        return min(self.settings.chosen, len(self.stored) - 1)

    def build(self) -> Hopfield | Capacity:
        if self.settings.task == "recall":
            return Hopfield(self.settings, self.stored, self._cue(), self.seed)
        rows = memories.noise(self.seed, round(FULLEST * 4 * NEURONS), 4 * NEURONS)
        rows[0] = memories.enlarged(self.stored[[self.chosen]], 2)[0]
        return Capacity(self.settings, rows, None, self.seed)

    def _cue(self) -> Floats:
        settings, memory = self.settings, self.stored[self.chosen]
        lots = np.random.default_rng(self.seed).permutation(NEURONS)
        match settings.cue:
            case "noisy":
                return np.where(lots < round(settings.noise * NEURONS), -memory, memory)
            case "half":
                return np.where(np.arange(NEURONS) < NEURONS // 2, -1.0, memory)
            case "blend":
                return np.sign(self.stored.take(self.chosen + np.arange(3), axis=0, mode="wrap").sum(axis=0))
            case "random":
                return np.where(lots % 2, 1.0, -1.0)
            case "yours":
                return memories.unpacked(settings.drawn_cue)[0]

    def measure(self) -> dict[str, float]:
        learner = self.learner
        memory = learner.x[self.chosen if isinstance(learner, Hopfield) else 0]
        agreement = learner.state.neurons * memory
        metrics = {"overlap": float(agreement.mean()), "wrong": float((agreement < 0).sum())}
        if isinstance(learner, Capacity):
            return {**metrics, "load": learner.stored / len(memory)}
        nearest = float(np.abs(learner.overlaps).max())
        return {**metrics, "energy": learner.energy, "nearest_overlap": nearest, "load": len(learner.x) / NEURONS}

    def report(self) -> Mapping[str, ArrayLike]:
        if isinstance(self.learner, Capacity):
            return super().report()
        return {"neurons": self.learner.state.neurons, "overlaps": self.learner.overlaps}

    def events(self) -> int:
        return self.learner.state.flips if isinstance(self.learner, Hopfield) else self.step

    def translate(self, edit: Handle) -> Edit:
        """Every drawing is a setting, so that a reset or a new seed keeps it."""
        if isinstance(self.learner, Capacity):
            return edit
        pictures, chosen = self.pictures, self.chosen
        if edit.name in ("memory", "network"):
            return SetValues(values=self._painted(edit))
        if edit.name == "choose" and edit.key < min(len(self.stored), MOST_DRAWN):
            cue = "noisy" if self.settings.cue == "yours" else self.settings.cue
            return SetValues(values={"chosen": edit.key, "cue": cue})
        if edit.name == "add":
            if len(pictures) == MOST_DRAWN:
                raise InputError(f"At most {MOST_DRAWN} memories can be drawn.")
            return SetValues(values=_yours(np.vstack([pictures, -np.ones(NEURONS)]), len(pictures)))
        if edit.name == "forget" and chosen < len(pictures):
            return SetValues(values=_yours(np.delete(pictures, chosen, axis=0), max(chosen - 1, 0)))
        return edit

    def _painted(self, stroke: Handle) -> dict[str, Any]:
        """A stroke inks if it begins on paper, and erases if it begins on ink."""
        cells = cells_crossed(stroke, self.settings.pen_cell, SIDE, SIDE)
        if not len(cells):
            return {}
        if stroke.name == "memory" and self.chosen >= len(self.pictures):
            raise InputError("That memory is a random one. Press New memory to draw your own.")
        pictures = self.pictures.copy()
        pixels = pictures[self.chosen] if stroke.name == "memory" else self.learner.state.neurons.copy()
        pen = self.settings.pen if stroke.key else int(pixels[cells[0]] < 0)
        pixels[cells] = 1 if pen else -1
        drawing = (
            _yours(pictures, self.chosen)
            if stroke.name == "memory"
            else {"cue": "yours", "drawn_cue": memories.packed(pixels)}
        )
        return {**drawing, "pen": pen, "pen_cell": int(cells[-1])}

    def draw(self, view: View) -> Picture:
        network, chosen = self.learner, self.chosen
        if isinstance(network, Capacity):
            return panels.capacity_picture(network)
        state, memory = network.state, network.x[chosen]
        marks: list[AnyMark] = [panels.mistakes(state.neurons, memory, 5)]
        if state.neuron >= 0:
            marks.append(
                Boxes(squares(np.array([state.neuron]), SIDE), role="update", fill=0.6 * state.flipped, width=4)
            )
        boards = [
            panels.board(
                "network", "The network", state.neurons, marks, drag="network", note="Red is wrong. Draw to spoil it."
            ),
            panels.board("memory", f"Memory {chosen + 1}", memory, drag="memory", note="Draw here to change it."),
        ]
        wrong = int((state.neurons != memory).sum())
        readouts = [
            Readout("Wrong pixels", str(wrong), "alert" if wrong else "ink"),
            Readout("Energy", figure(network.energy), "update"),
            Readout("Load α", figure(len(network.x) / NEURONS, 2)),
        ]
        actions = [Action("add", "New memory")] * (len(self.pictures) < MOST_DRAWN)
        actions += [Action("forget", "Forget this one")] * (chosen < len(self.pictures))
        others = [panels.shelf(network, chosen), panels.energy(view, network, chosen), panels.overlaps(network, chosen)]
        return Picture([*boards, *others], panels.recall_card(network), readouts, actions)


def _yours(pictures: Floats, chosen: int) -> dict[str, Any]:
    return {"memories": "yours", "drawn": memories.packed(pictures), "chosen": chosen}
