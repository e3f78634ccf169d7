"""The real data sets that ship in the package. sets/NOTICE.md gives their terms."""

import csv
from functools import cache
from importlib.resources import files

import numpy as np

from chalknet.data.dataset import Dataset

_SETS = files("chalknet.data") / "sets"


@cache
def iris() -> Dataset:
    return _labeled("iris.csv", "species", slice(4), "Iris flowers: Fisher, by way of the UCI repository.")


@cache
def wine() -> Dataset:
    return _labeled("wine.csv", "cultivar", slice(13), "Wines: Forina and others, by way of the UCI repository.")


@cache
def penguins() -> Dataset:
    return _labeled("penguins.csv", "species", slice(2, 6), "Penguins: Gorman, Horst and Hill, Palmer Station.")


@cache
def sunspots() -> Dataset:
    table = np.array(_rows("sunspots.csv")[1:], dtype=np.float64)
    note = "Yearly sunspot numbers, 1700–2008: public domain, by way of statsmodels."
    return Dataset.of(table[:, :1], table[:, 1], features=["year"], target="sunspots", note=note)


@cache
def digits() -> Dataset:
    """5,000 digits of 16×16 pixels, a row each, with ink 1 and paper 0."""
    with (_SETS / "mnist16.npz").open("rb") as file, np.load(file) as archive:
        images, labels = archive["images"], archive["labels"]
    return Dataset.of(
        images.reshape(len(images), -1) / 255,
        labels,
        labels="0123456789",
        features=[f"pixel {row + 1},{column + 1}" for row, column in np.ndindex(16, 16)],
        target="digit",
        note="MNIST digits: LeCun, Cortes and Burges, from NIST; cropped and shrunk.",
        box=[(-0.05, 1.05)] * 256,
    )


def _rows(name: str) -> list[list[str]]:
    return list(csv.reader((_SETS / name).read_text(encoding="utf-8").splitlines()))


def _labeled(name: str, target: str, features: slice, credit: str) -> Dataset:
    header, *rows = _rows(name)
    whole = [row for row in rows if "NA" not in row[features]]
    labels, d = np.unique([row[header.index(target)] for row in whole], return_inverse=True)
    skipped = f" Skipped {len(rows) - len(whole)} rows with missing cells." if len(whole) < len(rows) else ""
    x = np.array([row[features] for row in whole], dtype=np.float64)
    return Dataset.of(x, d, labels=labels.tolist(), features=header[features], target=target, note=credit + skipped)
