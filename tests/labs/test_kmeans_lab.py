import numpy as np
import pytest
from scipy.spatial import Delaunay
from scipy.spatial.distance import cdist

from chalknet.data.dataset import Dataset
from chalknet.engine.screen import draw_run
from chalknet.engine.timeline import Timeline
from chalknet.errors import InputError
from chalknet.labs.edits import AddPoints, Handle
from chalknet.labs.unsupervised.kmeans.lab import KMeansLab
from chalknet.picture.voronoi import voronoi_cells


@pytest.mark.parametrize("method", ["batch", "online"])
def test_a_far_center_stays_finite_and_is_shown_as_dead(method):
    run = Timeline.starting(KMeansLab.start(Dataset.of([[0], [1]]), k=2, first_centers="0.5,100", method=method))
    run.advance(50)
    assert run.lab.report()["centers"].ravel() == pytest.approx([0.5, 100])
    assert any("dead" in getattr(mark, "labels", ()) for mark in draw_run(run).panels[0].marks)


def test_first_centers_of_the_wrong_length_are_refused():
    with pytest.raises(InputError, match="10 numbers"):
        KMeansLab.start(first_centers="1,2,3")


def test_the_default_finds_the_five_clouds_within_ten_seconds():
    lab = KMeansLab.start()
    assert 6 < lab.learner.advance(100) <= 10 * lab.speed
    assert lab.measure()["distortion"] == pytest.approx(lab.best_of_restarts)


@pytest.mark.parametrize("edit", [AddPoints(xy=[(1.9, 1.9)]), Handle(name="center", x=0, y=0)])
def test_an_edit_wakes_a_settled_run_which_ends_on_the_means(edit):
    lab = KMeansLab.start()
    lab.learner.advance(100)
    lab = lab.after(edit)
    assert 3 <= lab.learner.advance(100) < 100
    owners = np.array(lab.predict(lab.data.x))
    np.testing.assert_allclose(lab.report()["centers"], [lab.data.x[owners == j].mean(axis=0) for j in range(5)])


def test_results_are_in_the_files_units():
    x = np.array([[1000, 0.001], [1100, 0.001], [5000, 0.009], [5100, 0.009]])
    lab = KMeansLab.start(Dataset.of(x), k=2)
    lab.learner.advance(100)
    np.testing.assert_allclose(np.sort(lab.report()["centers"], axis=0), [[1050, 0.001], [5050, 0.009]])
    assert lab.measure()["distortion"] == pytest.approx(2500)


@pytest.mark.parametrize(
    "sites", [np.random.default_rng(0).normal(size=(9, 2)), [[0, 0]], [[-1, 0], [0, 0], [0, 0], [1, 0], [1e15, 0]]]
)
def test_each_place_lies_in_the_cell_of_its_nearest_site(sites):
    places = np.random.default_rng(1).uniform(-2, 2, (300, 2))
    owners = cdist(places, sites).argmin(axis=1)
    cells = voronoi_cells(np.array(sites, float), np.zeros(2), 2.0)
    assert set(owners) <= cells.keys()
    for site, cell in cells.items():
        np.testing.assert_array_equal(Delaunay(cell).find_simplex(places) >= 0, owners == site)
