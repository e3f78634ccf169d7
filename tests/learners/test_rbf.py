import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel

from chalknet.learners.kmeans import KMeans, KMeansParams
from chalknet.learners.rbf import Rbf, RbfClassifier, RbfParams
from chalknet.learners.rbf_centers import on_lattice

RANDOM = np.random.default_rng(0)
X = RANDOM.uniform(-1, 1, (30, 2))
D = np.sin(3 * X[:, 0]) + X[:, 1]
PROBES = RANDOM.uniform(-2, 2, (50, 2))


def ran(steps=200, **values):
    learner = Rbf(RbfParams(**values), X, D)
    learner.advance(steps)
    return learner


def test_interpolation_equals_scipys():
    ours = ran(centers="examples", units=30, width=0.3, bias=False)
    peer = RBFInterpolator(X, D, kernel="gaussian", epsilon=1 / (0.3 * np.sqrt(2)), degree=-1)
    np.testing.assert_allclose(ours.scores(PROBES)[:, 0], peer(PROBES), atol=1e-8)


def test_clustering_then_ridge_equals_the_parts():
    ours, clusters = ran(units=6, width=0.5, ridge=0.1), KMeans(KMeansParams(k=6), X)
    clusters.advance(100)
    peer = Ridge(0.1).fit(rbf_kernel(X, clusters.state.centers, gamma=2), D)
    expected = peer.predict(rbf_kernel(PROBES, clusters.state.centers, gamma=2))
    np.testing.assert_allclose(ours.scores(PROBES)[:, 0], expected, atol=1e-8)


def test_lms_approaches_least_squares():
    settings = {"centers": "lattice", "units": 9, "width": 0.35, "bias": False}
    learned = ran(60_000, outputs="lms", step_size=0.005, **settings)
    np.testing.assert_allclose(learned.scores(X), ran(**settings).scores(X), atol=0.02)


def test_all_three_gradients_match_differences():
    params = RbfParams(centers="gradient", units=4, step_size=0.05, center_step_size=0.01, order="cyclic")
    learner = RbfClassifier(params, X, np.arange(30) % 3)
    learner.advance(30)
    start = learner.state.model_copy(deep=True)
    learner.advance(1)
    end = learner.state

    def loss(name, index, nudge):
        learner.state = start.model_copy(deep=True)
        values = getattr(learner.state, name)
        values[index] += values[index] * np.expm1(nudge) if name == "widths" else nudge
        return 0.5 * ((learner.targets[0] - learner.scores(X[:1])) ** 2).sum()

    for name, change in (
        ("weights", (end.weights - start.weights) / 0.05),
        ("centers", (end.centers - start.centers) / 0.01),
        ("widths", np.log(end.widths / start.widths) / 0.01),
    ):
        slopes = [(loss(name, index, 1e-6) - loss(name, index, -1e-6)) / 2e-6 for index in np.ndindex(change.shape)]
        assert np.abs(slopes).max() > 1e-3
        np.testing.assert_allclose(-change.ravel(), slopes, atol=1e-8)


def test_a_new_unit_corrects_its_sample_exactly():
    learner = ran(0, centers="allocation")
    for _ in range(300):
        learner.advance(1)
        if learner.state.added:
            assert learner.scores(X)[learner.state.sample, 0] == pytest.approx(D[learner.state.sample])
    assert 3 < learner.state.used <= 20
    assert np.mean((learner.scores(X)[:, 0] - D) ** 2) < 0.1 * D.var()


@pytest.mark.parametrize("centers", ["lattice", "gradient", "allocation"])
def test_too_large_a_step_diverges_and_the_named_value_is_safe(centers):
    learner = ran(5_000, centers=centers, outputs="lms", step_size=50)
    assert learner.status.kind == "diverged"
    assert np.isfinite(learner.scores(PROBES)).all()
    safe = float(learner.status.message.split()[-3])
    assert ran(5_000, centers=centers, outputs="lms", step_size=safe).status.kind == "running"


@pytest.mark.parametrize(("width", "most", "count"), [(1, 7, 7), (2, 20, 20), (2, 1, 1), (3, 30, 27), (9, 20, 16)])
def test_a_lattice_uses_as_many_distinct_places_as_fit(width, most, count):
    x = np.random.default_rng(0).uniform(size=(20, width))
    assert len(np.unique(on_lattice(x, most), axis=0)) == count
