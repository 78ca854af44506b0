"""Adds the table that keeps `mavenscan forget` from freeing a release cursor for a second use."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

Long = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "retired_cursors", sa.Column("version_id", Long, primary_key=True, autoincrement=False)
    )
