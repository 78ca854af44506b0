"""Pairs each selected version with the one before it, for tools that compare two jars."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from mavenscan.maven.files import file_path, main_extension
from mavenscan.maven.repository import Repository
from mavenscan.store.database import Transaction
from mavenscan.store.queries.selected import SelectedComponent


@dataclass(frozen=True, slots=True)
class Pair:
    repository: str
    group_id: str
    artifact_id: str
    old_version: str
    new_version: str
    # URLs, or paths under the folder that `binaries` filled.
    old_file: str
    new_file: str


def neighbours(tx: Transaction, component: SelectedComponent) -> Iterator[tuple[str, str]]:
    """The names of each pair's two versions. A version with only a POM takes no part."""
    with_file = [each.version for each in component.versions if main_extension(each.packaging)]
    for old, new in component.history.neighbours(with_file):
        if new not in component.previous:
            yield old, new


def consecutive(
    tx: Transaction, component: SelectedComponent, dest: Path | None = None
) -> Iterator[Pair]:
    name = component.repository, component.coordinates.group_id, component.coordinates.artifact_id
    files = {}
    for each in component.versions:
        if extension := main_extension(each.packaging):
            path = file_path(component.path, each.version, extension)
            url = Repository(component.repository).url_of(path)
            files[each.version] = str(dest / path) if dest else url
    for old, new in neighbours(tx, component):
        yield Pair(*name, old, new, files[old], files[new])
