"""`chalknet labs`."""

import json
from dataclasses import asdict
from itertools import groupby

import click

from chalknet.labs.catalog import chapter_of, labs
from chalknet.labs.settings import controls_of


@click.command("labs")
@click.option("--json", "as_json", is_flag=True, help="Print each lab's parameters and presets too, as JSON.")
def list_labs(as_json: bool) -> None:
    """List the labs."""
    if not as_json:
        for chapter, members in groupby(labs().values(), chapter_of):
            click.secho(chapter, bold=True)
            for lab in members:
                click.echo(f"  {lab.id:<16}{lab.title}")
        return
    listing = [
        {
            "id": lab.id,
            "title": lab.title,
            "chapter": chapter_of(lab),
            "parameters": {name: asdict(control) for name, control in controls_of(lab.settings_model()).items()},
            "presets": [preset.id for preset in lab.presets],
        }
        for lab in labs().values()
    ]
    click.echo(json.dumps(listing))
