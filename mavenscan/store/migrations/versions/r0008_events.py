"""Events, the cursors of those who read them, and follows. All of the tables start empty."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

Long = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
Name = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
ZERO = sa.text("0")


def upgrade() -> None:
    op.create_table(
        "events",
        sa.Column("id", Long, primary_key=True, autoincrement=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("recorded_at", Long, nullable=False),
        sa.Column("repository_id", sa.Integer(), sa.ForeignKey("repositories.id"), nullable=False),
        sa.Column("group_id", Name, nullable=False),
        sa.Column("artifact_id", Name, nullable=False),
        sa.Column("version", Name, nullable=False),
        sa.Column("published_at", Long),
        sa.Column("details", sa.Text()),
    )
    op.create_table(
        "cursors",
        sa.Column("name", Name, primary_key=True),
        sa.Column("position", Long, nullable=False),
        sa.Column("moved_at", Long, nullable=False),
    )
    op.create_table(
        "follows",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("name", Name, nullable=False, unique=True),
        sa.Column("repository_id", sa.Integer(), sa.ForeignKey("repositories.id"), nullable=False),
        sa.Column("selection", sa.Text(), nullable=False),
        sa.Column("every_seconds", Long, nullable=False),
        sa.Column("dependencies", sa.Text()),
        sa.Column("max_size", Long),
        sa.Column("uses", sa.Text(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("created_at", Long, nullable=False),
    )
    op.create_table(
        "destinations",
        sa.Column("id", Long, primary_key=True, autoincrement=False),
        sa.Column("follow_id", sa.Integer(), sa.ForeignKey("follows.id"), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("position", Long, nullable=False),
        sa.Column("delivered", Long, server_default=ZERO, nullable=False),
        sa.Column("delivered_at", Long),
        sa.Column("worker_id", Long),
        sa.Column("attempts", sa.Integer(), server_default=ZERO, nullable=False),
        sa.Column("retry_at", sa.Double()),
        sa.Column("last_error", sa.Text()),
        sa.Column("failed_at", Long),
    )
    op.create_table(
        "follow_downloads",
        sa.Column("destination_id", Long, sa.ForeignKey("destinations.id"), primary_key=True),
        sa.Column("event_id", Long, primary_key=True, autoincrement=False),
        sa.Column("group_id", Name, nullable=False),
        sa.Column("artifact_id", Name, nullable=False),
        sa.Column("version", Name, nullable=False),
        sa.Column("due_at", sa.Double()),
        sa.Column("attempts", sa.Integer(), server_default=ZERO, nullable=False),
        sa.Column("cause", sa.Text()),
        sa.Column("ended_at", Long),
    )
    waiting = sa.text("due_at IS NOT NULL")
    op.create_index(
        "follow_downloads_due",
        "follow_downloads",
        ["destination_id", "due_at"],
        sqlite_where=waiting,
        postgresql_where=waiting,
    )
