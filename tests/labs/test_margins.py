import numpy as np
import pytest
from scipy import stats
from sklearn import svm

from chalknet.data.dataset import SIGN_LABELS, Dataset
from chalknet.engine.screen import draw_run
from chalknet.engine.session import Session
from chalknet.engine.timeline import Timeline
from chalknet.labs.edits import AddPoints, Handle, MovePoint
from chalknet.labs.margins.detectors import DetectorsLab
from chalknet.labs.margins.margin import MarginLab
from chalknet.labs.margins.moment import Moment
from chalknet.labs.margins.svm import SvmLab
from chalknet.labs.margins.svr import SvrLab
from chalknet.learners.thresholds import Densities


def finished(lab):
    lab.learner.advance(lab.steps)
    assert lab.status.kind == "converged"
    return lab


@pytest.mark.parametrize("width", [1, 2, 3, 10])
@pytest.mark.parametrize("seed", range(4))
def test_the_hull_distance_is_libsvms_margin(width, seed):
    random = np.random.default_rng(seed)
    x, d = random.uniform(-1, 1, (60, width)), np.arange(60) % 2
    x[:, 0] += 2.2 * d
    lab = finished(MarginLab.start(Dataset.of(x, d, labels=SIGN_LABELS)))
    peer = svm.SVC(kernel="linear", C=1e6, tol=1e-9).fit(x, d)
    assert lab.measure()["bridge"] == pytest.approx(2 / np.linalg.norm(peer.coef_), rel=1e-4)
    assert lab.measure()["margin"] == pytest.approx(lab.measure()["bridge"], rel=1e-9)
    np.testing.assert_allclose(lab.report()["weights"], peer.coef_[0], rtol=1e-3, atol=1e-3)


def test_your_line_ties_with_the_bisector_when_it_lies_on_it():
    session = Session(finished(MarginLab.start()))
    u, v = session.lab.learner.ends[0]
    for key, side in enumerate((-1, 1)):
        x, y = (u + v) / 2 + side * (u - v)[::-1] * [1, -1]
        session.apply(Handle(name="line", key=key, x=x, y=y))
    assert session.lab.own_margin == pytest.approx(np.linalg.norm(u - v))
    assert session.lab.status.kind == "converged"


def test_an_outlier_moves_mmse_and_not_the_svm():
    data = Dataset.of([[0], [1], [2], [4], [5], [12]], [0, 0, 0, 1, 1, 1], labels=SIGN_LABELS)
    metrics = finished(DetectorsLab.start(data, C=1000)).measure()
    assert (metrics["mmse_threshold"], metrics["svm_threshold"]) == pytest.approx((4, 3))


@pytest.mark.parametrize("seed", range(8))
def test_error_rates_equal_the_areas_under_the_densities(seed):
    random, z = np.random.default_rng(seed), np.linspace(-15, 15, 60_001)
    densities = Densities(random.uniform(-1, 1, 2), random.uniform(0.3, 1.5, 2), random.dirichlet([2, 2]))
    heights = densities.priors[:, None] * stats.norm.pdf(z, densities.means[:, None], densities.widths[:, None])
    assert densities.least_error() == pytest.approx(np.trapezoid(heights.min(axis=0), z), abs=1e-6)
    assert densities.error(-2, 1) == pytest.approx(np.trapezoid(np.where(z < 0.5, *heights), z), abs=1e-3)
    np.testing.assert_allclose(*densities.heights(densities.crossings()), rtol=1e-9)


@pytest.mark.parametrize("lab_type", [SvmLab, SvrLab])
def test_the_picture_tells_the_choice_that_the_solver_made(lab_type):
    run = Timeline.starting(lab_type.start())
    for _ in range(15):
        before = run.lab.learner.solver.state.model_copy(deep=True)
        run.advance(1)
        moment = Moment(run.lab.learner.solver)
        i, j = moment.pair_places
        np.testing.assert_allclose(moment.errors(0), before.errors, atol=1e-12)
        assert moment.claims(0)[0][i] == pytest.approx(moment.claims(0)[0].max())
        assert moment.gains[j] == pytest.approx(1)
        assert 0 < moment.move[0] <= moment.peak * (1 + 1e-9)
        assert len({draw_run(run, phase=phase).card.sentence for phase in (0.1, 0.3, 0.7)}) == 3


def test_the_field_in_many_dimensions_is_the_machines_own_output():
    random = np.random.default_rng(0)
    data = Dataset.of(random.standard_normal((40, 9)) + 1, np.arange(40) % 2, labels=SIGN_LABELS)
    for kernel in ("gaussian", "polynomial"):
        lab = finished(SvmLab.start(data, kernel=kernel, sigma=3))
        grid, solver = lab.stage.grid((-2, 2, -1, 3), 6), lab.learner.solver
        np.testing.assert_allclose(lab.flat_sums(grid, solver.state.beta), solver.sums(grid, solver.state.beta))


def test_a_dragged_point_starts_from_the_current_solution():
    lab = finished(SvmLab.start("crowd"))
    support = int(lab.learner.alphas.argmax())
    moved = lab.after(MovePoint(id=support, xy=tuple(lab.data.x[support] + 0.02)))
    assert moved.measure()["dual_objective"] == pytest.approx(lab.measure()["dual_objective"], rel=0.01)
    assert finished(moved).measure()["violators"] == 0


def test_columns_in_thousands_and_thousandths_are_reported_in_their_own_units():
    x = np.random.default_rng(0).uniform(1, 2, (80, 2)) * [1e3, 1e-3]
    d = x @ [2.0, 3e6] + 500
    lab = finished(SvrLab.start(Dataset.of(x, d), kernel="linear", epsilon=0.001, C=100))
    np.testing.assert_allclose(lab.report()["weights"], [2, 3e6], rtol=0.01)
    np.testing.assert_allclose(lab.predict(x), x @ lab.report()["weights"] + lab.report()["bias"])


def test_dragging_the_tubes_wall_sets_epsilon():
    session = Session(finished(SvrLab.start()))
    session.apply(Handle(name="tube", x=1.0, y=session.lab.predict([[1.0]])[0] - 0.5))
    assert session.lab.settings.epsilon == 0.5


def test_the_automatic_width_learns_a_wide_table_and_holds_still_under_edits():
    d = np.arange(200) % 2
    x = np.random.default_rng(0).standard_normal((200, 30)) + d[:, None]
    lab = SvmLab.start(Dataset.of(x[:100], d[:100], labels="01"))
    lab.learner.advance(lab.steps)
    assert np.mean(lab.learner.predict(x[100:]) == d[100:]) > 0.95
    assert lab.report()["sigma"] == pytest.approx(np.sqrt(x[:100].var(axis=0).sum() / 2))
    assert lab.after(AddPoints(xy=[(9, 9)])).report()["sigma"] == lab.report()["sigma"]
