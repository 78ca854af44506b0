"""The POMs that were fetched, and the dependencies that they declare."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

Long = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
Name = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def _names(*names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, Name, nullable=False) for name in names]


def _repository_id() -> sa.Column[int]:
    return sa.Column(
        "repository_id", sa.Integer(), sa.ForeignKey("repositories.id"), nullable=False
    )


def _flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean(), server_default=sa.text("false"), nullable=False)


def _counter(name: str, type_: Any) -> sa.Column[Any]:
    return sa.Column(name, type_, server_default=sa.text("0"), nullable=False)


def upgrade() -> None:
    op.create_table(
        "poms",
        sa.Column("id", Long, primary_key=True),
        _repository_id(),
        *_names("group_id", "artifact_id", "version"),
        sa.Column("fetched_at", sa.Double(), nullable=False),
        sa.Column("expires_at", sa.Double()),
        sa.Column("file_version", sa.Text()),
        _flag("verified"),
        sa.Column("status", sa.Text()),
        _flag("in_catalog"),
        sa.Column("licenses", sa.Text()),
        sa.Column("source_url", sa.Text()),
        sa.Column("body", sa.LargeBinary()),
    )
    op.create_index(
        "poms_name", "poms", ["group_id", "artifact_id", "version", "repository_id"], unique=True
    )
    op.create_table(
        "version_lists",
        *_names("group_id", "artifact_id"),
        _repository_id(),
        sa.Column("fetched_at", sa.Double(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.Column("body", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("group_id", "artifact_id", "repository_id"),
    )
    op.create_table(
        "dependencies",
        sa.Column("pom_id", Long, sa.ForeignKey("poms.id"), nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        *_names("group_id", "artifact_id", "version", "classifier", "type", "scope"),
        _flag("optional"),
        sa.PrimaryKeyConstraint("pom_id", "position"),
        sqlite_with_rowid=False,
    )
    op.create_index(
        "dependencies_target", "dependencies", ["group_id", "artifact_id", "version", "pom_id"]
    )
    op.create_table(
        "pom_totals",
        _repository_id(),
        _counter("poms_read", Long),
        _counter("in_catalog", Long),
        sa.PrimaryKeyConstraint("repository_id"),
    )
    op.create_table(
        "pom_claims",
        _repository_id(),
        *_names("name"),
        sa.Column("worker_id", Long, nullable=False),
        sa.PrimaryKeyConstraint("repository_id", "name"),
    )
    op.create_table(
        "wanted_poms",
        _repository_id(),
        *_names("group_id", "artifact_id", "version"),
        sa.Column("wanted_at", Long, nullable=False),
        sa.Column("due_at", Long, nullable=False),
        _counter("attempts", sa.Integer()),
        sa.Column("cause", sa.Text()),
        sa.Column("worker_id", Long),
        sa.PrimaryKeyConstraint("repository_id", "group_id", "artifact_id", "version"),
    )
    op.create_index("wanted_poms_due", "wanted_poms", ["repository_id", "due_at"])
