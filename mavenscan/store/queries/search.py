"""Finds components by words or by a pattern."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

from sqlalchemy import ColumnElement, case, func, or_, select

from mavenscan.errors import BadInput
from mavenscan.maven.pattern import MAX_LENGTH, Pattern
from mavenscan.maven.repository import Repository
from mavenscan.store.database import AnyRow, Transaction
from mavenscan.store.queries.matching import in_any_case, in_repository
from mavenscan.store.schema.base import repositories
from mavenscan.store.schema.catalog import components
from mavenscan.times import iso

Sort = Literal["best", "recent", "versions", "name"]
SORTS: tuple[Sort, ...] = get_args(Sort)
MAX_WORDS = 20

_c = components.c
# Without dated versions, the date of the metadata is the best sign of life.
_ACTIVE_AT = func.coalesce(_c.last_release_at, _c.updated_at, 0)


@dataclass(frozen=True, slots=True)
class ComponentSummary:
    repository: str
    group_id: str
    artifact_id: str
    name: str | None
    description: str | None
    packaging: str | None
    version_count: int
    highest: str | None
    highest_stable: str | None
    last_release_at: str | None


def search(
    tx: Transaction,
    text: str = "",
    *,
    repository: Repository | None = None,
    since: int | None = None,
    min_versions: int = 1,
    packaging: str | None = None,
    sort: Sort = "best",
    limit: int = 20,
    offset: int = 0,
) -> list[ComponentSummary]:
    """The components that have every word. A word with "*" or ":" is a pattern. Case is ignored."""
    words = text.split()
    if len(text) > MAX_LENGTH or len(words) > MAX_WORDS:
        raise BadInput(f"A search has at most {MAX_WORDS} words and {MAX_LENGTH} characters.")
    if not "".join([*words, packaging or ""]).isprintable():
        raise BadInput("A search cannot hold control characters.")
    if sort not in SORTS:
        raise BadInput(f"{sort!r} is not a way to sort. Choose from: {', '.join(SORTS)}.")
    if not all(0 <= number < 2**31 for number in (min_versions, limit, offset)):
        raise BadInput("A search's numbers must lie between 0 and 2 billion.")
    conditions = [_c.version_count >= min_versions, in_repository(tx, repository)]
    if since is not None:
        conditions.append(since <= _ACTIVE_AT)
    if packaging:
        conditions.append(_c.packaging == packaging)
    query = (
        select(
            _c.repository_id,
            *(_c.group_id, _c.artifact_id, _c.name, _c.description, _c.packaging),
            *(_c.version_count, _c.highest, _c.highest_stable, _ACTIVE_AT),
        )
        .where(*conditions, *(_has(tx, word) for word in words))
        .order_by(*_order(tx, sort, words), _c.group_id, _c.artifact_id, _c.id)
    )
    rows = tx.execute(query.limit(limit).offset(offset)).all()
    urls = {row.id: row.url for row in tx.execute(select(repositories.c.id, repositories.c.url))}
    return [_summary(urls[row.repository_id], row) for row in rows]


def _summary(url: str, row: AnyRow) -> ComponentSummary:
    _, group_id, artifact_id, name, description, packaging, count, highest, stable, active_at = row
    about = name, description, packaging
    return ComponentSummary(
        url, group_id, artifact_id, *about, count, highest, stable, iso(active_at or None)
    )


def _has(tx: Transaction, word: str) -> ColumnElement[bool]:
    if ":" in word:
        group, _, artifact = word.partition(":")
        pattern = Pattern.parse(f"{group or '*'}:{artifact or '*'}")
        in_group = in_any_case(tx, _c.group_id, pattern.group)
        return in_group & in_any_case(tx, _c.artifact_id, pattern.artifact or "*")
    if "*" in word:
        return in_any_case(tx, _c.artifact_id, word) | in_any_case(tx, _c.group_id, word)
    columns = (_c.artifact_id, _c.group_id, _c.name, _c.description)
    return or_(*(in_any_case(tx, column, f"*{word}*") for column in columns))


def _order(tx: Transaction, sort: Sort, words: list[str]) -> list[ColumnElement[Any]]:
    if sort == "name":
        return []
    if sort == "versions":
        return [_c.version_count.desc()]
    if sort == "recent" or not words:
        return [_ACTIVE_AT.desc()]
    distance: ColumnElement[int] = case(
        (in_any_case(tx, _c.artifact_id, "-".join(words)), -MAX_WORDS * 2), else_=0
    )
    for word in words:
        in_artifact = in_any_case(tx, _c.artifact_id, f"*{word}*")
        distance += case((in_artifact, 0), (in_any_case(tx, _c.group_id, f"*{word}*"), 1), else_=2)
    return [distance, _ACTIVE_AT.desc()]
