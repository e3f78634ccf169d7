"""Methods that work in any unit give the textbook answer on the user's own columns."""

import numpy as np
import pytest
from sklearn.svm import SVC

from chalknet.data.dataset import Dataset
from chalknet.labs.catalog import labs

ROW = np.random.default_rng(0).standard_normal((90, 2)) + np.outer(np.arange(90) % 3, [10, 0]) + 100


def finished(lab_id, data, **settings):
    lab = labs()[lab_id].start(data, **settings)
    lab.learner.advance(lab.steps)
    return lab


def test_clouds_in_a_row_are_not_stretched_into_stripes():
    centers = finished("kmeans", Dataset.of(ROW)).report()["centers"]
    np.testing.assert_allclose(centers[np.argsort(centers[:, 0])], [ROW[cloud::3].mean(axis=0) for cloud in range(3)])


def test_the_margin_is_in_the_units_of_the_file():
    d = (np.arange(90) % 3 == 2) * 1
    weights = SVC(kernel="linear", C=1e6, tol=1e-9).fit(ROW - 100, d).coef_
    margin = finished("margin", Dataset.of(ROW, d, labels="ab")).measure()["margin"]
    assert margin == pytest.approx(2 / np.linalg.norm(weights), rel=1e-4)


@pytest.mark.parametrize("lab_id", ["kmeans", "som"])
def test_only_unequal_columns_are_standardized(lab_id):
    assert not labs()[lab_id].start(Dataset.of(1_000 * ROW)).samples.inputs.active
    assert labs()[lab_id].start(Dataset.of(ROW * [1_000, 0.001])).samples.inputs.active
