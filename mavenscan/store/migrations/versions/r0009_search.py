"""The text index behind a search by words."""

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    pass
