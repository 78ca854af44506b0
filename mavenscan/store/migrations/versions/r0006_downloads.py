"""What downloads have learnt, and what each folder was given. All of the tables start empty.

A folder that release 1.0.0 filled is listed from its scrapy-deltafetch record when it is next used.
"""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

Long = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
Name = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
FALSE = sa.text("false")


def upgrade() -> None:
    op.create_table(
        "downloads",
        *_key("directory", "name"),
        sa.Column(
            "repository_id", sa.Integer(), sa.ForeignKey("repositories.id"), primary_key=True
        ),
        sa.Column("classifier", sa.Text(), nullable=False),
        sa.Column("extension", sa.Text(), nullable=False),
        sa.Column("size", Long),
        sa.Column("sha1", sa.LargeBinary()),
        sa.Column("is_verified", sa.Boolean(), nullable=False, server_default=FALSE),
        sqlite_with_rowid=False,
    )
    hashed = sa.text("sha1 IS NOT NULL")
    op.create_index(
        "downloads_sha1", "downloads", ["sha1"], sqlite_where=hashed, postgresql_where=hashed
    )
    op.create_table(
        "folders",
        *_key("id"),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("record_path", sa.Text(), nullable=False),
    )
    op.create_table(
        "folder_directories",
        *_key("folder_id", "directory"),
        sa.Column("rank", sa.Double(), nullable=False),
        sa.Column("owes_event", sa.Boolean(), nullable=False, server_default=FALSE),
        sqlite_with_rowid=False,
    )
    op.create_index(
        "folder_directories_rank", "folder_directories", ["folder_id", "rank", "directory"]
    )
    op.create_table(
        "folder_files",
        *_key("folder_id", "directory", "name"),
        sa.Column("size", Long),
        sa.Column("sha1", sa.LargeBinary()),
        sa.Column("state", sa.SmallInteger(), nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "folder_classpaths", *_key("folder_id", "root", "directory"), sqlite_with_rowid=False
    )


def _key(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, Name, primary_key=True) for name in names]
