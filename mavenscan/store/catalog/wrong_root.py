"""Undoes a scan whose `repo` turned out to be a directory inside a repository."""

from sqlalchemy import select, text

from mavenscan.store import repositories
from mavenscan.store.database import Transaction
from mavenscan.store.queue.scope import Scope
from mavenscan.store.schema.catalog import components, files, versions
from mavenscan.store.schema.queue import frontier


def forget_unless_proven(tx: Transaction, repository_id: int) -> bool:
    """Remove all that is stored of a repository, and say so, unless its root is known to be right.

    Other components' metadata or the published index prove that, and outweigh one odd file.
    Components without metadata prove nothing, because their names come from the path alone.
    """
    rows = Scope(repository_id).rows()
    has_metadata = select(frontier.c.id).where(rows, text("has_metadata")).limit(1)
    if tx.execute(has_metadata).first() or repositories.get(tx, repository_id).indexed_at:
        return False
    its_components = select(components.c.id).where(components.c.repository_id == repository_id)
    its_versions = select(versions.c.id).where(versions.c.component_id.in_(its_components))
    tx.execute(files.delete().where(files.c.version_id.in_(its_versions)))
    tx.execute(versions.delete().where(versions.c.component_id.in_(its_components)))
    tx.execute(components.delete().where(components.c.repository_id == repository_id))
    tx.execute(frontier.delete().where(rows))
    repositories.update(tx, repository_id, components=0, versions=0)
    return True
