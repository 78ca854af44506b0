"""What visits need to tell an outage from a removal."""

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    pass
