"""The command that downloads treebanks."""

from __future__ import annotations

import sys
from collections.abc import Callable

import click

from semiparse.cli.console import say
from semiparse.core import fetching
from semiparse.core.fetching import craft, ud
from semiparse.core.fetching.cache import SPLITS


@click.command()
@click.argument("name", required=False)
@click.option("--list", "listing", is_flag=True, help="List the names, and fetch nothing.")
@click.option(
    "--release",
    metavar="NUMBER",
    help=f"[default: {ud.RELEASE} of UD, {craft.RELEASE} of CRAFT]",
)
@click.option(
    "--cache",
    metavar="DIR",
    help="Where treebanks are kept.  [default: $SEMIPARSE_CACHE, or ~/.cache/semiparse]",
)
@click.option(
    "--mirror",
    metavar="URL",
    help="Where to download from.  [default: $SEMIPARSE_MIRROR, or GitHub]",
)
def fetch(
    name: str | None, listing: bool, release: str | None, cache: str | None, mirror: str | None
) -> None:
    """Download a treebank, show its licence, and print the paths of its files.

    NAME is craft, or a treebank of Universal Dependencies: UD_Wolof-WTB, wo_wtb or wolof.
    """
    if listing == (name is not None):
        raise click.UsageError("give either the NAME of a treebank or --list")
    if name is None:
        click.echo("\n".join(fetching.list_treebanks(release=release, cache=cache, mirror=mirror)))
        return
    treebank = fetching.fetch(
        name, release=release, cache=cache, mirror=mirror, on_progress=_counter()
    )
    say(str(treebank))
    if lacking := [split for split in SPLITS if split not in treebank.files]:
        say(f"It has no {' or '.join(lacking)} file.")
    click.echo("\n".join(map(str, treebank.files.values())))


def _counter() -> Callable[[int], None] | None:
    shown = 0

    def show(count: int) -> None:
        nonlocal shown
        if count // 100_000 > shown:
            shown = count // 100_000
            click.echo(f"{shown / 10:.1f} MB\r", nl=False, err=True)

    return show if sys.stderr.isatty() else None
