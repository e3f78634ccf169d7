"""The road from above, centered on its middle where the car is."""

import numpy as np

from chalknet.arrays import Floats
from chalknet.learners.alvinn.camera import FAR, NEAR, SPREAD
from chalknet.learners.alvinn.driver import POSE, SHIFT, STEERING, TURN, Driver
from chalknet.learners.alvinn.road import HALF_WIDTH, LOOK_AHEAD, arc, displaced, on_ground
from chalknet.picture import AnyMark, Boxes, Lines, Panel, Points, Role, bare

NETWORK: Role = "class1"
_BEHIND, _AHEAD, _ACROSS = 9.0, 15.0, 7.0
_BODY = np.array([[0.45, 1.4], [0.7, 1.1], [0.7, -1.3], [0.55, -1.5]])
_WINDOWS = np.array([[[0.55, 0.7], [0.45, 0.2]], [[0.5, -1.1], [0.45, -0.8]]])
"""The right half of each outline."""
_SEEN = np.array([[-SPREAD * NEAR, NEAR], [SPREAD * NEAR, NEAR], [SPREAD * FAR, FAR], [-SPREAD * FAR, FAR]])
_BUSH_EVERY = 3.0


def road_panel(driver: Driver, taught: float, guessed: float, detail: float) -> Panel:
    """`taught` and `guessed` are how the teacher and the network would steer now."""
    state, road, pose = driver.state, driver.road, driver.state.pose
    origin = np.array([road.middle(pose[1]), pose[1]])
    lengths = np.linspace(0, LOOK_AHEAD, max(round(12 * detail), 5))

    def on_car(points: Floats) -> Floats:
        return on_ground(pose, points[..., 0], points[..., 1]) - origin

    def path(start: Floats, steering: float) -> Floats:
        return on_ground(start, *arc(steering, lengths)) - origin

    y = pose[1] + np.linspace(-2 * _BEHIND, 2 * _AHEAD, 40)
    middle, direction = np.column_stack([road.middle(y), y]) - origin, road.direction(y)
    side = HALF_WIDTH * np.column_stack([np.cos(direction), -np.sin(direction)])
    paving = np.vstack([middle - side, (middle + side)[::-1]])
    trail = state.trail[:, :2] - origin
    marks: list[AnyMark] = [
        Boxes([[-99, -99, 99, 99]], role="class8", fill=0.16),
        _bushes(driver, origin, 16 if detail >= 1 else 8),
        Lines(paving, role="faint", closed=True, fill=1, width=0),
        Lines(on_car(_SEEN), role="paper", closed=True, fill=0.35, width=1),
        Lines(trail, role="before", dashed=True),
        Points(trail[state.trail[:, 2] == 2], role="alert", shape="cross", size=9),
    ]
    if driver.learning and driver.params.fabricate and state.filled:
        recipes = state.patterns[driver.newest()]
        paths = [path(displaced(each[POSE], each[SHIFT], each[TURN]), each[STEERING]) for each in recipes]
        marks.append(Lines(paths, role="update", width=1, opacity=0.55, legend="made up"))
    marks += [
        Lines(path(pose, taught), role="theory", width=5, dashed=not driver.learning, legend=_teacher(driver)),
        Lines(path(pose, guessed), role=NETWORK, width=3, legend="network"),
        Lines(on_car(_mirrored(_BODY)), role="theory" if driver.learning else NETWORK, closed=True, fill=1, width=1),
        Lines(on_car(_mirrored(_WINDOWS)), role="paper", closed=True, fill=0.8, width=0),
        Points([pose[:2] - origin], size=18, opacity=0, drag="car", tips=["Drag the car sideways"]),
    ]
    title = (
        ("You drive" if _teacher(driver) == "you" else "The teacher drives")
        if driver.learning
        else "The network drives"
    )
    return Panel(
        "road", title, bare(-_ACROSS, _ACROSS), bare(-_BEHIND, _AHEAD), marks, place="stage", equal=True, width=0.8
    )


def _mirrored(half: Floats) -> Floats:
    return np.concatenate([half, half[..., ::-1, :] * [-1, 1]], axis=-2)


def _teacher(driver: Driver) -> str:
    return "you" if driver.learning and driver.params.teacher == "you" else "teacher"


def _bushes(driver: Driver, origin: Floats, corners: int) -> Lines:
    """They show the car's motion. The camera does not see them."""
    numbers = origin[1] // _BUSH_EVERY + np.arange(-5, 8)
    y, scatter = _BUSH_EVERY * numbers, numbers * 0.618034 % 1
    x = driver.road.middle(y) + np.where(numbers % 2, 1, -1) * (HALF_WIDTH + 2 + 4 * scatter)
    radii = 0.4 + 0.4 * (numbers * 0.381 % 1)
    turn = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    outlines = radii[:, None, None] * np.column_stack([np.cos(turn), np.sin(turn)])
    return Lines((np.column_stack([x, y]) - origin)[:, None] + outlines, role="class8", fill=0.45, width=0)
