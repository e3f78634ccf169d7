"""Values spreading back from a reward through a world that can be redrawn, and a critic that balances a pole."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from chalknet.arrays import Ints
from chalknet.labs.conditions import shown_when
from chalknet.labs.edits import Edit, Handle, SetValues
from chalknet.labs.further.gridworld.grid_picture import grid_picture
from chalknet.labs.further.gridworld.pole_picture import pole_picture
from chalknet.labs.further.gridworld.worlds import COLUMNS, ROWS, world
from chalknet.labs.further.strokes import StrokeSettings, cells_crossed
from chalknet.labs.lab import Lab
from chalknet.labs.presets import Experiment
from chalknet.labs.view import View
from chalknet.learners.grid import COIN, FREE, GOAL, PIT, START, WALL
from chalknet.learners.params import option
from chalknet.learners.pole import TICK, Balancer, BalancerParams
from chalknet.learners.temporal_difference import Agent, AgentParams
from chalknet.picture import Action, Picture

Kind = Annotated[int, Field(ge=FREE, le=START)]
GRID, POLE = {"task": ("grid",)}, {"task": ("pole",)}
BRUSHES = {"wall": WALL, "goal": GOAL, "coin": COIN, "pit": PIT, "start": START}
SHOVES = {"left": -0.5, "right": 0.5}
"""What a shove adds to the pole's spin, in radians a second."""


class Task(StrokeSettings):
    task: Literal["grid", "pole"] = option(
        "grid", "Task", "Find the way to a reward, or keep a pole upright on a cart.", effect="restart"
    )
    world: Literal["maze", "cliff", "coin", "open", "yours"] = option(
        "maze",
        "World",
        "The agent keeps what it has learned when the world changes. Drawing makes it yours.",
        when=GRID,
    )
    brush: Literal["wall", "goal", "coin", "pit", "start"] = option(
        "wall", "Draw", "A goal pays 1, a coin 0.3 and a pit −1. A stroke that begins on the same kind erases.",
        effect="view", hidden=True,
    )  # fmt: skip
    drawn: Annotated[tuple[Kind, ...], Field(max_length=ROWS * COLUMNS)] = option(
        (), "Your world", "Rows of ten from the bottom: 0 free, 1 wall, 2 goal, 3 coin, 4 pit, 5 start.", hidden=True
    )


@shown_when(AgentParams, GRID)
@shown_when(BalancerParams, POLE)
class Settings(BalancerParams, AgentParams, Task):
    show_numbers: bool = option(True, "Values", "Each square's value, as a number.", effect="view", when=GRID)


def _rerun(lab: "GridworldLab", **changes: Any) -> "GridworldLab":
    twin = GridworldLab(lab.settings.model_copy(update=changes), lab.data, lab.seed)
    twin.learner.advance(lab.step)
    return twin


def _route(lab: "GridworldLab") -> Ints:
    return np.asarray(lab.report()["route"])


def _end(lab: "GridworldLab") -> int:
    return int(lab.kinds[_route(lab)[-1]])


def _falls_to_learn(lab: "GridworldLab") -> float:
    """Before a trial of half a minute; or all so far, if there was none lately."""
    seconds = np.asarray(lab.report()["seconds"])
    return lab.measure()["falls"] - np.maximum.accumulate(seconds > 30)[:-1].sum()


def _keeps_off_the_edge(lab: "GridworldLab") -> bool:
    bold = _rerun(lab, method="q_learning")
    safer = lab.measure()["falls"] < bold.measure()["falls"] / 2
    return safer and len(_route(bold)) == 12 < len(_route(lab)) and _end(lab) == GOAL


class GridworldLab(Lab[Settings, Agent | Balancer]):
    id = "gridworld"
    title = "Reinforcement learning"
    summary = (
        "No teacher shows the right move: there is only a reward at the end. Each guess learns from the next one, "
        "so value spreads back from the goal, or a warning back from the fall of a pole."
    )
    position = 2
    Settings = Settings
    unit = "move"
    event = "trip"
    speed = 1_000.0
    steps = 100_000
    variants = ({"method": "td", "trace": 0.8}, {"method": "value_iteration"})
    experiments = (
        Experiment(
            title="Blind wandering",
            question="Every move is made at random. Can Q-learning still find the values of the best moves?",
            answer="Yes, exactly. Its target uses the best next move, whichever one the agent then makes.",
            choices=("Yes", "Only those of random moves", "It learns nothing"),
            correct=0,
            settings={"exploration": 1.0, "step_size": 1.0},
            steps=30_000,
            speed=3_000,
            check=lambda lab: lab.measure()["value_error"] < 1e-8,
        ),
        Experiment(
            title="Never explore",
            question="A coin lies near, and a goal worth far more lies further off. Where will a greedy agent end up?",
            answer="At the coin, for ever: the first thing that worked is never questioned. Optimism would cure it.",
            choices=("At the coin", "At the goal", "At each in turn"),
            correct=0,
            settings={"world": "coin", "exploration": 0.0, "starts": "start"},
            steps=3_000,
            fails=True,
            check=lambda lab: _end(lab) == COIN and _end(_rerun(lab, optimism=1.0)) == GOAL,
        ),
        Experiment(
            title="The cliff",
            question="One move in five is random, and SARSA allows for that. Will it take the shortest way?",
            answer="No, it keeps off the edge. Q-learning walks right along it, and falls over twice as often.",
            choices=("Yes, along the edge", "No, further in"),
            correct=1,
            settings={
                "world": "cliff", "method": "sarsa", "exploration": 0.2, "starts": "start", "optimism": 1.0,
                "step_size": 0.2,
            },
            steps=40_000,
            speed=4_000,
            check=_keeps_off_the_edge,
        ),
        Experiment(
            title="Balance a pole",
            question="The only feedback is a −1 when the pole falls. After how many falls will it last half a minute?",
            answer="Dozens. The critic turns one late signal into advice at every step. Without it, hundreds go by.",
            choices=("Dozens", "Thousands", "It never will"),
            correct=0,
            settings={"task": "pole"},
            steps=30_000,
            speed=2_500,
            check=lambda lab: _falls_to_learn(lab) < 100 and _falls_to_learn(_rerun(lab, critic=False)) > 200,
        ),
    )  # fmt: skip

    @cached_property
    def kinds(self) -> Ints:
        """What is on each square."""
        drawn = self.settings.drawn
        if self.settings.world == "yours" and drawn:
            return np.pad(drawn, (0, ROWS * COLUMNS - len(drawn)))
        return world("open" if self.settings.world == "yours" else self.settings.world).ravel()

    def build(self) -> Agent | Balancer:
        if self.settings.task == "pole":
            return Balancer(self.settings, self.seed)
        return Agent(self.settings, self.kinds.reshape(ROWS, COLUMNS), self.seed)

    def measure(self) -> dict[str, float]:
        learner = self.learner
        if isinstance(learner, Balancer):
            longest = float(learner.trials[1].max())
            return {"longest": longest, "seconds_up": TICK * learner.state.age, "falls": learner.state.falls}
        if learner.needs():
            return {}
        values = learner.values
        return {
            "value_error": float(np.sqrt(np.mean((values - learner.exact[0])[learner.grid.free] ** 2))),
            "start_value": float(values[learner.home]),
            "trips": learner.state.trips,
            "falls": learner.state.falls,
        }

    def report(self) -> Mapping[str, ArrayLike]:
        """A world's tables have the bottom row first, and its route numbers the squares along the rows."""
        learner = self.learner
        if isinstance(learner, Balancer):
            return {"actor": learner.state.actor, "critic": learner.state.critic, "seconds": learner.trials[1]}
        return {
            "values": learner.values.reshape(ROWS, COLUMNS),
            "exact_values": learner.exact[0].reshape(ROWS, COLUMNS),
            "route": learner.grid.route(learner.q, learner.home),
        }

    def events(self) -> int:
        learner = self.learner
        if isinstance(learner, Balancer):
            return learner.state.falls
        return self.step if self.settings.method == "value_iteration" else learner.state.trips

    def pace(self) -> float:
        """The first moves are slow enough to follow, and so is every sweep."""
        if self.settings.task == "grid" and self.settings.method == "value_iteration":
            return 0.003
        return min(1.0, 0.015 + self.step / 900)

    def translate(self, edit: Handle) -> Edit:
        """The drawing is a setting, so that a reset keeps it."""
        if edit.name in BRUSHES:
            return SetValues(values={"brush": edit.name})
        if edit.name != "paint":
            return edit
        cells, kinds = cells_crossed(edit, self.settings.pen_cell, ROWS, COLUMNS), self.kinds.copy()
        if not len(cells):
            return SetValues(values={})
        pen = BRUSHES[self.settings.brush]
        if pen == START:
            kinds[kinds == START] = FREE
            kinds[cells[-1]] = START
        else:
            pen = min(self.settings.pen, PIT) if edit.key else FREE if kinds[cells[0]] == pen else pen
            kinds[cells[kinds[cells] != START]] = pen
        return SetValues(
            values={"world": "yours", "drawn": tuple(kinds.tolist()), "pen": pen, "pen_cell": int(cells[-1])}
        )

    def handle(self, edit: Handle) -> None:
        if edit.name not in SHOVES or not isinstance(self.learner, Balancer):
            return super().handle(edit)
        cart = self.learner.state.cart
        cart[3] = np.clip(cart[3] + SHOVES[edit.name], -10, 10)
        return None

    def draw(self, view: View) -> Picture:
        if isinstance(self.learner, Balancer):
            return pole_picture(self.learner)
        brushes = [Action(name, name.title(), pressed=name == self.settings.brush) for name in BRUSHES]
        return replace(grid_picture(self.learner, view, self.settings.show_numbers), actions=brushes)
