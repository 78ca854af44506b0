"""Names a file by its SHA-1, which the published index and `binaries` record."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import bindparam, select

from mavenscan.errors import BadInput
from mavenscan.store.database import Transaction
from mavenscan.store.queries.hashes import has_sha1
from mavenscan.store.schema.base import repositories
from mavenscan.store.schema.catalog import components, files, versions

_c = components.c
_FIELDS = (
    *(repositories.c.url, _c.group_id, _c.artifact_id, versions.c.version),
    *(files.c.classifier, files.c.extension),
)
_BY_SHA1 = (
    select(*_FIELDS)
    .join_from(files, versions)
    .join(components)
    .join(repositories, repositories.c.id == _c.repository_id)
    .where(has_sha1(bindparam("sha1")))
    # The same bytes are often published again by others. The first is likeliest the original.
    .order_by(versions.c.published_at.nulls_last(), versions.c.id, *_FIELDS[-2:])
)


@dataclass(frozen=True, slots=True)
class KnownFile:
    repository: str
    group_id: str
    artifact_id: str
    version: str
    # Empty for the main file.
    classifier: str
    extension: str


def sha1_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha1").digest()
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}") from None


def with_sha1(tx: Transaction, sha1: bytes) -> list[KnownFile]:
    return [KnownFile(*row) for row in tx.execute(_BY_SHA1, {"sha1": sha1})]


def has_checksums(tx: Transaction) -> bool:
    return (
        tx.execute(select(files.c.sha1).where(files.c.sha1.is_not(None)).limit(1)).first()
        is not None
    )
