import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from chalknet.learners.sampling import RANDOM, SHUFFLED, normal, sample_index, substream, uniform


@given(st.integers(0, 2**31), st.integers(1, 300), st.integers(0, 10**6))
def test_a_shuffled_pass_visits_every_sample_once(seed, count, turn):
    visited = [sample_index(SHUFFLED, seed, turn * count + place, count) for place in range(count)]
    assert sorted(visited) == list(range(count))


def test_shuffling_favors_no_sample_and_no_successor():
    passes = np.array([sample_index(SHUFFLED, 5, position, 50) for position in range(50 * 2000)]).reshape(-1, 50)
    assert stats.chisquare(np.bincount(passes[:, 0])).pvalue > 0.001
    assert abs(np.corrcoef(passes[:, :-1].ravel(), passes[:, 1:].ravel())[0, 1]) < 0.05


def test_the_streams_have_their_distributions_and_are_independent():
    first, second = ([uniform(seed, n) for n in range(5000)] for seed in (0, substream(0, 1)))
    assert stats.kstest(first, "uniform").pvalue > 0.001
    assert stats.kstest([normal(1, n) for n in range(5000)], "norm").pvalue > 0.001
    assert stats.chisquare(np.bincount([sample_index(RANDOM, 2, n, 7) for n in range(5000)])).pvalue > 0.001
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.05
