"""One component that a user named, which is visited out of turn if the catalog lacks it."""

from dataclasses import fields

from mavenscan.maven.target import Target
from mavenscan.store.catalog import versions
from mavenscan.store.database import Transaction
from mavenscan.store.queue import frontier as rows
from mavenscan.store.queue.claims import Claim
from mavenscan.store.schema.queue import frontier


def present_versions(tx: Transaction, repository_id: int, path: str) -> set[str]:
    row = rows.find(tx, repository_id, path)
    known = versions.load(tx, row.id) if row else {}
    return {name for name, version in known.items() if version.presence.sources}


def claim(tx: Transaction, repository_id: int, target: Target, worker_id: int) -> Claim | None:
    """Claim a row whether it is due or not. None while another worker holds it."""
    row = rows.ensure(tx, repository_id, target)
    free = frontier.update().where(frontier.c.id == row.id, frontier.c.worker_id.is_(None))
    columns = (frontier.c[field.name] for field in fields(Claim))
    taken = tx.execute(free.values(worker_id=worker_id).returning(*columns)).first()
    return Claim(*taken) if taken else None
