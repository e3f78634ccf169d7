import numpy as np
import pytest
import scipy
from sklearn.linear_model import Ridge

from chalknet.learners.bayes import Bayes, BayesParams


def learned(count, width=1, seed=0, **values):
    random = np.random.default_rng(seed)
    x = random.standard_normal((count, width))
    learner = Bayes(BayesParams(**values), x, x.sum(axis=1) + 0.5 + 0.3 * random.standard_normal(count))
    learner.advance(count)
    return learner


@pytest.mark.parametrize(
    ("count", "width", "basis"),
    [(1, 1, "line"), (3, 6, "line"), (5_000, 4, "line"), (30, 1, "gaussian"), (9, 1, "polynomial")],
)
def test_the_posterior_mean_is_ridge(count, width, basis):
    learner = learned(count, width, basis=basis, noise=0.4, prior=0.7)
    h, belief = learner.functions(learner.x), learner.belief()
    ridge = Ridge((0.4 / 0.7) ** 2, fit_intercept=False).fit(h, learner.d)
    np.testing.assert_allclose(belief.mean, ridge.coef_, atol=1e-8)
    precision = np.eye(h.shape[1]) / 0.7**2 + h.T @ h / 0.4**2
    np.testing.assert_allclose(belief.root @ belief.root, np.linalg.inv(precision), atol=1e-8)


def test_the_evidence_is_the_density_of_the_targets_and_the_product_of_the_forecasts():
    learner = learned(25, basis="gaussian", noise=0.4, prior=0.7)
    h = learner.functions(learner.x)
    density = scipy.stats.multivariate_normal(cov=0.7**2 * h @ h.T + 0.4**2 * np.eye(25)).logpdf(learner.d)
    misses, deviations = learner.surprises(25)
    assert learner.belief().log_evidence == pytest.approx(density)
    assert scipy.stats.norm.logpdf(misses, scale=deviations).sum() == pytest.approx(density)
    assert misses[-1] == pytest.approx(learner.d[-1] - h[-1] @ learner.belief(before=True).mean)


def test_no_point_widens_the_belief():
    learner = learned(20, basis="polynomial", noise=0.3)
    learner.state = learner.start()
    while learner.advance():
        now, before = learner.belief().root, learner.belief(before=True).root
        assert np.linalg.eigvalsh(before @ before - now @ now).min() > -1e-9


def test_auto_finds_the_noise():
    assert learned(2_000, 3).noise == pytest.approx(0.3, rel=0.06)


def test_splitting_a_run_across_blocks_changes_nothing():
    whole, split = learned(5_000), learned(5_000)
    split.state = split.start()
    for count in (4_095, 1, 1, 903):
        split.advance(count)
    assert split.state.model_dump_json() == whole.state.model_dump_json()
