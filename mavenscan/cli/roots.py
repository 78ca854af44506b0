"""Reads the ROOT arguments of `tree`, `diff` and `classpath`, and reports their trees' problems."""

from collections.abc import Iterable, Iterator
from pathlib import PurePath

import click

from mavenscan.errors import BadInput
from mavenscan.list_file import read_lines
from mavenscan.maven.resolution import CLASSPATH_SCOPES, Tree
from mavenscan.maven.root import Root, parse_root
from mavenscan.poms.drawing import problem_lines
from mavenscan.poms.project import project_file

SCOPES = click.Choice(list(CLASSPATH_SCOPES), case_sensitive=False)


def read_root(text: str) -> Root | PurePath:
    root = parse_root(text)
    return project_file(root) if isinstance(root, PurePath) else root


def read_roots(arguments: Iterable[str]) -> Iterator[Root | PurePath]:
    """The argument "-" stands for the lines of standard input."""
    for argument in arguments:
        if argument != "-":
            yield read_root(argument)
            continue
        for where, entry in read_lines("-"):
            try:
                yield read_root(entry)
            except BadInput as error:
                raise BadInput(f"{where}: {error}") from None


def report_problems(trees: Iterable[Tree], *, offline: bool) -> None:
    for tree in trees:
        for line in problem_lines(tree):
            click.echo(line, err=True)
        if tree.wanted and offline:
            click.echo("Run the command without --offline to fetch what is lacking.", err=True)
