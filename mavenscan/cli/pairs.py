"""`mavenscan pairs`."""

import os
from pathlib import Path

import click

from mavenscan.cli.common import echo_json, explain_no_output, json_option, reading
from mavenscan.cli.selecting import selected, selection_options
from mavenscan.errors import BadInput
from mavenscan.store.queries.pairs import Pair, consecutive
from mavenscan.store.queries.selection import Selection
from mavenscan.text import counted, printable


@click.command()
@click.option(
    "--dest",
    type=click.Path(path_type=Path),
    metavar="FOLDER",
    help="Give paths in the folder that `binaries` filled, in place of URLs.",
)
@json_option
@selection_options
def pairs(dest: Path | None, as_json: bool, selection: Selection) -> None:
    """List each version with the one before it, and both jars.

    The columns, between tabs: component, old version, new version, old jar, new jar.
    A PATTERN is a group with its subgroups, or GROUP:ARTIFACT[:VERSION] with * for any text.
    """
    if dest and not (dest := dest.expanduser()).is_dir():
        raise BadInput(f"{dest} is not a folder. `mavenscan crawl binaries -a dest=...` fills one.")
    found, left_out, example = 0, 0, ""
    with reading() as tx:
        for component in selected(tx, selection):
            for pair in consecutive(tx, component, dest):
                found += 1
                if dest and (absent := _absent_file(pair)):
                    left_out, example = left_out + 1, example or absent
                elif as_json:
                    echo_json(pair)
                else:
                    versions = (str(component.coordinates), pair.old_version, pair.new_version)
                    click.echo("\t".join(map(printable, (*versions, pair.old_file, pair.new_file))))
        if not found:
            explain_no_output(
                tx,
                "No pairs: no component has two selected versions with a jar in one line. Flavours "
                "such as -jre and -android are lines of their own, so try a higher --latest.",
            )
    if left_out:
        click.echo(
            f"Left out {counted(left_out, 'pair')} with a file that is not there, such as "
            f"{printable(example)}. `binaries` fetches them, given the same selection; add "
            "`-a force=1` for files that it has delivered before.",
            err=True,
        )


def _absent_file(pair: Pair) -> str | None:
    # Path.is_file would raise on a name that is too long for the file system.
    files = (pair.old_file, pair.new_file)
    return next((file for file in files if not os.path.isfile(file)), None)  # noqa: PTH113
