"""`mavenscan backtest`: how soon each policy would have found a history's releases."""

import json
import re
from dataclasses import asdict
from pathlib import Path

import click

from mavenscan.cli.delay_chart import delay_chart
from mavenscan.cli.history_file import read_history
from mavenscan.errors import BadInput
from mavenscan.planning.backtest import Backtest, IndexSchedule, Result
from mavenscan.times import parse_time

FEWEST_CHECKS, MOST_CHECKS = 0.1, 180


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--start", required=True, metavar="DATE", help="The first day to replay.")
@click.option("--days", type=click.IntRange(1, 36_500), default=365, show_default=True)
@click.option(
    "--checks-per-year",
    type=float,
    default=12,
    show_default=True,
    help="The budget for each component, on average.",
)
@click.option(
    "--index-every",
    metavar="DAYS",
    help="Add a published index with an increment every DAYS, or at random gaps such as 7-28.",
)
@click.option(
    "--index-stall",
    type=click.IntRange(1, 3650),
    metavar="DAYS",
    help="Let that index stall once for DAYS, in the middle of the window.",
)
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    metavar="SVG",
    help="Also replay half and twice the budget, and draw delay against budget.",
)
@click.option("--json", "as_json", is_flag=True, help="Write JSON.")
def backtest(
    file: Path,
    start: str,
    days: int,
    checks_per_year: float,
    index_every: str | None,
    index_stall: int | None,
    plot: Path | None,
    as_json: bool,
) -> None:
    """Replay a release history through each planning policy.

    FILE is what `mavenscan export --format csv` writes, gzipped or not.
    """
    if not FEWEST_CHECKS <= checks_per_year <= MOST_CHECKS:
        raise BadInput(f"--checks-per-year must be from {FEWEST_CHECKS} to {MOST_CHECKS}")
    start_at = parse_time(start)
    index = _index_schedule(index_every, index_stall)
    test = Backtest(read_history(file), start_at, days, index)
    results = test.run(checks_per_year)
    if as_json:
        click.echo(json.dumps({name: asdict(each) for name, each in results.items()}, indent=2))
    else:
        click.echo(
            f"{len(test.components):,} components, {test.releases:,} releases in {days:,} days, "
            f"a budget of {test.budget(checks_per_year):,.0f} checks. Delays are in days.\n"
        )
        click.echo(_table(results))
    if plot:
        half, twice = checks_per_year / 2, checks_per_year * 2
        runs = {half: test.run(half), checks_per_year: results, twice: test.run(twice)}
        try:
            plot.write_text(delay_chart(runs), encoding="utf-8")
        except OSError as error:
            raise BadInput(f"cannot write {plot}: {error.strerror}") from None
        click.echo(f"Drew {plot}.", err=True)


def _index_schedule(every: str | None, stall: int | None) -> IndexSchedule | None:
    if every is None:
        if stall:
            raise BadInput("--index-stall needs --index-every")
        return None
    found = re.fullmatch(r"(\d{1,4})(?:\.0)?(?:-(\d{1,4}))?d?", every.strip())
    if not found or not 1 <= int(found[1]) <= int(found[2] or found[1]):
        raise BadInput(f"--index-every: {every!r} is not a number of whole days like 7, or 7-28")
    return IndexSchedule(int(found[1]), int(found[2] or found[1]), stall or 0)


def _table(results: dict[str, Result]) -> str:
    lines = [f"{'policy':8}{'checks':>11}{'mean':>8}{'median':>8}{'90th':>8}"]
    lines += [
        f"{name:8}{each.checks:11,}{each.mean_days:8.1f}{each.median_days:8.1f}{each.p90_days:8.1f}"
        for name, each in results.items()
    ]
    return "\n".join(lines)
