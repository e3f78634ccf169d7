import numpy as np
import pytest
from minisom import MiniSom

from chalknet.learners.lattice import grid_of
from chalknet.learners.nearest import Search
from chalknet.learners.som import Som, SomParams


def points(count=200, width=2):
    return np.random.default_rng(0).uniform(size=(count, width))


@pytest.mark.parametrize(
    ("lattice", "rows", "cols", "width"),
    [("square", 6, 9, 2), ("square", 1, 12, 1), ("square", 30, 4, 7), ("hex", 7, 11, 3), ("hex", 11, 7, 4)],
)
def test_updates_and_errors_equal_minisoms(lattice, rows, cols, width):
    x = points(width=width)
    ours = Som(SomParams(lattice=lattice, rows=rows, cols=cols, cooling=300, order="cyclic"), x)
    peer = MiniSom(cols, rows, width, topology="hexagonal" if lattice == "hex" else "rectangular")
    peer._weights = ours.weights.reshape(rows, cols, width).swapaxes(0, 1).copy()
    start = max(rows, cols) / 2
    peer._learning_rate_decay_function = lambda _, t, __: 0.14 * (0.03 / 0.14) ** min(t / 300, 1)
    peer._sigma_decay_function = lambda _, t, __: start * (0.7 / start) ** min(t / 300, 1)
    peer.train(x, 400)
    ours.advance(400)
    np.testing.assert_allclose(ours.weights.reshape(rows, cols, width), peer.get_weights().swapaxes(0, 1), atol=1e-8)
    if lattice == "square":
        assert ours.topographic_error(*Search(x).best_two(ours.weights)) == peer.topographic_error(x)
    else:
        assert ours.u_matrix() / ours.u_matrix().max() == pytest.approx(peer.distance_map("mean").T.ravel())


@pytest.mark.parametrize(("rows", "cols"), [(11, 7), (7, 11)])
def test_an_inner_hex_node_has_six_neighbors_at_distance_one(rows, cols):
    grid = grid_of(rows, cols, "hex")
    for node in np.arange(grid.size).reshape(rows, cols)[1:-1, 1:-1].ravel():
        around = np.flatnonzero(np.isclose(np.linalg.norm(grid.places - grid.places[node], axis=1), 1))
        assert len(around) == 6
        assert sorted(grid.neighbors[node]) == around.tolist()


@pytest.mark.parametrize("lattice", ["square", "hex", "chain", "ring"])
@pytest.mark.parametrize("radius", [0.3, 2.0, 500.0])
def test_the_neighborhood_is_a_gaussian_of_lattice_distance(lattice, radius):
    grid = grid_of(6, 5, lattice)
    for winner in (0, 7, 29):
        distances = grid.distances(np.arange(30), np.array(winner))
        np.testing.assert_allclose(
            grid.neighborhood(winner, radius), np.exp(-(distances**2) / 2 / radius**2), atol=1e-12
        )


def test_a_ring_joins_its_ends_and_a_chain_does_not():
    assert grid_of(2, 5, "ring").neighborhood(0, 1.0)[9] == pytest.approx(np.exp(-0.5))
    assert not grid_of(2, 5, "chain").touching(np.array(0), np.array(9))


@pytest.mark.parametrize("lattice", ["square", "hex", "ring"])
@pytest.mark.parametrize(("rows", "cols"), [(1, 6), (6, 1), (1, 1)])
@pytest.mark.parametrize("radius", [0, 10])
def test_the_winner_always_moves(lattice, rows, cols, radius):
    learner = Som(SomParams(lattice=lattice, rows=rows, cols=cols, radius=radius), points())
    old = learner.weights.copy()
    learner.advance(1)
    winner, x = learner.state.winner, learner.x[learner.state.sample]
    np.testing.assert_allclose(learner.weights[winner], old[winner] + 0.14 * (x - old[winner]))
    assert (learner.weights != old).any(axis=1).sum() == (rows * cols if radius else 1)


def test_local_search_finds_the_winners_of_a_slow_path_for_less():
    learner = Som(SomParams(rows=12, cols=12), points(1_000))
    learner.advance(5_000)
    turn = np.linspace(0, 6, 200)
    path = 0.5 + 0.4 * np.column_stack([np.cos(turn), np.sin(turn)])
    winners, distances = learner.track(path)
    assert np.mean(winners == learner.predict(path)) > 0.95
    assert 200 * 3 < distances < 200 * 144 / 10
