import itertools

import numpy as np
import pytest

from chalknet.learners.census import Census, CensusParams
from chalknet.learners.dichotomies import corners, cover_count, overlap, signs_of, solutions


def finished(**params):
    census = Census(CensusParams(**params))
    census.advance(1_000)
    return census


@pytest.mark.parametrize(
    ("points", "model", "count"),
    [
        ("square", "single", 14), ("square", "stacked", 14), ("square", "product", 16), ("square", "hidden", 16),
        ("cube", "single", 104), ("cube", "stacked", 104), ("cube", "product", 256),
    ],
)  # fmt: skip
def test_the_known_counts(points, model, count):
    assert finished(points=points, model=model).solved_count == count


@pytest.mark.parametrize("points", ["square", "cube", "shatter"])
@pytest.mark.parametrize("model", ["single", "product", "hidden", "stacked"])
def test_every_circuit_computes_its_labeling(points, model):
    census = finished(points=points, model=model, count=7)
    for labeling, circuit in census.circuits.items():
        assert np.array_equal(np.sign(circuit.sums(census.state.places)), signs_of(labeling, len(census.signs)))


def test_the_cube_agrees_with_a_search_over_whole_weights():
    x = np.column_stack([corners(3), np.ones(8)])
    units = np.unique(np.array(list(itertools.product(range(-3, 4), repeat=4))) @ x.T >= 0, axis=0)
    assert set(units @ 2 ** np.arange(8)) == set(solutions(corners(3), "single"))
    first, second = 2 * units[:, None] - 1, 2 * units[None] - 1
    outputs = [a * first + b * second + c >= 0 for a, b, c in itertools.product((-1, 0, 1), repeat=3)]
    assert set(np.unique(np.array(outputs) @ 2 ** np.arange(8))) == set(solutions(corners(3), "hidden"))


@pytest.mark.parametrize("count", range(1, 9))
def test_points_in_general_position_give_covers_count(count):
    scattered = tuple(map(tuple, np.random.default_rng(count).uniform(-1.5, 1.5, (count, 2))))
    assert len(solutions(scattered, "single")) == cover_count(count, 3) == count**2 - count + 2
    for model, weights in (("single", 3), ("product", 4)):
        assert finished(points="shatter", count=count, model=model).solved_count == cover_count(count, weights)


def test_collinear_and_coincident_points_give_fewer():
    assert len(solutions(((0.0, 0.0), (0.5, 0.5), (1.0, 1.0)), "single")) == 6
    assert len(solutions(((0.5, 0.5),) * 3, "hidden")) == 2


def test_every_impossible_function_has_a_point_between_both_classes():
    x = np.array(corners(3))
    for labeling in set(range(256)) - set(solutions(corners(3), "single")):
        signs = signs_of(labeling, 8)
        shares = overlap(x, signs)
        np.testing.assert_allclose([shares[signs > 0].sum(), shares[signs < 0].sum()], 1)
        np.testing.assert_allclose(shares * signs @ x, 0, atol=1e-9)


def test_each_step_relabels_one_corner_and_the_last_makes_xor():
    census = Census(CensusParams())
    while census.advance(1):
        assert (census.state.labeling ^ census.state.before).bit_count() == 1
    assert census.signs.tolist() == [-1, 1, 1, -1]
