import numpy as np
import pytest
from sklearn.metrics import pairwise

from chalknet.learners.similarity import SimilarityParams, gram, gram_diagonal

PEERS = {
    "linear": pairwise.linear_kernel,
    "polynomial": lambda x, z: pairwise.polynomial_kernel(x, z, degree=3, gamma=1, coef0=1),
    "gaussian": lambda x, z: pairwise.rbf_kernel(x, z, gamma=1 / (2 * 0.7**2)),
}


@pytest.mark.parametrize("kernel", PEERS)
def test_gram_equals_scikit_learn(kernel):
    x, z = np.split(np.random.default_rng(0).standard_normal((12, 3)), [7])
    params = SimilarityParams(kernel=kernel, sigma=0.7, degree=3)
    np.testing.assert_allclose(gram(params, x, z), PEERS[kernel](x, z), atol=1e-12)
    np.testing.assert_allclose(gram_diagonal(params, x), np.diag(PEERS[kernel](x, x)), atol=1e-12)
    assert gram(params, x, z[:0]).shape == (7, 0)


def test_gaussian_is_accurate_far_from_the_origin():
    x = np.array([[1e9], [1e9 + 1]])
    np.testing.assert_allclose(gram(SimilarityParams(), x, x), [[1, np.exp(-0.5)], [np.exp(-0.5), 1]])
