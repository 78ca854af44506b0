"""What downloads teach the catalog: a version's packaging, and its files' sizes and hashes."""

from sqlalchemy import bindparam, select

from mavenscan.store.database import Transaction
from mavenscan.store.schema.catalog import files, versions

_f = files.c
_SIZES = select(_f.classifier, _f.extension, _f.size).where(_f.version_id == bindparam("version"))


def record_packaging(tx: Transaction, version_id: int, packaging: str) -> None:
    tx.execute(versions.update().where(versions.c.id == version_id).values(packaging=packaging))


def record_file(
    tx: Transaction, version_id: int, classifier: str, extension: str, size: int, sha1: str
) -> None:
    key = {"version_id": version_id, "classifier": classifier, "extension": extension}
    facts = {"size": size, "sha1": bytes.fromhex(sha1)}
    insert = tx.insert(files).values(**key, **facts)
    tx.execute(insert.on_conflict_do_update(index_elements=list(key), set_=facts))


def sizes(tx: Transaction, version_id: int) -> dict[tuple[str, str], int | None]:
    """The sizes of a version's files, by classifier and extension."""
    return {(row[0], row[1]): row[2] for row in tx.execute(_SIZES, {"version": version_id})}
