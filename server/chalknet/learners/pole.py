"""Balancing a pole with an actor and a critic (Barto, Sutton and Anderson, 1983).

The only teacher is a reward of −1 when the pole passes 12° or the cart leaves the track. The state falls in one of
162 boxes, each with a weight w for the actor and a prediction v for the critic.

    actor     pushes right with probability 1 / (1 + exp(−w))
    critic    δ = r + γ v(s′) − v(s): did things just get better or worse?
    both      w ← w + α δ e,  v ← v + β δ ē

The traces e and ē fade, and mark the boxes lately visited; e carries the sign of the push.

>>> balancer = Balancer(BalancerParams())
>>> balancer.advance(200), balancer.state.falls > 0, bool(balancer.state.critic.min() < 0)
(200, True, True)
"""

import math

import numpy as np
from pydantic import Field

from chalknet.arrays import Floats, Ints
from chalknet.learners.kernel import kernel
from chalknet.learners.learner import Learner, State
from chalknet.learners.params import Params, number, option
from chalknet.learners.sampling import uniform

TICK = 0.02
"""Seconds a step."""
TRACK, FALLEN = 2.4, math.radians(12)
GRAVITY, CART_MASS, POLE_MASS, HALF_POLE, FORCE = 9.8, 1.0, 0.1, 0.5, 10.0
BOXES = (3, 3, 3, 6)
"""By the cart's place and speed, and the pole's spin and angle."""
ANGLE_EDGES, SPIN_EDGE = (-6.0, -1.0, 0.0, 1.0, 6.0), 50.0
"""In degrees, and degrees a second."""
DISCOUNT, ACTOR_FADE, CRITIC_FADE = 0.95, 0.9, 0.8
TRIALS_KEPT, STEPS_KEPT = 200, 64
_FADED = 1e-9


class BalancerParams(Params):
    critic: bool = option(True, "Critic", "Without it, the actor hears nothing until the pole falls.")
    actor_step: float = number(
        1_000.0, 0.01, 1e4, "Actor's step α", "How much a surprise changes the pushes.", log=True
    )
    critic_step: float = number(0.5, 0.001, 1, "Critic's step β", "How much it changes the predictions.", log=True)


class BalancerState(State):
    cart: Floats
    """Place, speed, the pole's angle and its spin, in meters, radians and seconds."""
    actor: Floats
    critic: Floats
    traces: Floats
    """A row for the actor and one for the critic."""
    age: int = Field(default=0, ge=0)
    """Steps so far in this trial."""
    falls: int = Field(default=0, ge=0)
    lengths: Ints
    """Of the latest trials, as a ring indexed by `falls`."""
    forecasts: Floats
    """The critic's latest predictions: a ring for this trial, and one for the last that ended."""
    push: float = 0.0
    guess: float = 0.0
    error: float = 0.0
    fell: bool = False


@kernel
def move_cart(cart: Floats, force: float) -> None:
    """One of Euler's steps, with no friction."""
    mass, sin, cos = CART_MASS + POLE_MASS, math.sin(cart[2]), math.cos(cart[2])
    shove = (force + POLE_MASS * HALF_POLE * cart[3] ** 2 * sin) / mass
    turning = (GRAVITY * sin - cos * shove) / (HALF_POLE * (4 / 3 - POLE_MASS * cos**2 / mass))
    cart[0] += TICK * cart[1]
    cart[1] += TICK * (shove - POLE_MASS * HALF_POLE * turning * cos / mass)
    cart[2] += TICK * cart[3]
    cart[3] += TICK * turning


@kernel
def _third(value: float, edge: float) -> int:
    return int(value >= -edge) + int(value >= edge)


@kernel
def _box(cart: Floats) -> int:
    box = 6 * (9 * _third(cart[0], 0.8) + 3 * _third(cart[1], 0.5) + _third(math.degrees(cart[3]), SPIN_EDGE))
    for edge in ANGLE_EDGES:
        box += math.degrees(cart[2]) >= edge
    return box


@kernel
def _balance(
    cart: Floats, actor: Floats, critic: Floats, traces: Floats, lengths: Ints, forecasts: Floats,
    heeded: float, actor_step: float, critic_step: float, seed: int, first: int, count: int,
    age: int, falls: int, fell: bool,
) -> tuple[int, int, bool, float, float, float]:  # fmt: skip
    push, guess, error = 0.0, 0.0, 0.0
    for step in range(first, first + count):
        if fell:
            age = 0
            for each in range(4):
                cart[each] = 0.0
            for each in range(len(actor)):
                traces[0, each] = traces[1, each] = 0.0
        box = _box(cart)
        push = 1.0 if uniform(seed, step) < 0.5 + 0.5 * math.tanh(0.5 * actor[box]) else -1.0
        traces[0, box] += (1 - ACTOR_FADE) * 0.5 * push
        traces[1, box] += 1 - CRITIC_FADE
        guess = forecasts[0, age % STEPS_KEPT] = heeded * critic[box]
        move_cart(cart, FORCE * push)
        age += 1
        fell = abs(cart[0]) > TRACK or abs(cart[2]) > FALLEN
        error = (-1.0 if fell else DISCOUNT * heeded * critic[_box(cart)]) - guess
        for each in range(len(actor)):
            actor[each] += actor_step * error * traces[0, each]
            critic[each] += heeded * critic_step * error * traces[1, each]
            traces[0, each] *= ACTOR_FADE * (abs(traces[0, each]) > _FADED)
            traces[1, each] *= CRITIC_FADE * (traces[1, each] > _FADED)
        if fell:
            lengths[falls % TRIALS_KEPT] = age
            falls += 1
            for each in range(STEPS_KEPT):
                forecasts[1, each] = forecasts[0, each]
    return age, falls, fell, push, guess, error


class Balancer(Learner[BalancerParams, BalancerState]):
    """A step is one push. After a fall, the next trial starts upright and at rest."""

    def __init__(self, params: BalancerParams, seed: int = 0) -> None:
        super().__init__(params, np.empty((0, 4)), None, seed)

    def start(self) -> BalancerState:
        count = math.prod(BOXES)
        return BalancerState(
            cart=np.zeros(4), actor=np.zeros(count), critic=np.zeros(count), traces=np.zeros((2, count)),
            lengths=np.zeros(TRIALS_KEPT, np.int64), forecasts=np.zeros((2, STEPS_KEPT)),
        )  # fmt: skip

    def take_steps(self, count: int) -> int:
        state, params = self.state, self.params
        state.age, state.falls, state.fell, state.push, state.guess, state.error = _balance(
            state.cart, state.actor, state.critic, state.traces, state.lengths, state.forecasts,
            float(params.critic), params.actor_step, params.critic_step, self.seed, state.step, count,
            state.age, state.falls, state.fell,
        )  # fmt: skip
        return count

    @property
    def trials(self) -> tuple[Ints, Floats]:
        """The numbers of the latest trials, the one under way included, and how many seconds each lasted."""
        state = self.state
        ended = np.arange(max(state.falls - TRIALS_KEPT, 0), state.falls)
        lengths = np.append(state.lengths[ended % TRIALS_KEPT], [] if state.fell else [state.age])
        return (ended[0] if len(ended) else 0) + 1 + np.arange(len(lengths)), TICK * lengths

    @property
    def last_warning(self) -> Floats:
        """The critic's predictions on the way to the last fall."""
        state = self.state
        length = int(state.lengths[(state.falls - 1) % TRIALS_KEPT])
        return state.forecasts[1, np.arange(max(length - STEPS_KEPT, 0), length) % STEPS_KEPT]

    def needs(self) -> str | None:
        return None

    def describe(self) -> str:
        return "The only lesson is a fall, and the critic learns to see one coming."

    def indices_fit(self, state: BalancerState) -> bool:
        return (
            bool((state.lengths >= 0).all() and np.abs(state.cart).max() < 1e3) and max(state.age, state.falls) < 2**53
        )
