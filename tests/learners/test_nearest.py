import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from chalknet.learners.nearest import Search


@given(st.sampled_from([0, 1, 96, 288, 700]), st.integers(1, 21), st.integers(2, 30))
def test_ranks_equal_scipys_with_ties_to_the_first(count, width, prototypes):
    random = np.random.default_rng(count + width)
    x, rivals = (random.integers(-3, 4, (rows, width)).astype(float) for rows in (count, prototypes))
    ranks = np.argsort(cdist(x, rivals, "sqeuclidean"), axis=1, kind="stable")
    np.testing.assert_array_equal(Search(x).winners(rivals), ranks[:, 0])
    np.testing.assert_array_equal(Search(x).best_two(rivals), ranks[:, :2].T)


def test_prototypes_of_another_width_are_refused():
    with pytest.raises(ValueError, match="as wide"):
        Search(np.zeros((3, 2))).winners(np.zeros((2, 3)))
