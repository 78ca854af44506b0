"""The `mavenscan` command."""

import os
import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import click

from mavenscan import __version__
from mavenscan.errors import MavenscanError
from mavenscan.text import printable

NEW = ("tree", "diff", "classpath", "dependents", "outdated", "download", "prune", "verify")
NEW += ("forget", "follow", "events")  # type: ignore[assignment]
# Each command's module. Only the one that runs is imported, so that reading starts quickly.
COMMANDS = {
    "crawl": "crawl",
    "status": "status",
    "repos": "status",
    "show": "show",
    "search": "search",
    "export": "export",
    "pairs": "pairs",
    "identify": "identify",
    "releases": "releases",
    **{name: name for name in NEW if find_spec(f"{__name__}.{name}")},
    "add": "steer",
    "pin": "steer",
    "exclude": "steer",
    "failed": "steer",
    "reset": "steer",
    "copy": "copy",
    "backtest": "backtest",
    "serve": "serve",
    "temporal": "temporal",
}
SPIDERS = ("toplevel", "expand", "deepscan", "update", "watch", "index", "poms", "binaries")


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name in SPIDERS:
            ctx.fail(f"{cmd_name} is a spider: run `mavenscan crawl {cmd_name}`.")
        if cmd_name not in COMMANDS:
            from mavenscan.config import suggestion

            ctx.fail(f"There is no command {cmd_name!r}. {suggestion(cmd_name, list(COMMANDS))}")
        module = import_module(f"{__name__}.{COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            super().invoke(ctx)
            sys.stdout.flush()
        except MavenscanError as error:
            click.echo("\n".join(map(printable, str(error).split("\n"))), err=True)
            ctx.exit(error.exit_code)
        except BrokenPipeError:
            # A reader such as `head` has had enough. Python would flush again on its way out.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="mavenscan")
def main() -> None:
    """Keep a catalog of Maven repositories current, and use it.

    MAVENSCAN_DATABASE in the environment names the database: a file or a PostgreSQL URL.
    """
