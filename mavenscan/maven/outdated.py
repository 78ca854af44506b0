"""Works out how far behind one dependency is."""

import re
from dataclasses import dataclass

from mavenscan.errors import BadInput
from mavenscan.maven.history import History
from mavenscan.maven.qualifiers import series
from mavenscan.maven.version_range import VersionRange

_ALWAYS_NEWEST = ("LATEST", "RELEASE", "latest.release", "latest.integration")


@dataclass(frozen=True, slots=True)
class Lag:
    # The version in use. For a range, it is the one that the range gives today.
    version: str
    newest: str
    # None if the version in use is the newest of its major series.
    newest_in_major: str | None
    releases_behind: int


def version_in_use(declared: str, history: History) -> str | None:
    """The version that a declaration gives, or None for a range that matches no version."""
    if declared in _ALWAYS_NEWEST:
        return history.highest_stable
    if declared in history.ordered:
        return declared
    if declared.endswith("+"):
        matching = [each for each in history.ranked if each.startswith(declared[:-1])]
    elif declared.startswith(("[", "(", "]")):
        try:
            # Gradle also writes an open end with the bracket turned outwards: ]1.0,2.0[
            allowed = VersionRange.parse(re.sub(r"\[$", ")", re.sub(r"^\]", "(", declared)))
        except BadInput:
            return None
        matching = [each for each in history.ranked if each in allowed]
    else:
        return declared
    # [1,2) admits 2-rc1, which is not what its writer meant to use.
    preferred = [*filter(history.is_stable, matching)] or matching
    return preferred[-1] if preferred else None


def lag_of(version: str, history: History) -> Lag | None:
    """None if no stable version in the same flavour is newer."""
    if not (newer := history.upgrades(version)):
        return None
    same_major = [each for each in newer if series(each, 1) == series(version, 1)]
    return Lag(version, newer[-1], same_major[-1] if same_major else None, len(newer))
