"""Writes what a visit taught about one component, and plans its next check."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from zlib import crc32

from sqlalchemy import bindparam, select

from mavenscan.maven.coordinates import Coordinates
from mavenscan.maven.version import is_stable, sort_versions
from mavenscan.planning import Plan
from mavenscan.planning.lanes import RAISED
from mavenscan.store import repositories
from mavenscan.store.catalog import plans, versions
from mavenscan.store.catalog.plans import Budget
from mavenscan.store.catalog.versions import Read, Version
from mavenscan.store.database import AnyRow, Transaction
from mavenscan.store.schema.catalog import components
from mavenscan.times import DAY

_BY_ID = select(components).where(components.c.id == bindparam("component"))
_INSERT = components.insert()
_UPDATE = components.update().where(components.c.id == bindparam("component"))


@dataclass(frozen=True, slots=True)
class Recorded:
    """A component as it stands after a visit."""

    is_new: bool
    # The versions that are present, lowest first, and those of them that are new releases.
    versions: Mapping[str, Version]
    news: list[str]
    highest: str | None
    highest_stable: str | None
    updated_at: int | None
    plan: Plan


def record(
    tx: Transaction,
    row: AnyRow,
    known: Mapping[str, Version],
    read: Read,
    budget: Budget,
    *,
    updated_at: int | None = None,
    is_check: bool = True,
    is_fresh: bool = False,
) -> Recorded:
    """Merge a read into the component at a frontier row.

    What is not a check, a look into one version's directory, says nothing about other versions.
    """
    now = int(tx.now)
    before = tx.execute(_BY_ID, {"component": row.id}).one() if row.is_component else None
    names = {*(read.declared or ()), *(read.listed or ()), *(known if is_check else ())}
    after = {name: read.applied_to(name, known.get(name, Version()), now) for name in names}
    merged = {**known, **after}
    ordered = sort_versions(name for name, version in merged.items() if version.presence.sources)
    present = {name: merged[name] for name in ordered}
    new = {name: version for name, version in present.items() if name not in known}
    news = list(new) if is_fresh else _news(row, before, present, new) if is_check else []

    rule = plans.current_policy(tx, row.repository_id, budget)
    dates = [version.published_at for version in new.values() if version.published_at]
    if before is None:
        plan = rule.first(dates or ([updated_at] if updated_at else []), now, seed(row.path))
    elif is_check:
        releases = [new[name].published_at or now for name in news]
        plan = plans.after_check(tx, rule, before, releases)
    else:
        plan = rule.learned(Plan.unpack(before.plan), dates, now)
    if before and (updated_at is None or read.listed is None):
        updated_at = max(filter(None, (updated_at, before.updated_at)), default=None)

    highest = ordered[-1] if ordered else None
    highest_stable = next(filter(is_stable, reversed(ordered)), None)
    values = {
        "version_count": len(present),
        "highest": highest,
        "highest_stable": highest_stable,
        "updated_at": updated_at,
        "checked_at": now if is_check or before is None else before.checked_at,
        "last_release_at": plan.last_release_at,
        "plan": plan.pack(),
    }
    if before is None:
        named = Coordinates.at(row.path)
        key = {"group_id": named.group_id, "artifact_id": named.artifact_id}
        tx.execute(_INSERT, {"id": row.id, "repository_id": row.repository_id, **key, **values})
    else:
        tx.execute(_UPDATE, {"component": row.id, **values})
    versions.insert(tx, row.id, new, set(news))
    versions.update(
        tx, [after[name] for name in known if after.get(name, known[name]) != known[name]]
    )

    had = before.version_count if before else 0
    # What a user asked for, with `force`, `add` or a pin, is not charged to the planner's budget.
    planned = before is not None and is_check and row.priority < RAISED and not row.pin_seconds
    repositories.add_to_totals(
        tx, row.repository_id, bool(present) - bool(had), len(present) - had, int(planned)
    )
    return Recorded(before is None, present, news, highest, highest_stable, updated_at, plan)


def seed(path: str) -> int:
    """What staggers a component's visits. It is the same in every database."""
    return crc32(path.encode())


def _news(
    row: AnyRow, before: AnyRow | None, present: Mapping[str, Version], new: Collection[str]
) -> list[str]:
    """Which of the versions that a check found were released since the last one."""
    if before is None or not new:
        return []
    if row.listed_at is not None and not row.attempts:
        return list(new)
    # A source that is read for the first time can show old versions that the others had missed.
    names = list(present)
    above = set(names[names.index(before.highest) + 1 :] if before.highest in present else names)
    since = Plan.unpack(before.plan).checked_at - DAY
    return [name for name in new if name in above or (present[name].published_at or since) >= since]
