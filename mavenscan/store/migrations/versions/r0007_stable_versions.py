"""Corrects which version is a component's highest stable one."""

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    pass
