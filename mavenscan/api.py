"""Reads the catalog from Python. docs/python-api.md describes it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from os import PathLike, fspath
from pathlib import Path, PurePath
from typing import Self

from mavenscan.config import Config
from mavenscan.errors import BadInput, MavenscanError
from mavenscan.maven import resolution
from mavenscan.maven.coordinates import Coordinates
from mavenscan.maven.pattern import Pattern
from mavenscan.maven.purl import Purl, is_purl, purl
from mavenscan.maven.repository import Repository
from mavenscan.maven.resolution import (
    CLASSPATH_SCOPES,
    Change,
    Difference,
    Environment,
    Gav,
    Node,
    Omitted,
    Problem,
    Tree,
)
from mavenscan.maven.root import Root, parse_root
from mavenscan.maven.version_range import VersionRange
from mavenscan.poms.comparing import pair_up, parse_upgrade
from mavenscan.poms.drawing import problem_lines
from mavenscan.poms.records import is_resolved
from mavenscan.poms.stored import StoredTrees, classpath_files
from mavenscan.store.database import Database, Transaction
from mavenscan.store.queries import dependents, identify, lookup, releases, search
from mavenscan.store.queries.dependents import Coverage, Dependent
from mavenscan.store.queries.identify import KnownFile
from mavenscan.store.queries.lookup import ComponentDetail, UnknownComponent, VersionDetail
from mavenscan.store.queries.releases import Release
from mavenscan.store.queries.search import ComponentSummary, Sort
from mavenscan.store.queries.selection import Selection, select
from mavenscan.times import iso, parse_time

__all__ = [
    "BadInput",
    "Catalog",
    "Change",
    "ComponentDetail",
    "ComponentSummary",
    "Coverage",
    "Dependent",
    "Difference",
    "Gav",
    "KnownFile",
    "MavenscanError",
    "Node",
    "Omitted",
    "Problem",
    "Release",
    "Tree",
    "UnknownComponent",
    "Unresolved",
    "Version",
    "VersionDetail",
]

# GROUP:ARTIFACT:VERSION, GROUP:ARTIFACT, a purl, or the path of a pom.xml.
_Root = str | PathLike[str]


class Unresolved(MavenscanError):
    """A tree that an answer rests on has the status `failed` or `unfetched`."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        super().__init__("\n".join(problem_lines(tree)))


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
        self,
        database: str | PathLike[str] | None = None,
        *,
        repository: str | None = None,
        other_repositories: Sequence[str] = (),
        java: str | int | None = None,
        os: str | None = None,
    ) -> None:
        """`other_repositories`, `java` and `os` apply to dependency trees."""
        self._config = Config.load()
        self._repository = None if repository is None else Repository.parse(repository)
        first = self._repository or self._config.repository
        self._searched = [*filter(None, [first]), *map(Repository.parse, other_repositories)]
        self._environment = Environment.parse(None if java is None else str(java), os)
        where = self._config.database if database is None else fspath(database)
        self._database = Database.open(where)

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def component(self, name: str) -> ComponentDetail:
        """Look up `group:artifact` or a purl, or raise `UnknownComponent`."""
        named, config = Coordinates.parse(name), self._config
        repository = self._repository or (Purl.parse(name).repository if is_purl(name) else None)
        with self._database.read() as tx:
            return lookup.component(
                tx, named, repository, prefer=config.repository, policy=config.policy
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
        latest_per: str | None = None,
        with_previous: bool = False,
        pairable: bool = False,
    ) -> Iterator[Version]:
        """Stream the selected versions, by component and lowest first."""
        given = {
            "select": ",".join(patterns) if patterns else None,
            "range": range,
            "stable": stable,
            "since": since,
            "latest_per": latest_per,
            "latest": latest,
            "with_previous": with_previous,
            "pairable": pairable,
            "sample": sample,
            "seed": seed,
        }
        options = {name: str(value) for name, value in given.items() if value is not None}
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

    def tree(self, root: _Root, *, scope: str | None = None) -> Tree:
        """Resolve a dependency tree from the stored POMs. Look at its `status` first."""
        with self._database.read() as tx:
            return _in_scope(self._stored(tx).trees(_parse(root))[0], scope)

    def trees(self, roots: Iterable[_Root], *, scope: str | None = None) -> Iterator[Tree]:
        """Like `tree`, but much faster for many roots. A pom.xml also yields its modules' trees."""
        if isinstance(roots, str | PathLike):
            roots = [roots]
        with self._database.read() as tx:
            stored = self._stored(tx)
            for root in roots:
                yield from (_in_scope(tree, scope) for tree in stored.trees(_parse(root)))

    def diff(
        self,
        old: _Root,
        new: _Root | None = None,
        *,
        upgrades: Sequence[str] = (),
        scope: str | None = None,
    ) -> Difference:
        """Compare two trees, or a pom.xml with itself after `upgrades`. Raises `Unresolved`."""
        before = _parse(old)
        if (new is None) == (not upgrades) or (upgrades and not isinstance(before, PurePath)):
            raise BadInput("Give either two roots, or a pom.xml and `upgrades`.")
        after = before if new is None else _parse(new)
        with self._database.read() as tx:
            stored = self._stored(tx)
            olds, news = stored.trees(before), stored.trees(after, [*map(parse_upgrade, upgrades)])
        olds = [_in_scope(_resolved(tree), scope) for tree in olds]
        news = [_in_scope(_resolved(tree), scope) for tree in news]
        parts = [resolution.diff(old, new) for old, new in pair_up(olds, news)]
        return Difference(
            added=tuple(change for part in parts for change in part.added),
            removed=tuple(change for part in parts for change in part.removed),
            changed=tuple(change for part in parts for change in part.changed),
        )

    def classpath(
        self, root: _Root, dest: str | PathLike[str], *, scope: str = "runtime"
    ) -> list[Path]:
        """Where a classpath's files are, once downloaded into `dest`. Raises `Unresolved`."""
        with self._database.read() as tx:
            stored = self._stored(tx)
            tree = _in_scope(_resolved(stored.trees(_parse(root))[0]), scope)
            return [Path(dest, stored.path_of(node)) for node in classpath_files(tree, scope)]

    def dependents(self, name: str, *, range: str | None = None) -> Iterator[Dependent]:
        """Stream the versions that depend directly on `group:artifact`. See `coverage`."""
        target = Root.parse(name)
        range = target.version if range is None else range
        asked = None if range is None else VersionRange.parse(range)
        with self._database.read() as tx:
            yield from dependents.dependents(tx, target.component, asked, self._repository)

    def coverage(self) -> Coverage:
        """How many POMs `dependents` has to search, beside the size of the catalog."""
        with self._database.read() as tx:
            return dependents.coverage(tx, self._repository)

    def _stored(self, tx: Transaction) -> StoredTrees:
        return StoredTrees(tx, self._searched, self._environment)


def _parse(root: _Root) -> Root | PurePath:
    return parse_root(root) if isinstance(root, str) else PurePath(root)


def _in_scope(tree: Tree, scope: str | None) -> Tree:
    if scope is not None and scope not in CLASSPATH_SCOPES:
        raise BadInput(f"{scope!r} is not a scope. Choose from: {', '.join(CLASSPATH_SCOPES)}.")
    return tree.in_scope(scope) if scope else tree


def _resolved(tree: Tree) -> Tree:
    if not is_resolved(tree):
        raise Unresolved(tree)
    return tree
