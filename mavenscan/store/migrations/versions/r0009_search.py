"""Indexes for a search by words. `store/schema/search.py` describes them."""

import sys
from contextlib import suppress

from alembic import op
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from mavenscan.store.migrations.progress import id_ranges

revision = "0009"
down_revision = "0008"

COLUMNS = ("artifact_id", "group_id", "name", "description")
FTS_TABLES = {"search_artifacts": COLUMNS[:1], "search_names": COLUMNS[:2], "search_texts": COLUMNS}
BATCH = 500
# PostgreSQL builds an index in one statement. From this many components on, each is announced.
LARGE = 20_000


def upgrade() -> None:
    connection = op.get_bind()
    op.execute("CREATE INDEX search_exact ON components (lower(artifact_id))")
    op.execute("CREATE INDEX search_largest ON components (version_count)")
    op.execute(
        "CREATE INDEX search_recent ON components (coalesce(last_release_at, updated_at, 0))"
    )
    if connection.dialect.name == "postgresql":
        _index_postgresql(connection)
    else:
        _index_sqlite(connection)
        _create_triggers()


def _index_postgresql(connection: Connection) -> None:
    # The server may lack the extension, or this user the right to create it.
    with suppress(DBAPIError), connection.begin_nested():
        op.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
    schema = connection.exec_driver_sql(
        "SELECT extnamespace::regnamespace::text FROM pg_extension"
        " WHERE extname = 'pg_trgm' AND has_schema_privilege(extnamespace, 'USAGE')"
    ).scalar()
    size = connection.exec_driver_sql("SELECT count(*) FROM components").scalar_one()
    if schema is None:
        print(
            "PostgreSQL's pg_trgm extension cannot be used, so a search of a large catalog will "
            "be slower. The manual's page on the dashboard says how to add it.",
            file=sys.stderr,
        )
    else:
        for number, column in enumerate(COLUMNS):
            if size >= LARGE:
                done = number / len(COLUMNS)
                print(f"Upgrading the database: indexing words, {done:.0%}", file=sys.stderr)
            # Every search reads the whole list of pending entries, so that list is kept short.
            op.execute(
                f"CREATE INDEX search_{column} ON components USING gin"
                f" ({column} {schema}.gin_trgm_ops) WITH (gin_pending_list_limit = 512)"
            )
    if size:
        op.execute("ANALYZE components")


def _index_sqlite(connection: Connection) -> None:
    for table, columns in FTS_TABLES.items():
        op.execute(
            f"CREATE VIRTUAL TABLE {table} USING fts5({', '.join(columns)},"
            " tokenize = 'trigram', content = '', detail = none, columnsize = 0)"
        )
        op.execute(f"CREATE VIRTUAL TABLE {table}_terms USING fts5vocab({table}, 'row')")
    for first, last in id_ranges(connection, "components", "indexing words"):
        for statement in _additions(f"id BETWEEN {first} AND {last}"):
            op.execute(statement)


def _create_triggers() -> None:
    listed = ", ".join(COLUMNS)
    op.execute(f"CREATE TABLE search_pending (id INTEGER PRIMARY KEY, {listed})")

    def note(row: str, values: list[str]) -> str:
        return (
            f"BEGIN INSERT INTO search_pending SELECT {row}.id, {', '.join(values)}"
            f" WHERE NOT EXISTS (SELECT 1 FROM search_pending WHERE id = {row}.id); END"
        )

    note_new = note("new", ["NULL"] * len(COLUMNS))
    note_old = note("old", [f"old.{column}" for column in COLUMNS])
    differs = " OR ".join(f"old.{column} IS NOT new.{column}" for column in COLUMNS)
    op.execute(f"CREATE TRIGGER search_insert AFTER INSERT ON components {note_new}")
    op.execute(f"CREATE TRIGGER search_delete AFTER DELETE ON components {note_old}")
    op.execute(
        f"CREATE TRIGGER search_update AFTER UPDATE OF {listed} ON components"
        f" WHEN {differs} {note_old}"
    )

    # An FTS table without content can only remove a row when it is given the row's old text.
    removals = [
        f"INSERT INTO {table} ({table}, rowid, {', '.join(columns)})"
        f" SELECT 'delete', id, {_padded(columns)} FROM search_pending"
        " WHERE artifact_id IS NOT NULL"
        for table, columns in FTS_TABLES.items()
    ]
    additions = _additions("id IN (SELECT id FROM search_pending)")
    op.execute(
        "CREATE TRIGGER search_catch_up AFTER INSERT ON search_pending"
        f" WHEN (SELECT count(*) FROM search_pending) >= {BATCH}"
        f" BEGIN {'; '.join([*removals, *additions, 'DELETE FROM search_pending'])}; END"
    )


def _additions(condition: str) -> list[str]:
    return [
        f"INSERT INTO {table} (rowid, {', '.join(columns)})"
        f" SELECT id, {_padded(columns)} FROM components WHERE {condition}"
        for table, columns in FTS_TABLES.items()
    ]


def _padded(columns: tuple[str, ...]) -> str:
    """With a space added, the last two characters of a text begin a trigram like any other two."""
    return ", ".join(f"{column} || ' '" for column in columns)
