"""The cart and its pole, what the critic and the actor have learned, and how long each trial lasted."""

import math

import numpy as np

from chalknet.learners.pole import (
    ANGLE_EDGES,
    BOXES,
    DISCOUNT,
    FALLEN,
    HALF_POLE,
    SPIN_EDGE,
    STEPS_KEPT,
    TICK,
    TRACK,
    Balancer,
)
from chalknet.picture import (
    Action,
    AnyMark,
    Arrows,
    Axis,
    Boxes,
    Card,
    Field,
    Panel,
    Picture,
    Points,
    Readout,
    bare,
    circles,
    figure,
    graph,
    round_up,
    segments,
    tex,
    tint,
)

_ANGLES = (-math.degrees(FALLEN), *ANGLE_EDGES, math.degrees(FALLEN))
_SPINS = (-3 * SPIN_EDGE, -SPIN_EDGE, SPIN_EDGE, 3 * SPIN_EDGE)


def pole_picture(balancer: Balancer) -> Picture:
    state = balancer.state
    readouts = [
        Readout("Falls", f"{state.falls:,}"),
        Readout("This trial", f"{figure(TICK * state.age)} s", "update"),
        Readout("Longest lately", f"{figure(balancer.trials[1].max())} s"),
    ]
    actions = [Action("left", "← Shove", key="ArrowLeft"), Action("right", "Shove →", key="ArrowRight")]
    panels = [_cart(balancer), _boxes(balancer), _trials(balancer), _warning(balancer)]
    return Picture(panels, _card(balancer), readouts, actions)


def _cart(balancer: Balancer) -> Panel:
    state = balancer.state
    place, _, angle, _ = state.cart.tolist()
    hinge = np.array([place, 0.3])
    tips = hinge + 2 * HALF_POLE * np.array([[math.sin(lean), math.cos(lean)] for lean in (angle, -FALLEN, FALLEN)])
    marks: list[AnyMark] = [
        segments([-TRACK - 0.3, 0], [TRACK + 0.3, 0], role="before", width=3),
        Boxes([[-TRACK - 0.36, 0, -TRACK - 0.3, 0.3], [TRACK + 0.3, 0, TRACK + 0.36, 0.3]], role="alert"),
        segments(hinge, tips[1:], role="before", dashed=True, width=1.2),
        Boxes([[place - 0.3, 0.08, place + 0.3, 0.3]], role="class1", fill=1),
        circles([[place - 0.18, 0.07], [place + 0.18, 0.07]], 0.06, fill=1, width=1),
        segments(hinge, tips[0], role="alert" if state.fell else "class0", width=8),
        Points([hinge], shape="dot", size=4),
    ]
    if state.push:
        marks.append(Arrows([[place - 0.75 * state.push, 0.19]], [[place - 0.33 * state.push, 0.19]], role="update"))
    note = "A step is 0.02 s, so 50 steps a second is real time."
    return Panel(
        "cart", "", bare(-2.85, 2.85), bare(-0.2, 1.5), marks, place="stage", equal=True, note=note, height=0.55
    )


def _boxes(balancer: Balancer) -> Panel:
    state = balancer.state
    critic, actor = (weights.reshape(BOXES)[1, 1] for weights in (state.critic, state.actor))
    rows, columns = critic.shape
    middles = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1) + 0.5
    leaning = np.abs(actor) > 0.1
    reach = np.outer(0.2 * np.tanh(actor[leaning] / 2), [1, 0])
    angle, spin = np.degrees(state.cart[2:])
    here = [np.interp(angle, _ANGLES, np.arange(columns + 1)), np.interp(spin, _SPINS, np.arange(rows + 1))]
    marks: list[AnyMark] = [
        Field(critic, (0, columns, 0, rows), smooth=False, full=0.6),
        Arrows(middles[leaning] - reach, middles[leaning] + reach, width=2),
        Points([here], role="update", shape="dot", size=8),
    ]
    x = Axis("the pole's angle", 0, columns, ticks=[(at, f"{figure(edge)}°") for at, edge in enumerate(_ANGLES)])
    y = Axis("spin a second", 0, rows, ticks=[(at, f"{figure(_SPINS[at])}°") for at in (1, 2)])
    note = "Orange: the critic expects a fall. Arrows: the actor's push. For a slow cart near the middle."
    return Panel("boxes", "What they have learned", x, y, marks, place="below", note=note)


def _trials(balancer: Balancer) -> Panel:
    numbers, seconds = balancer.trials
    dots = np.column_stack([numbers, np.maximum(seconds, 0.1)])
    marks = [Points(dots[:-1], role="class1", size=3), Points(dots[-1:], role="update", size=5)]
    x = Axis("trial", int(numbers[0]) - 1, int(numbers[0]) + round_up(max(len(numbers) - 1, 50)), whole=True)
    y = Axis("seconds", 0.1, 10.0 ** math.ceil(math.log10(max(seconds.max(), 100))), log=True)
    return Panel("trials", "How long it stayed up", x, y, marks)


def _warning(balancer: Balancer) -> Panel:
    ahead, said = np.arange(STEPS_KEPT)[::-1], balancer.last_warning
    marks = [
        graph(-TICK * ahead, -(DISCOUNT**ahead), role="theory", width=3, legend="perfect foresight"),
        graph(-TICK * ahead[STEPS_KEPT - len(said) :], said, role="class0", legend="the critic"),
    ]
    note = "Its boxes are coarse, so it sees only a part."
    x = Axis("seconds to the fall", -TICK * STEPS_KEPT, 0)
    return Panel("warning", "Did it see the last fall coming?", x, Axis("v", -1.05, 0.1), marks, note=note)


def _card(balancer: Balancer) -> Card:
    state, heeded = balancer.state, balancer.params.critic
    rule = r"\delta = r + \gamma\, v(s') - v(s)" if heeded else r"\delta = r"
    formulas = [
        rule + " = " + tint("update", tex(round(state.error, 3), 3)),
        r"\text{actor: } w \leftarrow w + \alpha\," + tint("update", r"\delta") + r"\, e",
        *[r"\text{critic: } v \leftarrow v + \beta\," + tint("update", r"\delta") + r"\, \bar e"] * heeded,
    ]
    if state.fell:
        return Card("A fall: r = −1, and the latest pushes take the blame.", formulas)
    if not state.step or not heeded:
        return Card("The cart is pushed left or right. Nothing says which is correct until it fails.", formulas)
    return Card("When the outlook improves, the latest pushes become more likely; when it worsens, less.", formulas)
