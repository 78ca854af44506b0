"""Refusals that have a scope, and outages."""

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    pass
