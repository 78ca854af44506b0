"""Lets a migration go through a large table piece by piece, and say how far it has come."""

import sys
import time
from collections.abc import Iterator

from sqlalchemy import Connection

# A step that is done sooner than this says nothing.
SECONDS_BETWEEN_LINES = 2.0


def id_ranges(
    connection: Connection, table: str, task: str, *, column: str = "id", size: int = 20_000
) -> Iterator[tuple[int, int]]:
    """Yield the first and last id of each piece of a table, with progress on standard error."""
    last = connection.exec_driver_sql(f"SELECT max({column}) FROM {table}").scalar() or 0
    reported_at = time.monotonic()
    for first in range(1, last + 1, size):
        if time.monotonic() - reported_at >= SECONDS_BETWEEN_LINES:
            print(f"Upgrading the database: {task}, {first / last:.0%}", file=sys.stderr)
            reported_at = time.monotonic()
        yield first, first + size - 1
