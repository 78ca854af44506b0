"""The published index's properties file, and which files it tells a reader to take."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from mavenscan.errors import FormatError

FOLDER = ".index/"
PROPERTIES = "nexus-maven-repository-index.properties"
FULL_FILE = "nexus-maven-repository-index.gz"

_PROPERTY = re.compile(r"^[ \t]*nexus\.index\.([\w-]+)[ \t]*[=:][ \t]*([ -~]{1,200})", re.M)
_NUMBER = re.compile(r"[0-9]{1,18}")


def increment_file(number: int) -> str:
    return f"nexus-maven-repository-index.{number}.gz"


@dataclass(frozen=True, slots=True)
class Position:
    """One state of an index. A file by itself tells only its time."""

    published_at: int
    chain: str | None = None
    increment: int | None = None


@dataclass(frozen=True, slots=True)
class Properties:
    position: Position
    increments: frozenset[int]

    @classmethod
    def parse(cls, body: bytes) -> Self:
        lines = body.decode("utf-8-sig", "replace")
        values = {name: value.strip() for name, value in _PROPERTY.findall(lines)}
        numbers = {name: int(value) for name, value in values.items() if _NUMBER.fullmatch(value)}
        try:
            stamp = values.get("timestamp") or values["time"]
            published_at = int(datetime.strptime(stamp, "%Y%m%d%H%M%S.%f %z").timestamp())
        except (KeyError, ValueError):
            raise FormatError("it has no valid nexus.index.timestamp") from None
        return cls(
            Position(published_at, values.get("chain-id"), numbers.get("last-incremental")),
            frozenset(n for name, n in numbers.items() if name.startswith("incremental-")),
        )

    def increments_after(self, applied: Position) -> range | None:
        """The increments that lead from `applied` to here, or None if only the full file does."""
        latest = self.position
        if applied in (latest, Position(latest.published_at)):
            return range(0)
        if applied.chain is None or applied.chain != latest.chain:
            return None
        if applied.increment is None or latest.increment is None:
            return None
        is_linked = not self.increments.isdisjoint((applied.increment, applied.increment + 1))
        if is_linked and applied.increment <= latest.increment:
            return range(applied.increment + 1, latest.increment + 1)
        return None
