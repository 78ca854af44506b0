"""What is known about each host: its gate, robots.txt, traffic and pauses."""

from sqlalchemy import (
    Column,
    Double,
    LargeBinary,
    Table,
    Text,
    text,
)

from mavenscan.store.schema.base import Long, Name, counter, tables

# The columns after `host` are the fields of planning.politeness.Gate.
gates = Table(
    "gates",
    tables,
    Column("host", Name, primary_key=True),
    *(counter(n, Double) for n in ("last_at", "last_listing_at", "refused_at", "paused_until")),
    Column("reason", Text),
    counter("refusals"),
    counter("blocks"),
    Column("prober", Long),
    Column("slowdown", Double, nullable=False, server_default=text("1")),
    *(counter(name) for name in ("day", "requests", "listings")),
)

robots = Table(
    "robots",
    tables,
    Column("url", Name, primary_key=True),
    Column("body", LargeBinary, nullable=False),
    Column("read_at", Long, nullable=False),
)

traffic = Table(
    "traffic",
    tables,
    Column("host", Name, primary_key=True),
    Column("minute_at", Long, primary_key=True, autoincrement=False),
    counter("requests"),
)

pauses = Table(
    "pauses",
    tables,
    Column("host", Name, primary_key=True),
    Column("started_at", Double, primary_key=True),
    Column("until", Double, nullable=False),
    Column("reason", Text, nullable=False),
)
