"""Reads the catalog from Python. docs/python-api.md describes it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from os import PathLike, fspath
from pathlib import Path
from typing import Self

from mavenscan.config import Config
from mavenscan.errors import BadInput, MavenscanError
from mavenscan.maven.coordinates import Coordinates
from mavenscan.maven.pattern import Pattern
from mavenscan.maven.purl import purl
from mavenscan.maven.repository import Repository
from mavenscan.store.database import Database
from mavenscan.store.queries import identify, lookup, releases, search
from mavenscan.store.queries.identify import KnownFile
from mavenscan.store.queries.lookup import ComponentDetail, UnknownComponent, VersionDetail
from mavenscan.store.queries.releases import Release
from mavenscan.store.queries.search import ComponentSummary, Sort
from mavenscan.store.queries.selection import Selection, select
from mavenscan.times import iso, parse_time

__all__ = [
    "BadInput",
    "Catalog",
    "ComponentDetail",
    "ComponentSummary",
    "KnownFile",
    "MavenscanError",
    "Release",
    "UnknownComponent",
    "Version",
    "VersionDetail",
]


@dataclass(frozen=True, slots=True)
class Version:
    """A row of `mavenscan export`."""

    group_id: str
    artifact_id: str
    version: str
    published_at: str | None
    packaging: str | None
    purl: str
    repository: str


class Catalog:
    """A view of one database, by default the one that the commands use. Threads may share it."""

    def __init__(
        self, database: str | PathLike[str] | None = None, *, repository: str | None = None
    ) -> None:
        self._config = Config.load()
        self._repository = None if repository is None else Repository.parse(repository)
        where = self._config.database if database is None else fspath(database)
        self._database = Database.open(where)

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def component(self, name: str) -> ComponentDetail:
        """Look up `group:artifact`, or raise `UnknownComponent`."""
        named, config = Coordinates.parse(name), self._config
        with self._database.read() as tx:
            return lookup.component(
                tx, named, self._repository, prefer=config.repository, policy=config.policy
            )

    def search(
        self,
        text: str = "",
        *,
        since: str | date | None = None,
        min_versions: int = 1,
        packaging: str | None = None,
        sort: Sort = "best",
        limit: int = 20,
        offset: int = 0,
    ) -> list[ComponentSummary]:
        """Find components by words or by a pattern."""
        with self._database.read() as tx:
            return search.search(
                tx,
                text,
                repository=self._repository,
                since=None if since is None else parse_time(str(since)),
                min_versions=min_versions,
                packaging=packaging,
                sort=sort,
                limit=limit,
                offset=offset,
            )

    def versions(
        self,
        *patterns: str,
        range: str | None = None,
        stable: bool = False,
        since: str | date | None = None,
        latest: int | None = None,
        sample: int | None = None,
        seed: int | str | None = None,
    ) -> Iterator[Version]:
        """Stream the selected versions, by component and lowest first."""
        given = {"select": ",".join(patterns) if patterns else None, "range": range}
        rest = {"stable": stable, "since": since, "latest": latest, "sample": sample, "seed": seed}
        options = {name: str(value) for name, value in (given | rest).items() if value is not None}
        selection = Selection.parse(options, self._repository)
        with self._database.read() as tx:
            for component in select(tx, selection):
                name, url = component.coordinates, component.repository
                for _, version, published_at, packaging in component.versions:
                    details = iso(published_at), packaging, purl(url, name, version), url
                    yield Version(name.group_id, name.artifact_id, version, *details)

    def releases(
        self, since: int | str | date = 0, *, pattern: str | None = None, news_only: bool = False
    ) -> Iterator[Release]:
        """Stream what was found after a cursor, or since a time, oldest first."""
        only = None if pattern is None else Pattern.parse(pattern)
        with self._database.read() as tx:
            after = since if isinstance(since, int) else releases.cursor_for(tx, str(since))
            yield from releases.releases(
                tx, after, pattern=only, repository=self._repository, news_only=news_only
            )

    def identify(self, file: str | PathLike[str]) -> list[KnownFile]:
        """The published files that have this one's SHA-1, earliest first."""
        sha1 = identify.sha1_of(Path(file))
        with self._database.read() as tx:
            found = identify.with_sha1(tx, sha1)
        only = self._repository
        return [each for each in found if only is None or each.repository == only.url]
