"""What visits need to tell an outage from a removal, and a new release from an old one."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

Long = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
# The longest that release 1.0.0 waited between two reads of a listing, by default.
YEAR = 365 * 86_400


def upgrade() -> None:
    op.add_column("components", sa.Column("metadata_release", sa.Text))
    op.add_column("components", sa.Column("metadata_latest", sa.Text))

    op.add_column("frontier", sa.Column("absent_at", Long))
    op.add_column("frontier", sa.Column("disappeared_at", Long))
    for flag in ("deletion_unconfirmed", "raised_by_follow"):
        column = sa.Column(flag, sa.Boolean, server_default=sa.text("false"), nullable=False)
        op.add_column("frontier", column)
    # A fresh row was missing from an earlier listing of its parent, whose time was not kept.
    op.execute(f"UPDATE frontier SET absent_at = found_at - {YEAR} WHERE fresh")
    op.drop_column("frontier", "fresh")
    op.drop_index("frontier_failing", "frontier")
    _partial_index("frontier_failing", ["repository_id", "id"], "cause IS NOT NULL")
    _partial_index("frontier_unconfirmed", ["repository_id"], "deletion_unconfirmed")

    op.create_table(
        "clock_readings",
        sa.Column("repository_id", sa.Integer, sa.ForeignKey("repositories.id"), primary_key=True),
        sa.Column("read_at", Long, nullable=False),
    )


def _partial_index(name: str, columns: list[str], condition: str) -> None:
    where = sa.text(condition)
    op.create_index(name, "frontier", columns, sqlite_where=where, postgresql_where=where)
