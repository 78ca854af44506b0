"""The release feed: versions in the order in which they were found. An id is a cursor."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Select, bindparam, func, select, text

from mavenscan.errors import BadInput
from mavenscan.maven.pattern import Pattern
from mavenscan.maven.repository import Repository
from mavenscan.store.database import AnyRow, Transaction
from mavenscan.store.queries.matching import in_repository, matching, wildcard
from mavenscan.store.schema.base import repositories
from mavenscan.store.schema.catalog import components, versions
from mavenscan.times import iso, parse_time

# Up to this many components, reading all their versions beats reading the feed for them.
_FEW = 500

_c, _v = components.c, versions.c
_FEED = (
    select(
        *(_v.id, repositories.c.url, _c.group_id, _c.artifact_id, _v.version),
        *(_v.published_at, _v.found_at, _v.is_news, _v.sources),
    )
    .join_from(versions, components)
    .join(repositories, repositories.c.id == _c.repository_id)
)
# Spelled as the partial index is, or SQLite would not use it.
_IS_NEWS = text("is_news")
_FOUND_AT = select(_v.found_at).where(_v.id >= bindparam("id")).order_by(_v.id).limit(1)


@dataclass(frozen=True, slots=True)
class Release:
    cursor: int
    repository: str
    group_id: str
    artifact_id: str
    version: str
    published_at: str | None
    found_at: str
    # False for the old versions that a first scan finds.
    is_news: bool
    # False once the repository has withdrawn it.
    present: bool


def releases(
    tx: Transaction,
    after: int = 0,
    *,
    pattern: Pattern | None = None,
    repository: Repository | None = None,
    news_only: bool = False,
    limit: int | None = None,
) -> Iterator[Release]:
    """Stream what was found after a cursor, oldest first."""
    if not 0 <= after <= (last := last_cursor(tx)):
        raise BadInput(f"{after} is not a cursor of this database, whose last one is {last}.")
    query = _feed(tx, pattern, repository, news_only, after, last, newest_first=False)
    with tx.stream(query.limit(limit)) as rows:
        yield from map(_release, rows)


def latest_releases(
    tx: Transaction,
    pattern: Pattern | None = None,
    before: int | None = None,
    limit: int = 50,
    *,
    repository: Repository | None = None,
) -> list[Release]:
    """The news that is still present, newest first."""
    last = last_cursor(tx)
    last = last if before is None else max(min(last, before - 1), 0)
    query = _feed(tx, pattern, repository, True, 0, last, newest_first=True)
    return [_release(row) for row in tx.execute(query.where(_v.sources != 0).limit(limit))]


def last_cursor(tx: Transaction) -> int:
    return tx.execute(select(func.max(_v.id))).scalar() or 0


def cursor_for(tx: Transaction, text: str) -> int:
    """Read a cursor or a time, as a user gives them. Digits alone are a cursor."""
    if text.strip().isdecimal() and len(text) < 20:
        return int(text)
    try:
        return cursor_at(tx, parse_time(text))
    except BadInput as error:
        raise BadInput(f"{error}, nor a cursor") from None


def cursor_at(tx: Transaction, time: int) -> int:
    """The cursor after which everything was found at `time` or later."""

    def found_at(cursor: int) -> int:
        return int(tx.execute(_FOUND_AT, {"id": cursor}).scalar_one())

    return bisect_left(range(1, last_cursor(tx) + 1), time, key=found_at)


def _feed(
    tx: Transaction,
    pattern: Pattern | None,
    repository: Repository | None,
    news_only: bool,
    after: int,
    last: int,
    newest_first: bool,
) -> Select[*tuple[Any, ...]]:
    # Adding 0 to a column, or "" to a name, keeps the database from starting at its index.
    query, cursor = _FEED.where(in_repository(tx, repository)), _v.id + 0
    few = None
    if pattern:
        query = query.where(wildcard(tx, _v.version, pattern.version))
        few = tx.execute(select(_c.id).where(matching(tx, pattern)).limit(_FEW + 1)).scalars().all()
    if few is not None and len(few) <= _FEW:
        query = query.where(_v.component_id.in_(few))
    else:
        cursor = _v.id
        if pattern:
            query = query.where(func.coalesce(matching(tx, pattern), False))
    if news_only:
        query = query.where(_IS_NEWS)
    return query.where(cursor > after, cursor <= last).order_by(
        cursor.desc() if newest_first else cursor
    )


def _release(row: AnyRow) -> Release:
    cursor, url, group_id, artifact_id, version, published_at, found_at, is_news, sources = row
    dates = iso(published_at), iso(found_at)
    return Release(cursor, url, group_id, artifact_id, version, *dates, is_news, bool(sources))
