"""Commits a visit: what it taught, the rows it revealed and its own next visit, or none of them."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, select

from mavenscan.maven.coordinates import depth, name, parent
from mavenscan.maven.layout import Layout
from mavenscan.maven.target import Target
from mavenscan.planning.cadence import Cadences
from mavenscan.planning.lanes import AT_ONCE, RAISED, Phase
from mavenscan.planning.presence import CONFIRM_AFTER
from mavenscan.planning.retry import Failure, next_retry
from mavenscan.store.catalog import components, versions
from mavenscan.store.catalog.components import Recorded
from mavenscan.store.catalog.plans import Budget
from mavenscan.store.catalog.versions import Read
from mavenscan.store.database import AnyRow, Transaction
from mavenscan.store.queue import frontier as rows
from mavenscan.store.queue.claims import Claim
from mavenscan.store.schema.queue import frontier

_STILL_HELD = select(frontier).where(
    frontier.c.id == bindparam("row_id"), frontier.c.worker_id == bindparam("worker")
)


@dataclass(frozen=True, slots=True)
class Rules:
    """The settings that a commit plans with."""

    budget: Budget
    cadences: Cadences
    retry_seconds: float


@dataclass(frozen=True, slots=True)
class Validators:
    """What makes the next request for a metadata file conditional."""

    etag: str | None = None
    last_modified: str | None = None


@dataclass(frozen=True, slots=True)
class Findings:
    """What a visit learned. A failure can come with a partial read, which is kept."""

    layout: Layout = Layout()
    # Whether the directory has a listing; None if that was not found out.
    has_listing: bool | None = None
    listing_digest: bytes | None = None
    # The server answered 304, which repeats the last read.
    metadata_unchanged: bool = False
    validators: Validators = Validators()
    failure: Failure | None = None
    # A user's pipeline dropped the item, so the catalog is left alone.
    dropped: bool = False


def commit(tx: Transaction, claim: Claim, findings: Findings, rules: Rules) -> Recorded | None:
    """End a visit. It changes nothing if the claim has passed to another worker meanwhile."""
    row = tx.execute(_STILL_HELD, {"row_id": claim.id, "worker": claim.worker_id}).first()
    if row is None:
        return None
    values: dict[str, Any] = {"worker_id": None, "priority": 0, "attempts": 0, "cause": None}
    if findings.layout.is_version:
        recorded = None if findings.dropped else _record_version(tx, row, findings, rules)
        rows.update(tx, row.id, **values, due_at=None, visited_at=int(tx.now))
        return recorded

    recorded, gained, has_children = _record_directory(tx, row, findings, rules)
    if recorded or findings.has_listing is not None or not findings.failure:
        values |= {"visited_at": int(tx.now), "fresh": row.fresh and bool(findings.failure)}
        values |= _listing_columns(tx, row, findings, rules, recorded, gained, has_children)
        if recorded:
            values |= _component_columns(tx, row, findings, recorded, values)
        else:
            phase = Phase.UPDATE if row.is_component else Phase.of_directory(depth(row.path))
            wait = values["relist_seconds"] or rules.cadences.deepscan
            values |= {"phase": phase.value, "due_at": tx.now + wait}
    if findings.failure:
        retry = next_retry(findings.failure, row.attempts, rules.retry_seconds, tx.now)
        values |= {"attempts": retry.attempts, "due_at": retry.due_at}
        values |= {"cause": findings.failure.cause, "priority": 0 if retry.parked else row.priority}
        # The retry must read the file again, whatever the server thinks we have.
        values |= {"etag": None, "last_modified": None}
    if row.priority >= RAISED and row.priority > claim.priority:
        # It was asked for during this visit, perhaps for a release that came after the read.
        values |= {"priority": row.priority, "due_at": AT_ONCE}
    rows.update(tx, row.id, **values)
    return recorded


def _record_directory(
    tx: Transaction, row: AnyRow, findings: Findings, rules: Rules
) -> tuple[Recorded | None, bool, bool]:
    """Returns the component, whether the listing gained entries, and whether it has subgroups."""
    layout = findings.layout
    known = versions.load(tx, row.id) if row.is_component else {}
    children = {child: date for child, date in layout.children.items() if child not in known}
    gained = rows.reveal(tx, row, children) > 0

    declared = None if layout.declared is None else set(layout.declared)
    if layout.is_doubtful and known and known.keys().isdisjoint(declared or ()):
        declared = set()
    if findings.metadata_unchanged:
        declared = {name for name, version in known.items() if version.presence.in_metadata}
    listed = layout.listed
    if listed is not None:
        listed = {**listed, **{n: date for n, date in layout.children.items() if n in known}}
    was_read = declared is not None or listed is not None
    if findings.dropped or not was_read or not (row.is_component or layout.has_versions):
        return None, gained, bool(children)
    recorded = components.record(
        tx,
        row,
        known,
        Read(declared, listed),
        rules.budget,
        updated_at=layout.updated_at,
        is_fresh=row.fresh,
    )
    return recorded, gained, bool(children)


def _listing_columns(
    tx: Transaction,
    row: AnyRow,
    findings: Findings,
    rules: Rules,
    recorded: Recorded | None,
    gained: bool,
    has_children: bool,
) -> dict[str, Any]:
    if findings.has_listing is None:
        return {"relist_at": row.relist_at, "relist_seconds": row.relist_seconds}
    interval = None
    if has_children or not recorded:
        interval = int(rules.cadences.directory(depth(row.path), row.relist_seconds, gained))
    return {
        "listed_at": int(tx.now) if findings.has_listing else None,
        "listing_digest": findings.listing_digest,
        "relist_at": int(tx.now + (interval or rules.cadences.relist)),
        "relist_seconds": interval,
    }


def _component_columns(
    tx: Transaction, row: AnyRow, findings: Findings, recorded: Recorded, listing: dict[str, Any]
) -> dict[str, Any]:
    now, layout = int(tx.now), findings.layout
    relist_at = listing["relist_at"]
    doubts = [at for each in recorded.versions.values() if (at := each.presence.confirm_at)]
    # Listings lag behind metadata: a release that is not listed yet gets its date next time.
    unlisted = [name for name in recorded.news if name not in (layout.listed or ())]
    lagging = unlisted and findings.has_listing is not False
    if doubts or lagging:
        relist_at = min(relist_at or now, now + CONFIRM_AFTER)
    deadlines = [*doubts, relist_at] if listing["relist_seconds"] else doubts
    deadline = min((at for at in deadlines if at and at > now), default=None)
    values = {
        "is_component": True,
        "phase": Phase.UPDATE.value,
        "priority": recorded.plan.urgency,
        "due_at": rows.next_check(recorded.plan, deadline, row.pin_seconds),
        "deadline": deadline,
        "relist_at": relist_at,
    }
    if layout.declared is not None:
        validators = findings.validators if layout.declared else Validators()
        values |= {"has_metadata": bool(layout.declared), "etag": validators.etag}
        values |= {"last_modified": validators.last_modified}
    return values


def _record_version(tx: Transaction, row: AnyRow, findings: Findings, rules: Rules) -> Recorded:
    """A directory that proved to be a version makes the one above it a component."""
    above = rows.ensure(tx, row.repository_id, Target(parent(row.path)))
    known = versions.load(tx, above.id) if above.is_component else {}
    read = Read(listed={name(row.path): row.entry_date})
    recorded = components.record(
        tx, above, known, read, rules.budget, is_check=False, is_fresh=row.fresh
    )
    rows.update(tx, above.id, is_component=True, phase=Phase.UPDATE.value)
    rows.replan(tx, above, recorded.plan)
    return recorded
