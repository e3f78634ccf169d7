"""The command line's way to a user's table."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import click

from chalknet.arrays import Floats
from chalknet.data.dataset import Dataset, Task
from chalknet.data.tables.choice import ChoiceError, dataset_of
from chalknet.data.tables.guess import guess_choice
from chalknet.data.tables.inputs import Training, inputs_of
from chalknet.data.tables.source import MOST_BYTES, DecimalMark, Format, Separator
from chalknet.data.tables.table import Table, check_file_size, read_table
from chalknet.errors import InputError
from chalknet.labs.lab import AnyLab

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_TRAINING = "chalknet.training"
_NAMES_LISTED = 20

_OPTIONS = (
    click.option("--target", metavar="COLUMN", help="The column to learn, by name or number. Default: the last."),
    click.option("--features", metavar="COLUMNS", help="The input columns, as a,b or 2-5. Default: all with numbers."),
    click.option("--task", type=click.Choice(["classes", "values"]), help="For a lab that takes both kinds of target."),
    click.option("--header/--no-header", default=None, help="Whether the --data table starts with column names."),
    click.option("--decimal", type=click.Choice(get_args(DecimalMark)), help="How to read 1.234 and 1,234."),
    click.option("--separator", type=click.Choice(get_args(Separator)), help="What parts the cells of --data."),
    click.option("--sheet", metavar="NAME", help="The sheet of --data. Default: the first with a table."),
    click.option("--skip-unreadable", is_flag=True, help="Skip rows that have text where a number belongs."),
)  # fmt: skip


def table_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Options that choose columns; their values go to `read_training_data`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def read_training_data(
    file: Path,
    lab: type[AnyLab],
    *,
    target: str | None,
    features: str | None,
    task: Task | None,
    skip_unreadable: bool,
    **written: Any,
) -> Dataset:
    if not lab.tasks:
        raise InputError(f"The {lab.id} lab reads no data.")
    with _reading(file, Format(**written)) as table:
        choice = guess_choice(
            table,
            lab.tasks,
            target=None if target is None else _place(table, target),
            features=None if features is None else _places(table, features),
        )
        choice = replace(choice, task=task or choice.task, skip_unreadable=skip_unreadable)
        click.get_current_context().meta[_TRAINING] = Training(len(table.columns), choice)
        return dataset_of(table, choice, lab.tasks)


def read_inputs(file: Path, trained_on: Dataset) -> Floats:
    """A row for each of the file's, with NaN for a missing cell."""
    context = click.get_current_context()
    with _reading(file, Format(decimal=context.params["decimal"])) as table:
        return inputs_of(table, trained_on.features, context.meta.get(_TRAINING))


@contextmanager
def _reading(file: Path, written: Format) -> Iterator[Table]:
    """Any refusal names the file, since a command may read two."""
    try:
        check_file_size(file.stat().st_size)
        with file.open("rb") as stream:
            # A pipe has no size.
            content = stream.read(MOST_BYTES + 1)
        yield read_table(content, written)
    except ChoiceError as error:
        raise InputError(f"{file.name}: {error} Use --{error.option}.") from error
    except (InputError, OSError) as error:
        raise InputError(f"{file.name}: {error}") from error


def _place(table: Table, name: str) -> int:
    place = table.find(name)
    if place is not None:
        return place
    if name.strip() in map(str, range(1, len(table.columns) + 1)):
        return int(name) - 1
    names = ", ".join(column.name for column in table.columns[:_NAMES_LISTED])
    raise InputError(
        f"There is no column “{name}”. There are: {names}{'…' if len(table.columns) > _NAMES_LISTED else '.'}"
    )


def _places(table: Table, names: str) -> list[int]:
    places: list[int] = []
    for name in [names] if table.find(names) is not None else names.split(","):
        first, _, last = name.strip().partition("-")
        if table.find(name) is None and first.isdecimal() and last.isdecimal():
            places += range(_place(table, first), _place(table, last) + 1)
        else:
            places.append(_place(table, name))
    return places
