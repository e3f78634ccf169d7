import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import cluster, datasets, metrics

from chalknet.learners.kmeans import KMeans, KMeansParams


@pytest.mark.parametrize(("width", "k"), [(1, 3), (2, 7), (20, 4)])
def test_centers_equal_scikit_learns_from_the_same_start(width, k):
    x = np.random.default_rng(width).standard_normal((500, width))
    ours = KMeans(KMeansParams(k=k, seeding="examples"), x)
    peer = cluster.KMeans(k, init=ours.state.centers.copy(), n_init=1, tol=0).fit(x)
    ours.advance(1_000)
    assert ours.status.kind == "converged"
    np.testing.assert_allclose(ours.state.centers, peer.cluster_centers_, atol=1e-8)
    np.testing.assert_array_equal(ours.predict(x), peer.labels_)


@given(st.integers(0, 999), st.integers(1, 12), st.sampled_from(["spread", "examples", "middle"]))
def test_batch_distortion_never_rises(seed, k, seeding):
    x = np.random.default_rng(seed).standard_normal((60, 2)).round(1)
    learner, distortions = KMeans(KMeansParams(k=k, seeding=seeding), x, seed=seed), []
    while learner.advance(1):
        distortions.append(((x - learner.state.centers[learner.state.owners]) ** 2).sum())
    assert len(distortions) >= 3
    assert np.diff(distortions).max() <= 1e-12


def test_an_online_center_is_the_mean_of_its_seed_and_its_wins():
    x = np.random.default_rng(0).standard_normal((80, 3))
    learner = KMeans(KMeansParams(k=4, method="online"), x)
    seeds = learner.state.centers.copy()
    learner.advance(80)
    means = [np.vstack([seeds[j], x[learner.state.owners == j]]).mean(axis=0) for j in range(4)]
    np.testing.assert_allclose(learner.state.centers, means)


def test_a_constant_step_moves_only_the_winner():
    learner = KMeans(KMeansParams(k=2, method="online", averaging=False, step_size=0.25, order="cyclic"), [[4], [9]])
    learner.place(0, [10])
    learner.place(1, [0])
    learner.advance(1)
    assert learner.state.centers.tolist() == [[10], [1]]


def test_the_default_start_finds_separate_clouds():
    x, truth = datasets.make_blobs(600, centers=10 * np.indices((3, 3)).reshape(2, -1).T, random_state=0)
    for seed in range(20):
        learner = KMeans(KMeansParams(k=9), x, seed=seed)
        learner.advance(100)
        assert metrics.adjusted_rand_score(truth, learner.state.owners) == 1
