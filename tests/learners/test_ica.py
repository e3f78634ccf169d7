import numpy as np
import pytest
from scipy import integrate, stats
from sklearn import decomposition

from chalknet.data.dataset import Dataset
from chalknet.labs.edits import AddPoints, Handle
from chalknet.labs.unsupervised.ica.lab import ICALab
from chalknet.learners.contrast import GAUSSIAN_LOG_COSH, kurtosis
from chalknet.learners.ica import ICA, ICAParams


def mixed(kinds, seed=0, sensors=None, count=5_000):
    random = np.random.default_rng(seed)
    sources = np.column_stack([getattr(random, kind)(size=count) for kind in kinds])
    return sources, sources @ random.standard_normal((len(kinds), sensors or len(kinds))) + 3


def trained(x, seed=0, **values):
    learner = ICA(ICAParams(**values), x, seed=seed)
    learner.advance(2_000)
    return learner


def worst_match(sources, y):
    count = sources.shape[1]
    return np.abs(np.corrcoef(sources.T, y.T)[:count, count:]).max(axis=1).min()


@pytest.mark.parametrize("method", ["gradient", "fastica"])
@pytest.mark.parametrize("criterion", ["kurtosis", "information"])
@pytest.mark.parametrize("kinds", [["uniform"] * 2, ["laplace"] * 2, ["uniform", "laplace", "exponential"]])
def test_it_recovers_flat_and_peaked_sources(method, criterion, kinds):
    for seed in range(5):
        sources, x = mixed(kinds, seed)
        learner = trained(x, seed, method=method, criterion=criterion)
        y = learner.transform(x)
        assert learner.status.kind == "converged"
        assert worst_match(sources, y) > 0.99
        np.testing.assert_allclose(np.cov(y.T, ddof=0), np.eye(len(kinds)), atol=1e-8)


@pytest.mark.parametrize(("criterion", "fun"), [("kurtosis", "cube"), ("information", "logcosh")])
@pytest.mark.parametrize(("tolerance", "error"), [(1e-11, 1e-8), (1e-4, 1e-3)])
def test_fastica_ends_where_scikit_learn_does(criterion, fun, tolerance, error):
    _, x = mixed(["uniform", "laplace", "laplace"])
    y = trained(x, criterion=criterion, tolerance=tolerance).transform(x)
    with pytest.warns(UserWarning, match="did not converge"):
        theirs = decomposition.FastICA(fun=fun, tol=-0.0, max_iter=40, random_state=0).fit_transform(x)
    pairing = np.round(theirs.T @ y / len(x))
    np.testing.assert_allclose(y, theirs @ pairing, atol=error)


def test_the_contrasts_are_zero_for_a_gaussian():
    expected = integrate.quad(lambda y: np.log(np.cosh(y)) * stats.norm.pdf(y), -12, 12)[0]
    assert expected == pytest.approx(GAUSSIAN_LOG_COSH, abs=1e-10)
    y = stats.zscore(mixed(["laplace"])[0][:, 0])
    assert kurtosis(y) == pytest.approx(stats.kurtosis(y))


def test_fixed_signs_suit_peaked_sources_only():
    for kind, works in (("laplace", True), ("uniform", False)):
        sources, x = mixed([kind] * 2)
        assert (worst_match(sources, trained(x, method="gradient", extended=False).transform(x)) > 0.99) == works


def test_more_sensors_than_sources():
    sources, x = mixed(["uniform", "laplace"], sensors=5)
    learner = trained(x)
    assert learner.unmixing.shape == (2, 5)
    assert worst_match(sources, learner.transform(x)) > 0.99
    np.testing.assert_allclose(learner.transform(x) @ learner.mixing.T + x.mean(axis=0), x, atol=1e-8)


def test_a_huge_step_is_called_diverged():
    _, x = mixed(["uniform"] * 2)
    for step_size in (3, 30, 1_000):
        assert trained(x, method="gradient", step_size=step_size).status.kind == "diverged"
    assert trained(x, method="gradient", step_size=0.5).status.kind == "converged"


def test_points_on_a_line_wait():
    assert trained(np.outer(np.arange(9.0), [1, 3])).status.kind == "waiting"


@pytest.mark.parametrize("scale", ["auto", "none"])
def test_the_unmixing_matrix_is_in_the_files_units(scale):
    sources, x = mixed(["uniform", "laplace"])
    x *= [1e3, 1e-3]
    lab = ICALab.start(Dataset.of(x), scale=scale)
    lab.learner.advance(lab.steps)
    report = lab.report()
    y = (x - report["mean"]) @ report["unmixing"].T
    assert worst_match(sources, y) > 0.99
    np.testing.assert_allclose(y, lab.predict(x), atol=1e-8)


def test_outputs_keep_their_order_and_sign_through_an_edit():
    lab = ICALab.start("three", components=2)
    lab.learner.advance(100)
    edited = lab.after(AddPoints(xy=[(0.1, 0.2)]))
    np.testing.assert_allclose(edited.learner.unmixing, lab.learner.unmixing, atol=0.02)


def test_turning_by_hand_and_letting_go():
    lab = ICALab.start().after(Handle(name="angle", x=70))
    assert lab.measure()["angle"] == pytest.approx(70)
    lab.learner.advance(100)
    assert lab.measure()["correlation"] > 0.99
    assert lab.measure()["contrast"] == pytest.approx(lab.contrasts.max(), rel=0.01)
