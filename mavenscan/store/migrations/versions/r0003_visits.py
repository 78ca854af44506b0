"""What visits need to tell an outage from a removal, and a new release from an old one."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("components", sa.Column("metadata_release", sa.Text))
    op.add_column("components", sa.Column("metadata_latest", sa.Text))
