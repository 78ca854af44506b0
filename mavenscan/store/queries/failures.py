"""The parked pages."""

from dataclasses import dataclass

from sqlalchemy import select, tuple_

from mavenscan.store.database import Transaction
from mavenscan.store.queue.scope import Scope
from mavenscan.store.queue.steering import PARKED
from mavenscan.store.schema.base import repositories
from mavenscan.store.schema.queue import frontier
from mavenscan.times import iso

_f = frontier.c
# The order of the index of failing rows, so that a few are had without sorting them all.
_ORDER = (_f.repository_id, _f.attempts, _f.id)


@dataclass(frozen=True, slots=True)
class FailedPage:
    cursor: str
    repository: str
    path: str
    cause: str
    retry_at: str | None


CURSOR = r"^[0-9]{1,9}-[0-9]{1,9}-[0-9]{1,18}$"


def parked(
    tx: Transaction, after: str | None = None, limit: int | None = None, scope: Scope | None = None
) -> list[FailedPage]:
    """Those with the fewest attempts come first. `after` is a page's cursor."""
    query = select(*_ORDER, _f.path, _f.cause, _f.due_at).where(PARKED)
    if scope:
        query = query.where(scope.rows(by_index=False))
    if after:
        query = query.where(tuple_(*_ORDER) > tuple_(*map(int, after.split("-"))))
    rows = tx.execute(query.order_by(*_ORDER).limit(limit)).all()
    urls = {row.id: row.url for row in tx.execute(select(repositories.c.id, repositories.c.url))}
    return [
        FailedPage(f"{repository}-{attempts}-{row_id}", urls[repository], path, cause, iso(due_at))
        for repository, attempts, row_id, path, cause, due_at in rows
    ]
