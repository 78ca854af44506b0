"""Commands that steer crawls, running or not: add, pin, exclude, failed and reset."""

import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from mavenscan.cli.common import echo_json, json_option, reading, repo_option
from mavenscan.cli.target_list import gather
from mavenscan.config import Config
from mavenscan.errors import BadInput
from mavenscan.maven.coordinates import Coordinates
from mavenscan.maven.repository import Repository
from mavenscan.maven.target import Target
from mavenscan.store import repositories
from mavenscan.store.database import Database, Transaction
from mavenscan.store.queries import failures
from mavenscan.store.queries.targets import Resolver
from mavenscan.store.queue import frontier, steering, workers
from mavenscan.store.queue.scope import Scope
from mavenscan.text import counted, printable
from mavenscan.times import DAY, HOUR, MINUTE, YEAR, span

MOST_ERRORS_SHOWN = 20
_UNITS = {"minute": MINUTE, "hour": HOUR, "day": DAY, "week": 7 * DAY}

targets_argument = click.argument("targets", nargs=-1, metavar="TARGET...")
file_option = click.option(
    "--file",
    "-f",
    metavar="FILE",
    help="A file with one target a line; - is standard input.",
)
remove_option = click.option("--remove", is_flag=True, help="Undo it for these targets.")


@click.command()
@targets_argument
@file_option
@repo_option
def add(targets: tuple[str, ...], file: str | None, repository: Repository | None) -> None:
    """Put components, groups or URLs ahead of any backlog.

    A TARGET is group:artifact, a group, a path, a URL, or a file of these.
    """
    from_pipe = not targets and not file and not sys.stdin.isatty()
    entries = gather(targets, "-" if from_pipe else file)
    if not entries:
        raise BadInput("Name a target, as in: mavenscan add com.google.guava:guava")
    with _writing(create=True) as tx:
        resolved = _resolve(tx, entries, repository)
        for scope, target in resolved:
            steering.add(tx, scope.repository_id, target)
        live = workers.live(tx)
        waiting = {
            repositories.get(tx, scope.repository_id).address.name
            for scope, _ in resolved
            if not any(worker.visits(scope) for worker in live)
        }
    click.echo(f"Added {counted(len(resolved), 'target')}.")
    for name in sorted(waiting):
        command = f"mavenscan crawl update -a repo={shlex.quote(name)}"
        click.echo(f"No running crawl covers this, so it is kept. To fetch it now: {command}")
    if not waiting:
        click.echo("A running crawl takes it from here.")


@click.command()
@targets_argument
@click.option(
    "--every", default="1d", show_default=True, help="In minutes, hours, days or weeks: 12h, 7d."
)
@remove_option
@file_option
@repo_option
def pin(
    targets: tuple[str, ...],
    every: str,
    remove: bool,
    file: str | None,
    repository: Repository | None,
) -> None:
    """Have components checked at least every so often. Without targets, list the pins."""
    seconds, entries = None if remove else _interval(every), gather(targets, file)
    if not entries:
        with reading() as tx:
            for stored in repositories.known(tx, repository):
                for path, pinned in steering.pins(tx, stored.id):
                    name = printable(str(Coordinates.at(path)))
                    click.echo(f"{name}  every {span(pinned)}  {stored.url}")
        return
    with _writing(create=not remove) as tx:
        resolved = _resolve(tx, entries, repository)
        for scope, target in resolved:
            steering.pin(tx, scope.repository_id, target, seconds)
    components = counted(len(resolved), "component")
    click.echo(
        f"Pinned {components}: every {span(seconds)}." if seconds else f"Unpinned {components}."
    )


@click.command()
@targets_argument
@remove_option
@file_option
@repo_option
def exclude(
    targets: tuple[str, ...], remove: bool, file: str | None, repository: Repository | None
) -> None:
    """Keep crawls out of subtrees. Without targets, list the exclusions."""
    if not (entries := gather(targets, file)):
        with reading() as tx:
            for stored in repositories.known(tx, repository):
                for path in steering.excluded(tx, stored.id):
                    click.echo(stored.address.url_of(path))
        return
    with _writing(create=not remove) as tx:
        resolved = _resolve(tx, entries, repository, may_be_excluded=True)
        for scope, target in resolved:
            (steering.include if remove else steering.exclude)(tx, scope.repository_id, target)
    click.echo(f"{'Took back' if remove else 'Excluded'} {counted(len(resolved), 'subtree')}.")


@click.command()
@click.argument("target", required=False)
@repo_option
@json_option
def failed(target: str | None, repository: Repository | None, as_json: bool) -> None:
    """List the pages that are parked after failing, with their causes."""
    with reading() as tx:
        scopes = _scopes(tx, target, repository)
        pages = [page for scope in scopes for page in failures.parked(tx, scope=scope)]
    pages.sort(key=lambda page: (page.repository, page.path))
    if as_json:
        echo_json(pages, indent=2)
        return
    for page in pages:
        click.echo(printable(page.repository + page.path))
        click.echo(f"  {page.cause}; next try {page.retry_at}")
    advice = "`mavenscan reset` makes them due now, and `mavenscan exclude` gives one up."
    click.echo(advice if pages else "No page is parked.", err=True)


@click.command()
@click.argument("target", required=False)
@repo_option
def reset(target: str | None, repository: Repository | None) -> None:
    """Make parked pages due: all of them, or those under TARGET."""
    with _writing(create=False) as tx:
        count = sum(steering.reset(tx, scope) for scope in _scopes(tx, target, repository))
    click.echo(f"Made {counted(count, 'page')} due.")


@contextmanager
def _writing(*, create: bool) -> Iterator[Transaction]:
    with Database.open(Config.load().database, create=create) as database, database.write() as tx:
        yield tx


def _resolve(
    tx: Transaction,
    entries: list[tuple[str, str]],
    asked: Repository | None,
    *,
    may_be_excluded: bool = False,
) -> list[tuple[Scope, Target]]:
    """All of the entries, or an error that names each bad one."""
    resolver = Resolver(tx, asked, Config.load().repository)
    resolved, problems = {}, []
    for where, text in entries:
        try:
            repository, target = resolver.resolve(text)
            scope = Scope(repositories.ensure(tx, repository).id, target.path)
            if not may_be_excluded:
                frontier.check_not_excluded(tx, scope)
            resolved[scope] = target
        except BadInput as error:
            problems.append(printable(f"{where}: {error}" if where else str(error), 400))
    if problems:
        summary = [f"Nothing was changed: {counted(len(problems), 'bad target')}."]
        raise BadInput("\n".join(problems[:MOST_ERRORS_SHOWN] + summary * (len(entries) > 1)))
    return list(resolved.items())


def _scopes(tx: Transaction, text: str | None, asked: Repository | None) -> list[Scope]:
    """A target in each repository that it could mean."""
    if text and "://" in text:
        asked = Resolver(tx, asked, None).resolve(text)[0]
    known = repositories.known(tx, asked)
    return [Scope(each.id, Target.parse(text or "", each.address).path) for each in known]


def _interval(text: str) -> int:
    match = re.fullmatch(r"(\d{1,9}(?:\.\d+)?)\s*([a-z]*?)s?", text.strip().lower())
    unit = match and (match[2] or "day" * (not match[0].endswith("s")))
    size = next((size for name, size in _UNITS.items() if unit and name.startswith(unit)), 0)
    if not match or not MINUTE <= float(match[1]) * size <= YEAR:
        raise BadInput(f"--every: {text!r} is not a time from a minute to a year, like 12h or 7d")
    return int(float(match[1]) * size)
