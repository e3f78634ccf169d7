"""`chalknet check`: replay a folder of homework, and write what each run really gives."""

import csv
import hashlib
import io
from collections import Counter
from pathlib import Path
from time import perf_counter
from typing import Any

import click
from pydantic import ValidationError
from rich.console import Console
from rich.progress import track

from chalknet.engine.homework.replay import replay
from chalknet.engine.homework.seeds import seed_of
from chalknet.engine.scene import MOST_SCENE_BYTES, Signature, moment_of, read_scene
from chalknet.engine.tables_out import as_text
from chalknet.engine.timeline import Branch
from chalknet.engine.warm import prepare
from chalknet.errors import InputError, explain
from chalknet.labs.lab import AnyLab
from chalknet.labs.settings import controls_of

Row = dict[str, Any]

_COLUMNS = (
    "file", "student", "homework", "result", "own_seed", "seed", "lab", "run", "step", "status", "edits", "points",
    "data", "settings", "note",
)  # fmt: skip
_NOTES = {
    "differs": "The stored result is not what the seed and the edits give. This row holds the recomputed one.",
    "unfinished": "The replay ran out of time. Allow more with --seconds.",
}


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--output", "-o", type=click.Path(dir_okay=False, allow_dash=True), default="-",
    help="The CSV file to write. By default, standard output.",
)  # fmt: skip
@click.option(
    "--seconds", type=click.FloatRange(0, min_open=True), default=60, show_default=True,
    help="The longest that one file may take to replay.",
)  # fmt: skip
def check(folder: Path, output: str, seconds: float) -> None:
    """Replay the scene files in FOLDER, and write a CSV of the recomputed results."""
    files = sorted(file for file in folder.rglob("*") if file.is_file() and _handed_in(file.relative_to(folder)))
    if not files:
        raise InputError(f"There are no files to check in {folder}.")
    if output != "-" and Path(output).resolve() in {file.resolve() for file in files}:
        raise InputError(f"{output} is among the files to check. Name a .csv file.")
    console = Console(stderr=True)
    _write(output, b"", "ab")  # A bad path is found before the wait, not after it.
    rows = [
        {"file": file.relative_to(folder).as_posix(), **row}
        for file in track(files, "Replaying", console=console, transient=True, disable=not console.is_terminal)
        for row in _rows_of(file, seconds)
    ]
    # Excel takes a file for UTF-8 only if it starts with the byte order mark.
    _write(output, _table(rows).encode("utf-8" if output == "-" else "utf-8-sig", "replace"), "wb")
    tally = ", ".join(f"{result} {count}" for result, count in Counter(row["result"] for row in rows).items())
    click.echo(f"Files checked: {len(files)} ({tally}).", err=True)


def _write(output: str, content: bytes, mode: str) -> None:
    try:
        with click.open_file(output, mode) as target:
            target.write(content)
    except OSError as error:
        raise InputError(f"{output} could not be written: {error.strerror}.") from error


def _handed_in(path: Path) -> bool:
    """Anything that a student sent gets a row, even the wrong kind of file."""
    return path.suffix.lower() != ".csv" and not any(part.startswith((".", "__MACOSX")) for part in path.parts)


def _rows_of(file: Path, seconds: float) -> list[Row]:
    """One for each run in the scene. No file can stop the others from being checked."""
    signed: Row = {}
    try:
        with file.open("rb") as stream:
            scene = read_scene(stream.read(MOST_SCENE_BYTES + 1))
        signed = dict(scene.signature or {})
        branches = moment_of(scene).branches
        for branch in branches:
            prepare(branch.lab_type)
        deadline = perf_counter() + seconds
        return [
            {**signed, "run": letter, **_row(branch, scene.signature, deadline)}
            for letter, branch in zip("ABCD", branches, strict=False)
        ]
    except (InputError, ValidationError) as error:
        cause = explain(error)
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
    return [{**signed, "result": "damaged", "note": cause}]


def _row(branch: Branch, signature: Signature | None, deadline: float) -> Row:
    replayed = replay(branch, deadline)
    lab = replayed.lab
    row = {
        "result": replayed.verdict,
        "own_seed": "" if signature is None else "yes" if seed_of(signature) == branch.seed else "no",
        "seed": branch.seed,
        "lab": lab.id,
        "step": lab.step,
        "edits": branch.now.applied,
        "note": _NOTES.get(replayed.verdict, ""),
    }
    if replayed.verdict == "unfinished":
        return row
    metrics = {name: float(value) for name, value in lab.measure().items()}
    row |= {"status": lab.status.kind, "points": len(lab.data), "data": _fingerprint(lab), "settings": _changes(lab)}
    return row | {f"{name}_readout" if name in _COLUMNS else name: value for name, value in metrics.items()}


def _fingerprint(lab: AnyLab) -> str:
    """Equal for equal points, so that a student who erased the hard ones stands out."""
    return "#" + hashlib.sha256(lab.data.x.tobytes() + lab.data.d.tobytes()).hexdigest()[:8]


def _changes(lab: AnyLab) -> str:
    """The settings that differ from the defaults, as `--set` takes them."""
    controls = controls_of(lab.settings_model())
    return " ".join(
        f"{name}={','.join(map(str, value)) if isinstance(value, tuple) else value}"
        for name, value in lab.settings
        if value != controls[name].default and controls[name].effect != "view"
    )


def _table(rows: list[Row]) -> str:
    columns = dict.fromkeys([*_COLUMNS, *(name for row in rows for name in row)])
    text = io.StringIO()
    # Quoted, so that a spreadsheet which splits at semicolons finds no formula inside a name either.
    writer = csv.DictWriter(text, list(columns), quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    for row in rows:
        writer.writerow({name: as_text(cell) if isinstance(cell, str) else cell for name, cell in row.items()})
    return text.getvalue()
