"""`mavenscan releases`."""

import sys

import click

from mavenscan.cli.common import echo_json, explain_no_output, json_option, reading, repo_option
from mavenscan.maven.pattern import Pattern
from mavenscan.maven.repository import Repository
from mavenscan.store import repositories
from mavenscan.store.queries import releases as feed
from mavenscan.text import printable
from mavenscan.times import DAY, iso


@click.command()
@click.argument("pattern", required=False)
@click.option(
    "--since",
    metavar="TIME|CURSOR",
    help="A time, or the cursor of the last line you have; 0 is the start.  [default: a week ago]",
)
@click.option("--news", "news_only", is_flag=True, help="Leave out a first scan's old versions.")
@click.option("--limit", type=click.IntRange(1, 2**31), metavar="N", help="Stop after N lines.")
@repo_option
@json_option
def releases(
    pattern: str | None,
    since: str | None,
    news_only: bool,
    limit: int | None,
    repository: Repository | None,
    as_json: bool,
) -> None:
    """List the versions that were found, in that order.

    The columns, between tabs: cursor, when it was found, new, old or gone, and the version.
    """
    only = None if pattern is None else Pattern.parse(pattern)
    with reading() as tx:
        several = len(repositories.known(tx, repository)) > 1
        after = feed.cursor_for(tx, iso(tx.now - 7 * DAY) if since is None else since)
        explain_no_output(tx)
        for each in feed.releases(
            tx, after, pattern=only, repository=repository, news_only=news_only, limit=limit
        ):
            if as_json:
                echo_json(each)
                continue
            kind = "gone" if not each.present else "new" if each.is_news else "old"
            name = printable(f"{each.group_id}:{each.artifact_id}:{each.version}")
            where = f"\t{Repository(each.repository).name}" if several else ""
            sys.stdout.write(f"{each.cursor}\t{each.found_at}\t{kind}\t{name}{where}\n")
