"""A model's dependency management: its own entries, and those of the BOMs that it imports."""

from collections.abc import Iterator, Sequence

from mavenscan.maven.pom.dependency_list import DependencyList
from mavenscan.maven.pom.model import Dependency, ManagementKey, by_key


class Management:
    """A BOM's entries are looked up where they are, since copying them would be slow."""

    __slots__ = ("_layers", "own")

    def __init__(self, own: DependencyList, boms: Sequence["Management"] = ()) -> None:
        # Of two entries with one key the first wins, except that an import makes it the last.
        if boms and own.repeats:
            own = DependencyList(tuple(by_key(own.entries).values()))
        self.own = own
        layers = {id(own): own.first_by_key} if own.entries else {}
        for bom in boms:
            layers.update(bom._layers)
        self._layers: dict[int, dict[ManagementKey, Dependency]] = layers

    @property
    def size(self) -> int:
        return 100 * len(self._layers) + 300 * len(self.own.entries)

    def __iter__(self) -> Iterator[Dependency]:
        yield from self.own.entries
        seen = set(self.own.first_by_key)
        for layer in self._layers.values():
            yield from (entry for key, entry in layer.items() if key not in seen)
            seen.update(layer)

    def applied_to(self, dependencies: Sequence[Dependency]) -> list[Dependency]:
        """Fill in what each dependency leaves out. Of two with one key, only the last is filled."""
        filled = list(dependencies)
        if self._layers:
            for key, at in {entry[:4]: at for at, entry in enumerate(filled)}.items():
                for entry in self._entries_for(key):
                    filled[at] = _filled(filled[at], entry)
        return filled

    def _entries_for(self, key: ManagementKey) -> Sequence[Dependency]:
        if key in self.own.repeats:
            return self.own.repeats[key]
        for layer in self._layers.values():
            if key in layer:
                return (layer[key],)
        return ()


def _filled(dependency: Dependency, entry: Dependency) -> Dependency:
    """Management never makes a POM's own dependency optional."""
    version, scope, system_path, optional, exclusions = dependency[4:]
    return Dependency(
        *dependency[:4],
        entry.version if version is None else version,
        entry.scope if scope is None else scope,
        entry.system_path if system_path is None else system_path,
        optional,
        exclusions or entry.exclusions,
    )
