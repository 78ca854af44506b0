"""Mends what was stored from index records of checksums, signatures and Gradle modules.

Release 1.0.0 took such a record for the version's main file, so a packaging could be
`pom.sha512`. Only the rows that are wrong are written.
"""

import sqlalchemy as sa
from alembic import op

from mavenscan.store.migrations.progress import id_ranges

revision = "0004"
down_revision = "0003"

_ENDINGS = ("sha1", "md5", "sha256", "sha512", "asc", "sigstore", "sigstore.json", "module")


def upgrade() -> None:
    flag = sa.Column(
        "has_sidecar_record", sa.Boolean, nullable=False, server_default=sa.text("false")
    )
    op.add_column("versions", flag)
    between = "BETWEEN :first AND :last"
    sidecars = f"version_id {between} AND in_index AND {_is_sidecar('extension')}"
    _by_pieces(
        "versions",
        "mending files from the published index",
        "UPDATE versions SET has_sidecar_record = true"
        f" WHERE id IN (SELECT version_id FROM files WHERE {sidecars} AND classifier = '')",
        f"UPDATE versions SET packaging = NULL WHERE id {between} AND {_is_sidecar('packaging')}",
        f"DELETE FROM files WHERE {sidecars}",
    )
    _by_pieces(
        "components",
        "mending packagings",
        "UPDATE components SET packaging = ("
        " SELECT v.packaging FROM versions v"
        " WHERE v.component_id = components.id AND v.packaging IS NOT NULL"
        " ORDER BY v.published_at DESC NULLS LAST, v.id DESC LIMIT 1"
        f") WHERE id {between} AND {_is_sidecar('packaging')}",
    )


def _is_sidecar(column: str) -> str:
    # The first test is the cheap one, and settles nearly every row.
    endings = " OR ".join(f"'.' || {column} LIKE '%.{ending}'" for ending in _ENDINGS)
    return f"{column} NOT IN ('jar', 'pom') AND ({endings})"


def _by_pieces(table: str, task: str, *statements: str) -> None:
    connection = op.get_bind()
    for first, last in id_ranges(connection, table, task):
        for statement in statements:
            connection.execute(sa.text(statement), {"first": first, "last": last})
