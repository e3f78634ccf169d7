"""`chalknet run`: a lab without its picture."""

import json
from pathlib import Path
from time import perf_counter
from typing import Any

import click
import numpy as np
from rich.console import Console
from rich.progress import Progress

from chalknet.cli.tables import FILE, read_inputs, read_training_data, table_options
from chalknet.errors import InputError
from chalknet.labs.catalog import find_lab
from chalknet.labs.lab import AnyLab

_QUIET_SECONDS = 0.5
_CALL_SECONDS = 0.1


@click.command()
@click.argument("lab_id", metavar="LAB")
@click.option("--data", type=FILE, help="A table to learn from.")
@table_options
@click.option("--preset", help="One of the lab's own data sets; by default the first.")
@click.option("--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Change a parameter.")
@click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0, show_default=True)
@click.option("--steps", type=click.IntRange(0, 2**53), help="Stop after this many, if it has not converged.")
@click.option("--predict", type=FILE, help="A table of inputs to answer for, a row each.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def run(
    lab_id: str,
    data: Path | None,
    preset: str | None,
    assignments: tuple[str, ...],
    seed: int,
    steps: int | None,
    predict: Path | None,
    as_json: bool,
    **columns: Any,
) -> None:
    """Run a lab to convergence, or for some steps, and print what it learned."""
    lab_type = find_lab(lab_id)
    if data and preset:
        raise InputError("Give --data or --preset, not both.")
    source = read_training_data(data, lab_type, **columns) if data else preset
    values = _parse(assignments)
    lab_type.validate(values)
    lab = lab_type.start(source, seed=seed, **values)
    inputs = read_inputs(predict, lab.data) if predict else None
    seconds = _train(lab, lab.steps if steps is None else steps)
    result = {
        "lab": lab.id,
        "step": lab.step,
        "status": lab.status.kind,
        "message": " ".join(filter(None, [lab.status.message, lab.samples.note, lab.data.note])),
        "seconds": seconds,
        "readouts": {name: np.asarray(value).item() for name, value in lab.measure().items()},
        "state": {name: np.asarray(value).tolist() for name, value in lab.report().items()},
    }
    if inputs is not None:
        # A row with a missing cell gets null, so that there is still a row each.
        whole = np.isfinite(inputs.sum(axis=1)) & (not lab.learner.needs())
        answers = iter(lab.predict(inputs[whole]) if whole.any() else [])
        result["predictions"] = [next(answers) if usable else None for usable in whole]
    click.echo(json.dumps(result, allow_nan=False) if as_json else _summary(result))


def _parse(assignments: tuple[str, ...]) -> dict[str, str]:
    if malformed := [assignment for assignment in assignments if "=" not in assignment]:
        raise InputError(f"--set takes KEY=VALUE, not {malformed[0]!r}.")
    return {key.strip(): value.strip() for key, value in (assignment.split("=", 1) for assignment in assignments)}


def _train(lab: AnyLab, steps: int) -> float:
    """Returns the time spent stepping. A step that is then taken back keeps compiling out of it."""
    start = lab.learner.state.model_copy(deep=True)
    lab.learner.advance(min(steps, 1))
    lab.learner.state = start
    seconds, chunk, console = 0.0, 1, Console(stderr=True)
    progress = Progress(console=console, transient=True, disable=not console.is_terminal)
    task = progress.add_task(lab.title, total=steps)
    try:
        while lab.step < steps:
            began = perf_counter()
            if not lab.learner.advance(min(chunk, steps - lab.step)):
                break
            spent = perf_counter() - began
            seconds += spent
            chunk = max(1, min(8 * chunk, int(chunk * _CALL_SECONDS / max(spent, 1e-9))))
            progress.update(task, completed=lab.step)
            if seconds > _QUIET_SECONDS:
                progress.start()
    finally:
        progress.stop()
    return seconds


def _summary(result: dict[str, Any]) -> str:
    lines = [f"{result['lab']}: {result['status']} at step {result['step']:,}. {result['message']}"]
    lines += [f"{name} = {value:.6g}" for name, value in result["readouts"].items()]
    for name, value in result["state"].items():
        array = np.asarray(value)
        lines.append(f"{name} = {value}" if array.size <= 16 else f"{name}: shape {array.shape}; --json prints it")
    return "\n".join([*lines, *map(str, result.get("predictions", []))])
