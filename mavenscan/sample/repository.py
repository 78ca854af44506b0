"""A Maven repository in memory. It can change while it is served, and knows what it holds."""

import re
import threading
import time
from typing import Any

from mavenscan.sample.files import component_files, version_files
from mavenscan.sample.model import METADATA, Component, Entry, File, Release, component_path, split
from mavenscan.times import MINUTE

PLAINLY_A_VERSION = re.compile(r"\d+\.\d")


class SampleRepository:
    """Paths are decoded and relative to the root, which is "". A directory's ends in a slash."""

    def __init__(self) -> None:
        self.lock = threading.RLock()  # Hold it to make several changes appear at once.
        self.components: dict[str, Component] = {}  # By path.
        self._children: dict[str, set[str]] = {"": set()}  # Each directory's names.
        self._overrides: dict[str, File | None] = {}
        self._modified_at = {"": 0}

    def add(self, component: Component, at: int | None = None) -> None:
        """Deploy a component, or deploy it again after a change."""
        with self.lock:
            component.updated_at = _later(component.updated_at, at)
            self.components[component.path] = component
            self._children.setdefault(component.path, set())
            self._touch(component.path, component.updated_at)

    def release(
        self, group: str, artifact: str, version: str, at: float | None = None, **options: Any
    ) -> Component:
        """Deploy a version, now unless `at` says when. The options are `Release`'s fields."""
        at = int(time.time() if at is None else at)
        with self.lock:
            path = component_path(group, artifact)
            component = self.components.get(path) or Component(group, artifact)
            earlier = component.releases.pop(version, None)
            build = earlier.build + 1 if earlier else 1
            component.releases[version] = Release(version, at, build=build, **options)
            self.add(component, at)
        return component

    def withdraw(self, group: str, artifact: str, version: str | None = None) -> None:
        """Remove a version, or the component and the directories that this leaves empty."""
        with self.lock:
            path = component_path(group, artifact)
            component = self.components[path]
            if version is not None:
                del component.releases[version]
            self.add(component)
            if version is None or not component.releases:
                del self.components[path]
            while path and path not in self.components and not self._children[path]:
                del self._children[path]
                path, name = split(path)
                self._children[path].remove(name)

    def rewrite_metadata(self, group: str, artifact: str, at: int | None = None) -> None:
        """Give the metadata a new time and ETag, without a release."""
        self.add(self.components[component_path(group, artifact)], at)

    def put(self, path: str, body: bytes | None, at: int | None = None) -> None:
        """Add or override one file, or hide it with None. Its checksum files stay as they were."""
        with self.lock:
            earlier = self.file(path)
            at = _later(earlier.modified_at if earlier else 0, at)
            self._overrides[path] = None if body is None else File(body, at)
            self._touch(path, at)

    def file(self, path: str) -> File | None:
        with self.lock:
            directory, name = split(path)
            if path in self._overrides:
                return self._overrides[path]
            return self._rendered(directory).get(name)

    def entries(self, directory: str) -> list[Entry] | None:
        """The rows of a directory's listing, or None if there is no such directory."""
        with self.lock:
            files: dict[str, File | None] = {**self._rendered(directory)}
            if not files and directory not in self._children:
                return None
            rows = {}
            for name in self._children.get(directory, ()):
                if name.endswith("/"):
                    rows[name] = Entry(name, self._modified_at[directory + name])
                else:
                    files[name] = self._overrides[directory + name]
            for name, file in files.items():
                if file:
                    rows[name] = Entry(name, file.modified_at, len(file.body))
            component = self.components.get(directory)
            for release in component.releases.values() if component else ():
                if release.listed:
                    name = f"{release.version}/"
                    rows[name] = Entry(name, release.at, is_version=True)
            return [rows[name] for name in sorted(rows) if not name.startswith(".")]

    def modified_at(self, directory: str) -> int:
        """When anything in or below a directory last changed."""
        with self.lock:
            if directory in self._children:
                return self._modified_at[directory]
            return max(file.modified_at for file in self._rendered(directory).values())

    def gavs(self) -> set[tuple[str, str, str]]:
        """Every version, under the coordinates of its path, since that is how Maven finds it."""
        with self.lock:
            return {(c.group, c.artifact, v) for c in self.components.values() for v in c.releases}

    def published_at(self, group: str, artifact: str, version: str) -> int | None:
        """The time that a listing gives: to the minute, and None for a version that it lacks."""
        release = self.components[component_path(group, artifact)].releases[version]
        return release.at - release.at % MINUTE if release.listed else None

    def request_floor(self, directory: str = "") -> int:
        """The fewest requests that a first walk of a directory needs, robots.txt aside."""
        rows = self.entries(directory) or []
        has_metadata = any(row.name == METADATA for row in rows)
        opened = 0
        if component := self.components.get(directory):
            opened = sum(
                not ((has_metadata and each.in_metadata) or PLAINLY_A_VERSION.match(each.version))
                for each in component.releases.values()
                if each.listed
            )
            if not has_metadata:  # Only a POM can prove that this is a component.
                opened = max(opened, 1)
        below = (row.name for row in rows if row.name.endswith("/") and not row.is_version)
        return 1 + has_metadata + opened + sum(self.request_floor(directory + n) for n in below)

    def _rendered(self, directory: str) -> dict[str, File]:
        if component := self.components.get(directory):
            return component_files(component)
        parent, name = split(directory)
        component = self.components.get(parent)
        if component and (release := component.releases.get(name[:-1])):
            return version_files(component, release)
        return {}

    def _touch(self, path: str, at: int) -> None:
        while True:
            self._modified_at[path] = _later(self._modified_at.get(path, 0), at)
            if not path:
                return
            path, name = split(path)
            self._children.setdefault(path, set()).add(name)


def _later(earlier: int, at: int | None) -> int:
    """Each change gets a later second than the one before, so that Last-Modified shows it."""
    return max(earlier + 1, int(time.time()) if at is None else at)
