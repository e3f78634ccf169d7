import numpy as np
import pytest
from sklearn import decomposition

from chalknet.data.dataset import Dataset
from chalknet.labs.edits import AddPoints, Handle, MovePoint
from chalknet.labs.unsupervised.pca.lab import PCALab
from chalknet.learners.pca import PCA, PCAParams


def cloud(deviations, seed=0, count=500):
    random = np.random.default_rng(seed)
    turn = np.linalg.qr(random.standard_normal((len(deviations),) * 2))[0]
    return random.standard_normal((count, len(deviations))) * deviations @ turn + 7


def trained(x, steps=100_000, seed=0, **values):
    learner = PCA(PCAParams(**values), x, seed=seed)
    learner.advance(steps)
    return learner


def cosines(components, x):
    axes = np.linalg.eigh(np.cov(x.T))[1].T[::-1]
    return np.abs((components * axes[: len(components)]).sum(axis=1))


@pytest.mark.parametrize("method", ["renormalized", "oja", "gha", "apex", "svd"])
@pytest.mark.parametrize("deviations", [(3, 2, 1, 0.5), (4e3, 2e3, 1e3), (1e-3, 5e-4), (30, 5, 1, 0.1)])
def test_it_finds_the_eigenvectors_at_any_scale(method, deviations):
    for seed in range(5):
        x = cloud(deviations, seed)
        learner = trained(x, seed=seed, method=method, components=3)
        assert cosines(learner.components, x).min() > 0.99
        assert np.linalg.norm(learner.filters, axis=1) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("method", ["hebb", "renormalized", "oja", "gha", "apex"])
def test_steps_follow_the_textbook_rules(method):
    x, mu = cloud((1, 0.7, 0.4), count=40) - 7, 0.02
    values = {"step_size": mu, "decay": 0, "relative": False, "center": False, "order": "cyclic"}
    learner = PCA(PCAParams(method=method, components=3, **values), x)
    w, a = learner.state.weights.copy(), learner.state.lateral.copy()
    for row in x:
        y = np.linalg.solve(np.eye(len(w)) + a, w @ row)
        products = np.outer(y, y)
        forgetting = {"gha": np.tril(products), "oja": products, "apex": np.diag(y**2)}.get(method, 0 * products)
        w += mu * (np.outer(y, row) - forgetting @ w)
        if method == "apex":
            a += mu * (np.tril(products, -1) - forgetting @ a)
        if method == "renormalized":
            w /= np.linalg.norm(w)
    learner.advance(len(x))
    np.testing.assert_allclose(learner.state.weights, w, atol=1e-10)
    np.testing.assert_allclose(learner.state.lateral, a, atol=1e-10)


def test_the_batch_method_equals_scikit_learn_and_loses_the_discarded_eigenvalues():
    x = cloud((3, 2, 1, 0.5, 0.2))
    learner = trained(x, method="svd")
    np.testing.assert_allclose(learner.transform(x), decomposition.PCA(2).fit_transform(x), atol=1e-8)
    lost = np.square(x - learner.reconstruct(learner.transform(x))).sum(axis=1).mean()
    assert lost == pytest.approx(np.linalg.eigvalsh(np.cov(x.T, ddof=0))[:3].sum(), abs=1e-8)
    assert lost == pytest.approx(learner.spectrum.residual(learner.components), abs=1e-8)


def test_gha_copes_with_variances_a_millionfold_apart():
    x = cloud((1e3, 30, 1))
    assert cosines(trained(x, components=3).components, x).min() > 0.99


def test_lateral_weights_vanish():
    for seed in range(5):
        learner = trained(cloud((3, 2, 1), seed), 100_000, seed, method="apex", components=3)
        assert np.abs(learner.state.lateral).max() < 0.06


def test_gha_finds_eight_components_of_sixty_four_under_heavy_tails():
    x = cloud(1 / np.arange(1, 65), count=4_000) - 7
    x *= np.random.default_rng(1).lognormal(0, 0.7, (len(x), 1))
    learner = trained(x, 100_000, components=8)
    assert learner.spectrum.residual(learner.components) < 1.03 * learner.spectrum.variances[8:].sum()


def test_without_centering_oja_finds_a_signal_in_noise():
    signal = np.sin(np.arange(16.0))
    x = signal + np.random.default_rng(0).standard_normal((2_000, 16))
    assert abs(trained(x, method="oja", center=False).components[0] @ signal) > 0.99 * np.linalg.norm(signal)


@pytest.mark.parametrize("method", ["oja", "gha", "apex"])
@pytest.mark.parametrize("relative", [True, False])
def test_a_huge_step_diverges_and_names_one_that_works(method, relative):
    x = cloud((3, 1))
    learner = trained(x, method=method, step_size=50, relative=relative)
    assert learner.status.kind == "diverged"
    assert np.abs(learner.state.weights).max() < 1e6
    safe = float(learner.status.message.split()[-1].rstrip("."))
    assert cosines(trained(x, method=method, step_size=safe, relative=relative).components, x).min() > 0.99


@pytest.mark.parametrize("method", ["gha", "apex"])
def test_points_on_a_line_never_blow_up_the_spare_units(method):
    x = np.outer(np.linspace(-1, 1, 30), [1, 2, 2])
    for seed in range(5):
        learner = trained(x, seed=seed, method=method, components=3)
        assert learner.status.kind == "running"
        assert cosines(learner.components, x)[0] > 0.9999


def test_identical_points_wait():
    assert trained(np.full((7, 2), 0.1)).status.kind == "waiting"


def test_signs_never_flip_while_the_cloud_is_dragged_round():
    lab = PCALab.start(Dataset.of([[3, 0], [0, 0.2], [0, -0.2], [0.1, 0]]), method="svd")
    lab.learner.advance()
    for angle in np.linspace(0, 2 * np.pi, 40):
        before = lab.learner.components
        lab = lab.after(MovePoint(id=0, xy=(3 * np.cos(angle), 3 * np.sin(angle))))
        lab.learner.advance()
        assert (before * lab.learner.components).sum(axis=1).min() > 0.9


def test_new_points_still_turn_the_arrow_after_a_long_run():
    lab = PCALab.start(method="oja")
    lab.learner.advance(300_000)
    lab = lab.after(AddPoints(xy=[(-1.9, 1.9), (1.9, -1.9)] * 20))
    lab.learner.advance(2_000)
    assert lab.measure()["angle_1"] < 8


def test_thousands_and_thousandths_are_reported_in_the_files_units():
    x = cloud((2, 1)) * [1e3, 1e-3]
    lab = PCALab.start(Dataset.of(x))
    lab.learner.advance(lab.steps)
    assert cosines(lab.report()["components"], x).min() > 0.99
    np.testing.assert_allclose(lab.report()["mean"], x.mean(axis=0))


def test_your_axis_follows_the_pointer():
    assert PCALab.start().translate(Handle(name="axis", x=1, y=1)).values["your_angle"] == pytest.approx(45)
