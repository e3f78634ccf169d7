"""The command line's way to a user's table."""

import csv
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import numpy as np

from chalknet.arrays import Floats
from chalknet.data.dataset import Dataset
from chalknet.labs.lab import AnyLab

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def table_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Options that choose columns; their values go to `read_training_data`."""
    return command


def read_training_data(file: Path, lab: type[AnyLab]) -> Dataset:
    header, *rows = csv.reader(file.read_text(encoding="utf-8").splitlines())
    cells = np.array(rows)
    if lab.tasks[0] == "points":
        return Dataset.of(cells.astype(float), features=header)
    x = cells[:, :-1].astype(float)
    if lab.tasks[0] == "values":
        return Dataset.of(x, cells[:, -1].astype(float), features=header[:-1], target=header[-1])
    labels, d = np.unique(cells[:, -1], return_inverse=True)
    return Dataset.of(x, d, labels=labels.tolist(), features=header[:-1], target=header[-1])


def read_inputs(file: Path, trained_on: Dataset) -> Floats:
    return np.loadtxt(file, delimiter=",", skiprows=1, usecols=range(len(trained_on.features)), ndmin=2)
