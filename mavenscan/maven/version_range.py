"""Maven's version ranges, such as `[1.0,2.0)` and `(,1.0],[1.2,)`."""

import re
from dataclasses import dataclass
from typing import Self

from mavenscan.errors import BadInput
from mavenscan.maven.version import VersionKey, version_key

_VERSION = r"[^\[\](),]*+"
_INTERVAL = re.compile(rf"([\[(])({_VERSION})(?:,({_VERSION}))?([\])])\s*+,?\s*+")


@dataclass(frozen=True, slots=True)
class _Interval:
    lower: VersionKey | None
    upper: VersionKey | None
    includes_lower: bool
    includes_upper: bool

    def __contains__(self, key: VersionKey) -> bool:
        if key == self.lower and not self.includes_lower:
            return False
        if key == self.upper and not self.includes_upper:
            return False
        return (self.lower is None or self.lower <= key) and (
            self.upper is None or key <= self.upper
        )

    def ends_before(self, other: "_Interval") -> bool:
        if self.upper is None or other.lower is None:
            return False
        if self.upper == other.lower:
            return not (self.includes_upper and other.includes_lower)
        return self.upper < other.lower


@dataclass(frozen=True, slots=True)
class VersionRange:
    """A union of intervals in Maven's order: `"1.5" in VersionRange.parse("[1,2)")`."""

    _intervals: tuple[_Interval, ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read a range. A bare version means exactly that one, where a POM takes it as a hint."""
        spec = text.strip()
        if re.fullmatch(r"[^\[\](),<>=*^]+", spec):
            spec = f"[{spec}]"
        try:
            if not spec or _INTERVAL.sub("", spec):
                raise ValueError("write it like 1.2, [1.0,2.0), [1.5,) or (,1.0],[1.2,)")
            return cls(tuple(_interval(*found.groups()) for found in _INTERVAL.finditer(spec)))
        except ValueError as error:
            raise BadInput(f"{text!r} is not a Maven version range: {error}") from None

    def __contains__(self, version: str) -> bool:
        key = version_key(version)
        return any(key in interval for interval in self._intervals)

    def overlaps(self, other: "VersionRange") -> bool:
        """Whether some version could lie in both ranges."""
        return any(
            not (ours.ends_before(theirs) or theirs.ends_before(ours))
            for ours in self._intervals
            for theirs in other._intervals
        )


def _interval(opening: str, first: str, second: str | None, closing: str) -> _Interval:
    lower, upper = _bound(first), _bound(first if second is None else second)
    if second is None and (lower is None or opening + closing != "[]"):
        raise ValueError("a single version stands in square brackets, like [1.0]")
    if lower is not None and upper is not None:
        if upper < lower:
            raise ValueError("its lower bound is above its upper bound")
        if upper == lower and opening + closing != "[]":
            raise ValueError("no version lies between its bounds")
    return _Interval(lower, upper, opening == "[", closing == "]")


def _bound(text: str) -> VersionKey | None:
    return version_key(text.strip()) if text.strip() else None
