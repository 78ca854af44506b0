"""Pairs each selected version with the one before it, for tools that compare two jars."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from mavenscan.maven.repository import Repository
from mavenscan.store.database import Transaction
from mavenscan.store.queries.main_files import main_files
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


def consecutive(
    tx: Transaction, component: SelectedComponent, dest: Path | None = None
) -> Iterator[Pair]:
    """A component's pairs. A version that has only a POM takes no part."""
    if len(component.versions) < 2:
        return
    name = component.repository, component.coordinates.group_id, component.coordinates.artifact_id
    paths, repository = main_files(tx, component), Repository(component.repository)

    def file(version: str) -> str:
        return str(dest / paths[version]) if dest else repository.url_of(paths[version])

    for old, new in component.history.neighbours(paths):
        # A version that is only there as a predecessor may be far from the one before it.
        if new not in component.previous:
            yield Pair(*name, old, new, file(old), file(new))
