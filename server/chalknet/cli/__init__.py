"""The `chalknet` command."""

import io
import sys
from pathlib import Path
from typing import Any

import click
from pydantic import ValidationError

from chalknet.cli.check import check
from chalknet.cli.data import data
from chalknet.cli.labs import list_labs
from chalknet.cli.run import run
from chalknet.cli.serve import serve, serve_options
from chalknet.errors import InputError, explain
from chalknet.labs.catalog import add_labs_from


@click.group(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@serve_options
@click.option(
    "--lab-file",
    "lab_files",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    multiple=True,
    help="A Python file with a lab of your own.",
)
@click.version_option(package_name="chalknet")
@click.pass_context
def chalknet(context: click.Context, /, lab_files: tuple[Path, ...], **options: Any) -> None:
    """Watch neural networks learn. With no command, serves the labs and opens the browser."""
    for file in lab_files:
        add_labs_from(file)
    if context.invoked_subcommand is None:
        serve(**options)


chalknet.add_command(check)
chalknet.add_command(list_labs)
chalknet.add_command(run)
chalknet.add_command(data)


def main() -> None:
    """Bad input of any kind ends in one line on standard error, and exit status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Messages hold Greek letters, which a Windows pipe's code page may not.
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        sys.exit(chalknet.main(prog_name="chalknet", standalone_mode=False))
    except click.Abort:
        sys.exit(130)
    except click.ClickException as error:
        cause = error.format_message()
    except (InputError, ValidationError) as error:
        cause = explain(error)
    click.echo(f"chalknet: {' '.join(cause.split())}", err=True)
    sys.exit(2)
