"""`mavenscan download`: the `binaries` spider, with the selection options of `pairs`."""

from collections.abc import Callable

import click

from mavenscan.cli.crawl import crawl
from mavenscan.cli.selecting import Command, selection_arguments
from mavenscan.downloads.options import OPTIONS


def _flag(name: str, text: str) -> Callable[[Command], Command]:
    return click.option(name, flag_value="1", default=None, help=text)


@click.command()
@click.option("--dest", required=True, metavar="FOLDER", help="The folder to download into.")
@click.option("--dependencies", metavar="SCOPE", help=OPTIONS["dependencies"])
@click.option("--classifiers", metavar="LIST", help=OPTIONS["classifiers"])
@_flag("--missing", OPTIONS["missing"])
@_flag("--force", "Deliver the selection again. Files that are on disk and intact are kept.")
@_flag("--dry-run", OPTIONS["dry_run"])
@click.option("--max-bytes", metavar="SIZE", help=OPTIONS["max_bytes"])
@click.option("--limit", metavar="N", help="Stop after this many requests.")
@click.option("--java", metavar="VERSION", help="The Java that profiles see.  [default: 17]")
@click.option("--os", metavar="OS", help="The system that profiles see.  [default: linux]")
@click.option(
    "--repo",
    "repositories",
    multiple=True,
    metavar="REPO",
    help="A repository's base URL, or central or google. Repeat it to search several, in order.",
)
@click.option("-o", "--output", multiple=True, metavar="FILE", help="Append an item for each file.")
@click.option("-s", "--set", "settings", multiple=True, metavar="NAME=VALUE", help="A setting.")
@selection_arguments
def download(
    arguments: dict[str, str],
    repositories: tuple[str, ...],
    output: tuple[str, ...],
    settings: tuple[str, ...],
    **options: str | None,
) -> None:
    """Download the selected versions' jars and POMs into a folder with Maven's layout.

    A PATTERN is a group with its subgroups, or GROUP:ARTIFACT[:VERSION] with * for any text.
    """
    if not arguments.keys() & {"select", "select_file", "sample"}:
        raise click.UsageError("Say what to download, such as com.google.guava:guava:33.0.0-jre.")
    options["repo"] = ",".join(repositories) if repositories else None
    words = ["binaries"]
    for name, value in (arguments | options).items():
        words += [] if value is None else ["-a", f"{name}={value}"]
    for option, values in (("-o", output), ("-s", settings)):
        words += [word for value in values for word in (option, value)]
    click.get_current_context().invoke(crawl, arguments=tuple(words))
