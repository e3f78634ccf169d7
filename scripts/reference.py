"""Writes docs/labs.md from the labs' own declarations."""

from itertools import groupby
from pathlib import Path

from chalknet.labs.catalog import chapter_of, labs
from chalknet.labs.lab import AnyLab
from chalknet.labs.settings import Control, DataSettings, controls_of

PAGE = Path(__file__).parents[1] / "docs" / "labs.md"

_TABLE_HEAD = ["| Parameter | Default | Values | Meaning |", "|---|---|---|---|"]
_EFFECTS = {"live": "", "restart": " Restarts the run.", "view": " Only changes the picture."}
_TASKS = {"classes": "class labels", "values": "a real target", "points": "no target"}


def reference() -> str:
    shared = controls_of(DataSettings)
    lines = [
        "# The labs",
        "",
        "`python -m scripts.reference` writes this page from the labs' declarations.",
        "Set a parameter in the page, with `chalknet run LAB --set NAME=VALUE`, or [from Python](python.md).",
        "",
        "Every lab that reads a table also has these:",
        "",
        *_TABLE_HEAD,
        *map(_row, shared.values()),
    ]
    for chapter, members in groupby(labs().values(), chapter_of):
        lines += ["", f"## {chapter}"]
        for lab in members:
            controls = controls_of(lab.settings_model()).values()
            own = [
                each
                for each in controls
                if each != shared.get(each.name) and not (each.hidden and each.effect == "view")
            ]
            lines += ["", f"### {lab.id}", "", f"**{lab.title}.** {lab.summary}", "", *_facts(lab), ""]
            lines += [*_TABLE_HEAD, *map(_row, own)]
    return "\n".join(lines) + "\n"


def _facts(lab: type[AnyLab]) -> list[str]:
    facts = [f"- One step: {lab.unit}. `chalknet run` takes up to {lab.steps:,} unless told."]
    if lab.tasks:
        targets = " or ".join(_TASKS[task] for task in lab.tasks)
        facts.append(f"- Data: {targets}. Most points: {lab.most_points:,}. Most features: {lab.most_features:,}.")
        facts.append(f"- Presets: {', '.join(f'`{preset.id}`' for preset in lab.presets)}.")
    return [*facts, f"- Experiments: {'; '.join(experiment.title for experiment in lab.experiments)}."]


def _row(control: Control) -> str:
    if control.choices:
        values = ("any of " if control.kind == "choices" else "") + ", ".join(
            f"`{value}`" for value, _ in control.choices
        )
    elif control.low is not None:
        values = (f"up to {control.most} of " if control.most else "") + f"{control.low:g} to {control.high:g}"
    else:
        values = "`true`, `false`" if control.kind == "flag" else "a list of numbers"
    listed = control.default if isinstance(control.default, tuple) else (control.default,)
    default = ",".join(f"{part:g}" if isinstance(part, float) else str(part).lower() for part in listed[:8])
    default += "…" * (len(listed) > 8)
    meaning = (control.help + _EFFECTS[control.effect]).replace("|", "\\|")
    return f"| `{control.name}` | {default or 'none'} | {values} | {meaning} |"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
