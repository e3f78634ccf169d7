"""Bayesian regression against scikit-learn's ridge; recall and value iteration against their usual numpy loops."""

import numpy as np
from sklearn.linear_model import Ridge

from benchmarks.timing import cpu_seconds, race
from chalknet.arrays import Floats
from chalknet.labs.further.gridworld.worlds import world
from chalknet.learners.bayes import Bayes, BayesParams
from chalknet.learners.grid import SETTLED, Grid
from chalknet.learners.hopfield import Hopfield, HopfieldParams
from chalknet.learners.pole import Balancer, BalancerParams
from chalknet.learners.sampling import SHUFFLED, sample_index
from chalknet.learners.temporal_difference import Agent, AgentParams


def regression(count: int, width: int) -> None:
    random = np.random.default_rng(0)
    x = random.standard_normal((count, width))
    d = x.sum(axis=1) + random.standard_normal(count)
    peer, with_ones = Ridge(1.0, fit_intercept=False), np.column_stack([x, np.ones(count)])

    def ours() -> Floats:
        learner = Bayes(BayesParams(noise=1), x, d)
        learner.advance(count)
        return learner.belief().mean

    race(f"posterior of {count:,} points in {width}-D", ours, lambda: peer.fit(with_ones, d), 2)
    np.testing.assert_allclose(ours(), peer.coef_, atol=1e-8)


def recall(count: int, size: int) -> None:
    random = np.random.default_rng(0)
    memories = random.choice([-1.0, 1.0], (count, size))
    network = Hopfield(HopfieldParams(), memories, memories[0] * random.choice([-1, 1], size, p=[0.3, 0.7]))
    order = [sample_index(SHUFFLED, 0, step, size) for step in range(network.advance(10**7))]

    def ours() -> Floats:
        network.state = network.start()
        network.advance(10**7)
        return network.state.neurons

    def peer() -> Floats:
        neurons = network.cue.astype(np.float32)
        for i in order:
            if neurons[i] * (network.weights[i] @ neurons) < 0:
                neurons[i] *= -1
        return neurons.astype(np.float64)

    race(f"recall among {count} memories of {size:,} neurons", ours, peer, 2)
    np.testing.assert_array_equal(ours(), peer())


def planning(side: int) -> None:
    grid = Grid(np.random.default_rng(0).choice(5, (side, side), p=[0.8, 0.14, 0.02, 0.02, 0.02]), slip=0.2)
    moves = 0.8 * np.eye(4) + 0.1 * (np.roll(np.eye(4), 1, 0) + np.roll(np.eye(4), -1, 0))
    leads = np.ascontiguousarray(grid.leads.T)

    def peer() -> Floats:
        values, change = np.zeros(side * side), 1.0
        while change > SETTLED:
            backed_up = (moves @ (grid.rewards + 0.95 * values)[leads]).max(axis=0) * grid.is_free
            values, change = backed_up, np.abs(backed_up - values).max()
        return values

    race(f"value iteration on {side}×{side} squares", lambda: grid.solve(0.95), peer, 2)
    np.testing.assert_allclose(grid.solve(0.95)[0], peer(), atol=1e-8)


def rate(name: str, learner: Agent | Balancer) -> None:
    learner.advance(1)
    print(f"{name:<52}{1 / cpu_seconds(lambda: learner.advance(1_000_000)):10.1f} million steps a second")


def main() -> None:
    for count, width in ((200, 1), (50_000, 2), (10_000, 20), (10_000, 100)):
        regression(count, width)
    for count, size in ((4, 256), (100, 1_024), (200, 1_024)):
        recall(count, size)
    for side in (10, 30):
        planning(side)
    for method in ("q_learning", "sarsa", "td"):
        rate(method, Agent(AgentParams(method=method), world("maze")))
    rate("actor and critic", Balancer(BalancerParams()))
