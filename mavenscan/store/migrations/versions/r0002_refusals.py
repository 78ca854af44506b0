"""Refusals that have a scope, outages, each server's habits, and how the last crawl ended."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

Long = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
Name = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
ZERO = sa.text("0")


def upgrade() -> None:
    op.add_column("gates", _required("down_since", sa.Double(), server_default=ZERO))
    op.add_column("gates", sa.Column("down_cause", sa.Text()))
    op.add_column("gates", _required("retry_at", sa.Double(), server_default=ZERO))
    op.add_column("pauses", _required("kind", sa.Text(), server_default="refusal"))
    _create_per_repository(
        "closures",
        _required("part", sa.Text(), primary_key=True),
        _required("closed_at", sa.Double()),
        _required("until", sa.Double()),
        _required("count", sa.Integer()),
        _required("reason", sa.Text()),
    )
    _create_per_repository(
        "missing_answers", _required("status", sa.Integer()), _required("learned_at", Long)
    )
    _create_per_repository(
        "witness_files", _required("path", Name, primary_key=True), _required("sha1", sa.Text())
    )
    _create_per_repository(
        "last_runs",
        _required("spider", sa.Text()),
        _required("path", Name),
        _required("ended_at", Long),
        _required("reason", sa.Text()),
        _required("message", sa.Text()),
        _required("exit_code", sa.Integer()),
        sa.Column("resume_at", sa.Double()),
        sa.Column("per_minute", sa.Double()),
        sa.Column("per_day", sa.Integer()),
    )


def _required(name: str, kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def _create_per_repository(table: str, *columns: sa.Column[Any]) -> None:
    owner = sa.Column(
        "repository_id", sa.Integer(), sa.ForeignKey("repositories.id"), primary_key=True
    )
    op.create_table(table, owner, *columns)
