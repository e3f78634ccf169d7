"""ALVINN: the road, the network from retina to steering, and the views that it makes up to learn from."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats
from chalknet.labs.applications.alvinn.panels import buffer_panel, network_panel, steering_axis, views_panel
from chalknet.labs.applications.alvinn.scene import NETWORK, road_panel
from chalknet.labs.edits import Edit, Handle, SetValues
from chalknet.labs.lab import Lab
from chalknet.labs.presets import Experiment
from chalknet.labs.view import View
from chalknet.learners.alvinn.camera import photograph
from chalknet.learners.alvinn.driver import VIEWS, Driver, DriverParams, retina, steering_of
from chalknet.learners.alvinn.road import HALF_WIDTH, SHARPEST, Road
from chalknet.picture import Action, AnyMark, Axis, Card, Panel, Picture, Points, Readout, Role, graph, percent, tint
from chalknet.picture.coarse import with_fewer_shades

RULE = r"w_{ij} \leftarrow w_{ij} + " + tint("update", r"\mu\, \delta_j\, y_i") + r", \quad \delta_k = d_k - y_k"
_NOTCH = SHARPEST / 16
_OFFSETS = np.linspace(-1.8, 1.8, 13)
_ANOTHER_LESSON = 300


@lru_cache(maxsize=8)
def _test_views(bends: float, noise: float) -> tuple[Floats, Floats]:
    """True images from across a road that no run drives on, and the teacher's steering for each."""
    road = Road.random(0, bends)
    poses = [road.pose(y, offset) for y in (20.0, 45.0, 70.0, 95.0) for offset in _OFFSETS[2:-2:2]]
    return np.array([photograph(road, pose, noise) for pose in poses]), np.array([road.steering(p) for p in poses])


def _lock(role: Role, steering: float) -> str:
    """As a share of the sharpest turn."""
    return tint(role, f"{{{steering / SHARPEST:+.2f}}}")


def _departures_with_views(lab: "AlvinnLab") -> int:
    usual = Driver(lab.settings.model_copy(update={"fabricate": True}), lab.seed)
    usual.advance(usual.params.lesson)
    return usual.departures_on(4)


class AlvinnLab(Lab[DriverParams, Driver]):
    id = "alvinn"
    title = "ALVINN"
    summary = (
        "A network watches a driver through a camera and learns to steer, then takes the wheel. A good driver never "
        "shows how to recover, so it makes up views from beside the right path."
    )
    position = 2
    Settings = DriverParams
    unit = "image"
    event = ""
    speed = 25.0
    steps = 1_000
    score = "steering_error"
    experiments = (
        Experiment(
            title="Only real images",
            question="It learns a perfect driver's own images almost without error. Then gusts shove it. What now?",
            answer="It leaves the road. It has never seen the road from one side, nor a sharp turn of the wheel.",
            choices=("It steers back", "It leaves the road"),
            correct=1,
            settings={"fabricate": False},
            steps=450,
            speed=40,
            fails=True,
            check=lambda lab: (
                lab.learner.state.departures > 0 and lab.learner.departures_on(4) > 2 * _departures_with_views(lab)
            ),
        ),
        Experiment(
            title="Made-up views",
            question="The same drive, but each image is also shifted and turned 14 ways. Is made-up data any use?",
            answer="Yes: it steers back after every gust. Geometry tells the right steering for each made-up view.",
            choices=("It steers back", "It still leaves the road"),
            correct=0,
            steps=450,
            speed=40,
            check=lambda lab: lab.learner.state.departures == 0,
        ),
        Experiment(
            title="Ten meters of lessons",
            question="It takes the wheel after only 20 images, from ten meters of road. Can it drive?",
            answer="Yes. The views made up from them already show the road to the left and to the right.",
            choices=("Yes", "No"),
            correct=0,
            settings={"lesson": 20},
            steps=300,
            check=lambda lab: lab.learner.state.departures == 0,
        ),
    )

    def build(self) -> Driver:
        return Driver(self.settings, self.seed)

    def pace(self) -> float:
        return 0.5 if self._by_hand else 1.0

    @property
    def _by_hand(self) -> bool:
        return self.learner.learning and self.settings.teacher == "you"

    def measure(self) -> dict[str, float]:
        state, (images, right) = self.learner.state, _test_views(self.settings.bends, self.settings.noise)
        metrics = {
            "steering_error": float(np.abs(self.learner.steer(images) - right).mean() / SHARPEST),
            "departures": state.departures,
        }
        return {**metrics, "train_error": state.errors[: state.filled].mean()} if state.filled else metrics

    def report(self) -> Mapping[str, ArrayLike]:
        hidden, output = self.learner.network.layers(self.learner.state.weights)
        return {"hidden_weights": hidden, "output_weights": output}

    def translate(self, edit: Handle) -> Edit:
        if edit.name == "swap":
            return SetValues(values={"lesson": self.step + (0 if self.learner.learning else _ANOTHER_LESSON)})
        return edit

    def handle(self, edit: Handle) -> None:
        driver, state = self.learner, self.learner.state
        verb, _, way = edit.name.partition(" ")
        side = {"left": -1, "right": 1}.get(way)
        if edit.name == "car":
            state.pose[0] = driver.road.middle(state.pose[1]) + np.clip(edit.x, -HALF_WIDTH, HALF_WIDTH)
        elif verb == "shove" and side:
            driver.shove(side)
        elif verb == "steer" and side:
            state.wheel = float(np.clip(state.wheel + side * _NOTCH, -SHARPEST, SHARPEST))
        else:
            super().handle(edit)

    def draw(self, view: View) -> Picture:
        driver, state = self.learner, self.learner.state
        image = driver.photograph(state.pose)
        signals = driver.network.signals(state.weights, retina(image))
        taught = state.wheel if self._by_hand else driver.road.steering(state.pose)
        guessed = float(steering_of(signals[-1])[0])
        panels = [
            road_panel(driver, taught, guessed, view.detail),
            with_fewer_shades(network_panel(driver, image, signals, taught), view.detail),
            with_fewer_shades(views_panel(driver, view.detail), view.detail),
            self._recovery(guessed),
            buffer_panel(driver),
        ]
        readouts = [
            Readout("Steering error", percent(view.metrics["steering_error"])),
            Readout("Left the road", f"{state.departures:,}", "alert" if state.departures else "ink"),
        ]
        return Picture(panels, self._card(taught, guessed), readouts, self._actions())

    def _actions(self) -> list[Action]:
        swap = Action("swap", "Let it drive" if self.learner.learning else "Teach it more")
        if self._by_hand:
            return [
                Action("steer left", "← Steer", key="ArrowLeft"),
                Action("steer right", "Steer →", key="ArrowRight"),
                swap,
            ]
        return [Action("shove left", "Shove left"), Action("shove right", "Shove right"), swap]

    def _recovery(self, guessed: float) -> Panel:
        driver, road, pose = self.learner, self.learner.road, self.learner.state.pose
        poses = [road.pose(pose[1], offset) for offset in _OFFSETS]
        answers = driver.steer(np.array([driver.photograph(each) for each in poses]))
        marks: list[AnyMark] = [
            graph(_OFFSETS, [road.steering(each) / SHARPEST for each in poses], role="theory", legend="teacher"),
            graph(_OFFSETS, answers / SHARPEST, role=NETWORK, width=3, legend="network"),
            Points([[road.offset(pose), guessed / SHARPEST]], role=NETWORK, size=5),
        ]
        x = Axis("meters right of the middle", -HALF_WIDTH, HALF_WIDTH)
        return Panel("recovery", "Would it steer back?", x, steering_axis(), marks)

    def _card(self, taught: float, guessed: float) -> Card:
        own, right = _lock(NETWORK, guessed), _lock("theory", taught)
        if not self.learner.learning:
            center = rf"\textstyle\sum y_k \theta_k \big/ \sum y_k = {own}"
            return Card("It steers by the center of its hill of outputs.", [center, rf"\text{{teacher: }} {right}"])
        joining = f"This image and {VIEWS - 1} views of it join" if self.settings.fabricate else "This image joins"
        steering = rf"\text{{it steers }} {own} \text{{, the driver }} {right}"
        return Card(f"{joining} the buffer, which is then learned once through.", [RULE, steering])
