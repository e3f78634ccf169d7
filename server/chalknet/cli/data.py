"""`chalknet data`."""

from pathlib import Path

import click

from chalknet.data import downloads
from chalknet.data.downloads_sets import PUBLISHED


@click.group(invoke_without_command=True)
@click.pass_context
def data(context: click.Context) -> None:
    """List the real data sets, or get one."""
    if context.invoked_subcommand is None:
        for name, published in PUBLISHED.items():
            place = "here" if downloads.is_present(name) else f"about {published.megabytes} MB to download"
            click.echo(f"{name:<6}{published.title} ({published.credit}): {place}")


@data.command()
@click.argument("name", type=click.Choice(list(PUBLISHED)))
@click.option(
    "--from",
    "source",
    type=click.Path(exists=True, path_type=Path),
    help="Take the set from this folder, or zip or tar archive, and download nothing.",
)
@click.option("--again", is_flag=True, help="Replace the stored copy.")
def get(name: str, source: Path | None, again: bool) -> None:
    """Download a data set, check its content, and store it."""
    from rich.console import Console  # Slow to import, and only this command needs it.
    from rich.progress import Progress

    published, stored = PUBLISHED[name], downloads.stored_at(name)
    if stored.exists() and not (source or again):
        click.echo(f"The {published.title} are already in {stored}.")
        return
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Connecting", total=1)
        downloads.get(
            name,
            source,
            lambda fraction: bar.update(
                task, completed=fraction, description="Fetching" if fraction < 1 else "Checking"
            ),
        )
    click.echo(f"The {published.title} ({published.credit}) passed their check, and are in {stored}.")
