"""What a user can select by, and how the options are spelled. store.selection applies them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeVar

from mavenscan.errors import BadInput
from mavenscan.list_file import read_lines
from mavenscan.maven.coordinates import Coordinates
from mavenscan.maven.pattern import Pattern, split_patterns
from mavenscan.maven.repository import Repository
from mavenscan.maven.version import is_stable, sort_versions
from mavenscan.maven.version_range import VersionRange
from mavenscan.times import parse_time

OPTIONS = ("select", "select_file", "range", "stable", "latest", "since", "sample", "seed")

T = TypeVar("T")


@dataclass(frozen=True)
class Selection:
    """Without patterns, every component. `latest` and `sample` apply to what the rest leaves."""

    patterns: tuple[Pattern, ...] = ()
    range: VersionRange | None = None
    stable: bool = False
    latest: int | None = None
    since: int | None = None
    sample: int | None = None
    seed: str = "0"
    repository: Repository | None = None
    # The components in order, once `settle` has looked them up.
    component_ids: Sequence[int] | None = None

    @classmethod
    def parse(cls, options: Mapping[str, str], repository: Repository | None = None) -> Self:
        """Read the options named in `OPTIONS`, and ignore any others."""

        def option(name: str, parse: Callable[[str], T]) -> T | None:
            try:
                return parse(options[name].strip()) if name in options else None
            except BadInput as error:
                raise BadInput(f"{name}: {error}") from None

        if "seed" in options and "sample" not in options:
            raise BadInput("seed has no effect without sample")
        patterns = [*(option("select", _typed) or ()), *(option("select_file", _listed) or ())]
        return cls(
            patterns=tuple(dict.fromkeys(patterns)),
            range=option("range", VersionRange.parse),
            stable=bool(option("stable", _yes_or_no)),
            latest=option("latest", _count),
            since=option("since", parse_time),
            sample=option("sample", _count),
            seed=option("seed", str) or "0",
            repository=repository,
        )

    @property
    def named(self) -> tuple[Coordinates, ...]:
        """The components that patterns name without a wildcard."""
        return tuple(name for name in self._by_name if name)

    def choose(self, component: Coordinates, versions: Iterator[str]) -> list[str]:
        """Those of a matching component's versions that are wanted, lowest first."""
        if self._has_version_patterns:
            candidates = (*self._by_name.get(component, ()), *self._by_name.get(None, ()))
            own = [pattern for pattern in candidates if pattern.matches(component)]
            versions = (v for v in versions if any(each.matches_version(v) for each in own))
        if self.stable:
            versions = filter(is_stable, versions)
        if self.range:
            versions = filter(self.range.__contains__, versions)
        return sort_versions(versions)[-(self.latest or 0) :]

    @cached_property
    def _by_name(self) -> dict[Coordinates | None, list[Pattern]]:
        by_name: dict[Coordinates | None, list[Pattern]] = {}
        for pattern in self.patterns:
            by_name.setdefault(pattern.named, []).append(pattern)
        return by_name

    @cached_property
    def _has_version_patterns(self) -> bool:
        return any(pattern.version != "*" for pattern in self.patterns)


def _typed(text: str) -> list[Pattern]:
    # An empty shell variable must not select a whole repository.
    if not (patterns := split_patterns(text)):
        raise BadInput("it holds no pattern; write * to select everything")
    return patterns


def _listed(source: str) -> list[Pattern]:
    patterns = []
    for where, entry in read_lines(source):
        try:
            patterns.append(Pattern.parse(entry))
        except BadInput as error:
            raise BadInput(f"{where}: {error}") from None
    if not patterns:
        raise BadInput(f"{source} holds no pattern")
    return patterns


def _count(text: str) -> int:
    if not text.isdecimal() or len(text) > 9 or int(text) < 1:
        raise BadInput(f"{text!r} is not a whole number from 1 to 999999999")
    return int(text)


def _yes_or_no(text: str) -> bool:
    if text.lower() not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise BadInput(f"{text!r} is neither 1 nor 0")
    return text.lower() in ("1", "true", "yes", "on")
