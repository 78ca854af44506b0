"""Pairs each selected version with the one before it, for tools that compare two jars."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from mavenscan.maven.files import file_path, main_extension
from mavenscan.maven.repository import Repository
from mavenscan.maven.version import flavour
from mavenscan.store.queries.selection import SelectedComponent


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


def consecutive(component: SelectedComponent, dest: Path | None = None) -> Iterator[Pair]:
    """Flavours such as -jre pair within their own line. A version with only a POM takes no part."""
    name = component.repository, component.coordinates.group_id, component.coordinates.artifact_id
    last: dict[str, tuple[str, str]] = {}
    for each in component.versions:
        if extension := main_extension(each.packaging):
            path = file_path(component.path, each.version, extension)
            file = str(dest / path) if dest else Repository(component.repository).url_of(path)
            line = flavour(each.version)
            if line in last:
                old_version, old_file = last[line]
                yield Pair(*name, old_version, each.version, old_file, file)
            last[line] = each.version, file
