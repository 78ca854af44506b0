"""Merges what the published index says into `versions` and `files`, many components at a time."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, select

from mavenscan.maven.index_records import FileName, Release
from mavenscan.maven.version import sort_versions
from mavenscan.planning.presence import INDEX
from mavenscan.store import bulk
from mavenscan.store.catalog.versions import next_id
from mavenscan.store.database import AnyRow, Transaction
from mavenscan.store.schema.catalog import SHELF, files, versions

_v, _f = versions.c, files.c
_VERSIONS = select(
    *(_v.component_id, _v.version, _v.id, _v.sources),
    *(_v.published_at, _v.dated_by_listing, _v.packaging),
).where(_v.component_id.in_(bindparam("ids")))
_FILES = select(_f.version_id, _f.classifier, _f.extension, _f.size, _f.sha1, _f.in_index).where(
    _f.version_id.in_(bindparam("ids"))
)
_UPDATE_VERSION = versions.update().where(_v.id == bindparam("version_id"))
_DELETE_FILE = files.delete().where(
    *(column == bindparam(column.name) for column in files.primary_key)
)
_NEW_VERSION = "id component_id version published_at packaging"
_NEW_FILE = "version_id shelf classifier extension size sha1"


@dataclass(frozen=True, slots=True)
class Merged:
    """One component's versions after the merge."""

    # Lowest first.
    present: list[str]
    added: int
    withdrawn: int
    # The release dates that the catalog did not have.
    dates: list[int]


class VersionMerge:
    """Collects the changes for a batch of components, and writes them together."""

    def __init__(
        self,
        tx: Transaction,
        stored: Mapping[int, Mapping[str, Release]],
        *,
        is_full: bool,
        is_news: bool,
    ) -> None:
        """`stored` is the part of the batch that the catalog has already, by component id."""
        self._tx, self._is_full, self._is_news = tx, is_full, is_news
        self._next_id = next_id(tx)
        self._new_versions: list[tuple[Any, ...]] = []
        self._changed_versions: list[dict[str, Any]] = []
        self._new_files: list[tuple[Any, ...]] = []
        self._old_files: list[dict[str, Any]] = []

        self._versions: dict[int, dict[str, AnyRow]] = defaultdict(dict)
        self._files: dict[int, dict[FileName, tuple[Any, ...]]] = defaultdict(dict)
        concerned = []
        for ids in bulk.slices(list(stored)):
            for row in tx.execute(_VERSIONS, {"ids": ids}).all():
                self._versions[row[0]][row[1]] = row
                if is_full or row[1] in stored[row[0]]:
                    concerned.append(row[2])
        for ids in bulk.slices(concerned):
            for row in tx.execute(_FILES, {"ids": ids}).all():
                self._files[row[0]][row[1:3]] = row[3:]

    def add(self, component_id: int, releases: Mapping[str, Release]) -> Merged:
        known = self._versions.get(component_id, {})
        new = sort_versions(n for n, each in releases.items() if each.files and n not in known)
        dates = [self._insert(component_id, name, releases[name]) for name in new]
        present, added, withdrawn = [*new], len(new), 0
        for name, row in known.items():
            sources = row.sources
            if name in releases or (self._is_full and sources & INDEX):
                sources, date = self._update(row, releases.get(name) or Release())
                dates.append(date)
                added += bool(sources and not row.sources)
                withdrawn += bool(row.sources and not sources)
            if sources:
                present.append(name)
        ordered = sort_versions(present) if known else present
        return Merged(ordered, added, withdrawn, [date for date in dates if date])

    def write(self) -> None:
        tx = self._tx
        shared = {"found_at": int(tx.now), "is_news": self._is_news, "sources": INDEX}
        bulk.insert(tx, versions, _NEW_VERSION, self._new_versions, **shared)
        if self._changed_versions:
            tx.execute(_UPDATE_VERSION, self._changed_versions)
        if self._old_files:
            tx.execute(_DELETE_FILE, self._old_files)
        bulk.insert(tx, files, _NEW_FILE, self._new_files, in_index=True)

    def _insert(self, component_id: int, name: str, release: Release) -> int | None:
        number, date = self._next_id, release.published_at
        self._next_id += 1
        self._new_versions.append((number, component_id, name, date, release.packaging))
        for (classifier, extension), (size, sha1) in release.files.items():
            self._new_files.append((number, number // SHELF, classifier, extension, size, sha1))
        return date

    def _update(self, row: AnyRow, release: Release) -> tuple[int, int | None]:
        """Returns the version's sources, and its date if that has changed."""
        _, _, version_id, sources, date, dated_by_listing, packaging = row
        before = sources, date, packaging
        sources = sources | INDEX if self._merge_files(version_id, release) else sources & ~INDEX
        if release.files:
            packaging = release.packaging or packaging
            # A file that is attached later does not move the release.
            if not dated_by_listing and (release.has_main or date is None):
                date = release.published_at or date
        if (sources, date, packaging) != before:
            values = {"sources": sources, "published_at": date, "packaging": packaging}
            self._changed_versions.append({"version_id": version_id, **values})
        return sources, None if date == before[1] else date

    def _merge_files(self, version_id: int, release: Release) -> bool:
        """Returns whether the index still names any file of the version."""
        stored = self._files.get(version_id, {})
        any_left = bool(release.files)
        for file, (size, sha1) in release.files.items():
            old = stored.pop(file, None)
            if old and not old[2]:
                # What a verified download showed fills the index's gaps.
                size, sha1 = old[0] if size is None else size, sha1 or old[1]
            if old != (size, sha1, True):
                if old:
                    self._delete_file(version_id, file)
                self._new_files.append((version_id, version_id // SHELF, *file, size, sha1))
        for file, (_, _, in_index) in stored.items():
            if in_index and (self._is_full or release.removes(file)):
                self._delete_file(version_id, file)
            else:
                any_left |= in_index
        return any_left

    def _delete_file(self, version_id: int, file: FileName) -> None:
        self._old_files.append(
            {"version_id": version_id, "classifier": file[0], "extension": file[1]}
        )
