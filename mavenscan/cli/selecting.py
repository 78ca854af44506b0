"""The options with which `export` and `pairs` choose versions, as `binaries` does."""

from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any

import click

from mavenscan.cli.common import repo_option
from mavenscan.errors import BadInput
from mavenscan.maven.repository import Repository
from mavenscan.store.database import Transaction
from mavenscan.store.queries.selection import (
    OPTIONS,
    SelectedComponent,
    Selection,
    select,
    unmatched,
)
from mavenscan.store.queries.unknown import unknown
from mavenscan.text import printable

_MOST_NAMED = 5
_PARAMETERS = (
    click.argument("patterns", nargs=-1, metavar="[PATTERN]..."),
    click.option("--select", multiple=True, metavar="PATTERN", help="The same as a PATTERN."),
    click.option("--select-file", metavar="FILE", help="One pattern a line; - is standard input."),
    click.option("--range", metavar="RANGE", help="A Maven version range, such as '[1.0,2.0)'."),
    click.option("--stable", flag_value="1", default=None, help="No snapshots or pre-releases."),
    click.option("--since", metavar="TIME", help="Only versions published at this time or later."),
    click.option("--latest", metavar="N", help="Only each component's N highest versions."),
    click.option("--sample", metavar="N", help="Only N components, drawn at random."),
    click.option("--seed", metavar="SEED", help="Which sample to draw.  [default: 0]"),
    repo_option,
)


def selection_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options to a command, which gets them as one argument: `selection`."""

    @wraps(command)
    def wrapper(patterns: tuple[str, ...], repository: Repository | None, **given: Any) -> None:
        typed = (*patterns, *given["select"])
        given["select"] = ",".join(typed) if typed else None
        options = {name: text for name in OPTIONS if (text := given.pop(name)) is not None}
        command(selection=Selection.parse(options, repository), **given)

    decorated: Callable[..., None] = wrapper
    for parameter in reversed(_PARAMETERS):
        decorated = parameter(decorated)
    return decorated


def selected(tx: Transaction, selection: Selection) -> Iterator[SelectedComponent]:
    """Like `select`, but a pattern that matches nothing is named. If all do, that is an error."""
    strays = unmatched(tx, selection)
    lines = [
        str(unknown(tx, stray.named, selection.repository))
        if stray.named
        else f"No component matches {stray}. `mavenscan search` finds names."
        for stray in strays[:_MOST_NAMED]
    ]
    if len(strays) > _MOST_NAMED:
        lines.append(f"The catalog has nothing for {len(strays) - _MOST_NAMED:,} more either.")
    if strays and len(strays) == len(selection.patterns):
        raise BadInput("\n".join(lines))
    for line in lines:
        click.echo(printable(line), err=True)
    return select(tx, selection)
