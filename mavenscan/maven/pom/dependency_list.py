"""A list of dependencies on its way from a parent to its children."""

from collections.abc import Callable
from functools import cached_property
from itertools import chain

from mavenscan.maven.pom.model import Dependency, ManagementKey, by_key
from mavenscan.maven.pom.validation import suspects


class DependencyList:
    """Children that add nothing share their parent's list, and with it the work done on it.

    That is what makes a parent with a thousand managed entries cheap for all but its first child.
    """

    def __init__(self, entries: tuple[Dependency, ...]) -> None:
        self.entries = entries
        self._last: tuple[list[str], DependencyList] | None = None

    def inherited_by(self, own: tuple[Dependency, ...]) -> "DependencyList":
        """A child's entries, and then those of this list that the child does not replace."""
        if not self.entries:
            return DependencyList(own) if own else self
        if not own:
            return self._without_repeats or self
        merged = by_key(own)
        return DependencyList(tuple((merged | self.first_by_key | merged).values()))

    def interpolated(self, expand: Callable[[str], str]) -> "DependencyList":
        if not self._templates:
            return self
        values = [*map(expand, self._templates)]
        if self._last is None or self._last[0] != values:
            replacements = dict(zip(self._templates, values, strict=True))
            self._last = values, DependencyList(_replaced(self.entries, replacements))
        return self._last[1]

    @cached_property
    def first_by_key(self) -> dict[ManagementKey, Dependency]:
        first = by_key(self.entries)
        if len(first) < len(self.entries):
            first.update(by_key(reversed(self.entries)))
        return first

    @cached_property
    def imports(self) -> tuple[Dependency, ...]:
        return tuple([entry for entry in self.entries if entry.is_import])

    @cached_property
    def _without_imports(self) -> "DependencyList":
        return DependencyList(tuple([entry for entry in self.entries if not entry.is_import]))

    @property
    def without_imports(self) -> "DependencyList":
        return self._without_imports if self.imports else self

    @cached_property
    def repeats(self) -> dict[ManagementKey, list[Dependency]]:
        """All the entries of each key that has more than one."""
        groups: dict[ManagementKey, list[Dependency]] = {}
        if len(self.first_by_key) < len(self.entries):
            for entry in self.entries:
                groups.setdefault(entry.key, []).append(entry)
        return {key: group for key, group in groups.items() if len(group) > 1}

    @cached_property
    def suspects(self) -> list[Dependency]:
        return suspects(self.entries)

    @cached_property
    def _without_repeats(self) -> "DependencyList | None":
        return DependencyList(tuple(self.first_by_key.values())) if self.repeats else None

    @cached_property
    def _templates(self) -> list[str]:
        """The different texts in this list that hold an expression."""
        if not self.entries:
            return []
        *columns, exclusions = zip(*self.entries, strict=True)
        texts = set().union(*columns, *chain.from_iterable(exclusions))
        return sorted(text for text in texts if text and "${" in text)


def _replaced(entries: tuple[Dependency, ...], values: dict[str, str]) -> tuple[Dependency, ...]:
    """Works a column at a time, since most columns have no expression and can stay as they are."""
    get: Callable[..., str] = values.get
    *columns, exclusions = zip(*entries, strict=True)
    texts = [c if values.keys().isdisjoint(c) else map(get, c, c) for c in columns]
    pairs = [each and tuple([(get(g, g), get(a, a)) for g, a in each]) for each in exclusions]
    return tuple(map(Dependency._make, zip(*texts, pairs, strict=True)))
