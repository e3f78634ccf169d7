import numpy as np
import pytest
import scipy

from chalknet.learners.grid import FREE, GOAL, PIT, START, WALL, Grid
from chalknet.learners.pole import TICK, Balancer, BalancerParams, move_cart
from chalknet.learners.temporal_difference import Agent, AgentParams

# Russell and Norvig's world of four squares by three.
SMALL = [[START, FREE, FREE, FREE], [FREE, WALL, FREE, PIT], [FREE, FREE, FREE, GOAL]]


def transitions(grid):
    """P[s, a, s′], in which a finished trip leads nowhere."""
    p = np.zeros((len(grid.kinds), 4, len(grid.kinds)))
    for s in grid.free:
        for a in range(4):
            for turn, chance in ((0, 1 - grid.slip), (1, grid.slip / 2), (-1, grid.slip / 2)):
                p[s, a, grid.leads[s, (a + turn) % 4]] += chance
    return p


def test_value_iteration_gives_the_textbooks_utilities():
    values, _ = Grid(SMALL, slip=0.2, step_cost=0.04).solve(1.0)
    published = [0.705, 0.655, 0.611, 0.388, 0.762, 0.660, 0.812, 0.868, 0.918]
    np.testing.assert_allclose(values[values != 0], published, atol=6e-4)


@pytest.mark.parametrize("seed", range(6))
def test_value_iteration_solves_bellmans_linear_equations(seed):
    random = np.random.default_rng(seed)
    grid = Grid(random.choice(5, (5, 6), p=[0.7, 0.15, 0.05, 0.05, 0.05]), random.uniform(), 0.1 * random.uniform())
    exploration, p = 0.15 * seed, transitions(grid)
    values, q = grid.solve(0.9, exploration)
    chain = np.einsum("sa,sat->st", (1 - exploration) * np.eye(4)[q.argmax(axis=1)] + exploration / 4, p)
    np.testing.assert_allclose(values, np.linalg.solve(np.eye(30) - 0.9 * chain, chain @ grid.rewards), atol=1e-8)
    np.testing.assert_allclose(q, p @ (grid.rewards + 0.9 * values), atol=1e-8)


@pytest.mark.parametrize("trace", [0, 0.6])
@pytest.mark.parametrize("method", ["q_learning", "sarsa", "td", "value_iteration"])
def test_each_method_reaches_the_values_of_value_iteration(method, trace):
    params = AgentParams(method=method, trace=trace, slip=0.2, step_cost=0.04, exploration=0.5, step_size=0.002)
    agent = Agent(params, SMALL)
    agent.advance(600_000)
    np.testing.assert_allclose(agent.values, agent.exact[0], atol=1e-8 if method == "value_iteration" else 0.06)


def test_a_trace_carries_the_first_reward_further_back():
    corridor = [[START, FREE, FREE, FREE, GOAL]]
    for trace, reached in ((0, 1), (0.9, 4)):
        agent = Agent(AgentParams(method="sarsa", trace=trace, starts="start", longest_trip=10_000), corridor)
        while not agent.state.trips:
            agent.advance()
        assert np.count_nonzero(agent.values) == reached


def test_the_cart_follows_lagranges_equations():
    for *cart, force in np.random.default_rng(0).standard_normal((10, 5)):
        sin, cos, spin = np.sin(cart[2]), np.cos(cart[2]), cart[3]
        inertia = [[1.1, 0.05 * cos], [0.05 * cos, 0.1 * 0.25 * 4 / 3]]
        ahead, turning = scipy.linalg.solve(inertia, [force + 0.05 * spin**2 * sin, 0.05 * 9.8 * sin])
        moved = np.array(cart)
        move_cart(moved, force)
        np.testing.assert_allclose((moved - cart) / TICK, [cart[1], ahead, spin, turning], atol=1e-10)


def test_the_critic_saves_most_of_the_falls():
    for seed in range(10):
        helped, alone = (Balancer(BalancerParams(critic=critic), seed) for critic in (True, False))
        helped.advance(40_000)
        alone.advance(40_000)
        assert helped.state.falls < alone.state.falls / 3
        assert helped.trials[1].max() > 30
