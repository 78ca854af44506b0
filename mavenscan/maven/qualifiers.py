"""What the text of one version says: its numbers, its flavour, and whether it is a pre-release.

Whatever also depends on a component's other versions is in `history`.
"""

import re
from functools import lru_cache

_ORDINARY = re.compile(r"[0-9]++(?:\.[0-9]++)*+")
_NUMBERS = re.compile(r"v?([0-9]{1,18}+(?:\.[0-9]{1,18}+){0,7})")
_SNAPSHOT = re.compile(r"(?:SNAPSHOT|-[0-9]{8}\.[0-9]{6}-[0-9]+)\Z", re.IGNORECASE)

# Jenkins writes 433.v19c4ea_70d3f5: "_" follows each "a" and "b", or Maven would read a "beta".
_JENKINS_HASH = re.compile(r"(?<=[0-9][.-])v(?:[0-9a-f]_?){11,12}(?![a-z0-9])")
_HASH = re.compile(
    rf"{_JENKINS_HASH.pattern}"
    # Digits alone are more often a date, and a20250331 is the alpha of that day.
    r"|(?<![a-z0-9])(?![0-9]++(?![a-z])|[ab]20[0-9]{2}[01][0-9][0-3][0-9](?![a-z0-9]))"
    r"(?:[gv](?=[0-9]*+[a-f])|g)?[0-9a-f]{7,40}(?![a-z0-9])"
    # After a full timestamp, digits alone are a hash too: 2021-10-29T01-57-17-4253050.
    r"|(?<=t[0-9]{2}-[0-9]{2}-[0-9]{2}-)[0-9]{7,40}(?![a-z0-9])"
    # Six characters are enough after a count of commits, as in 0.10.0-12-a1b2c3.
    r"|(?<=[0-9]-)(?=[a-f]*+[0-9])(?=[0-9]*+[a-f])(?<![.][0-9]-)[0-9a-f]{6}(?![a-z0-9])"
)
_UNSTABLE = re.compile(
    r"snapshot|dirty|unspecified|\$\{|%[0-9a-f]{2}|(?<![a-z])(?:"
    r"(?:alpha|beta|milestone|rc|cr|ea|eap|pre|preview|prerelease|pr|dev|devel|develop|development"
    r"|nightly|snap|canary|experimental|unstable|test|draft|wip|next|candidate|feature|branch"
    r"|edr|prd|pfd)(?![a-z])|(?:am|[abm])[0-9]|m[.-][0-9])"
)
_QUALIFIER = re.compile(r"(?:jre|jdk|java|scala|jvm)[-_]?[0-9]+(?:\.[0-9]+)?|[a-z]{2,}")
# These words tell one build of a line from another. They do not start a line of their own.
_BUILD_WORDS = frozenset(
    {"final", "release", "ga", "stable", "sp", "sr", "sec", "mr", "lts", "incubating", "incubator"}
    | {"patch", "fix", "hotfix", "bugfix", "update", "build", "rev", "git", "bin", "post"}
    | {"sha", "commit"}
)


def is_snapshot(version: str) -> bool:
    """True for a snapshot, such as 1.0-SNAPSHOT, and for one timestamped build of it."""
    return _SNAPSHOT.search(version) is not None


@lru_cache(maxsize=1 << 15)
def is_stable(version: str) -> bool:
    """False for a snapshot, and for a version whose qualifier calls it a pre-release."""
    if _ORDINARY.fullmatch(version):
        return True
    return not (is_snapshot(version) or _UNSTABLE.search(without_hash(version)))


@lru_cache(maxsize=1 << 15)
def flavour(version: str) -> str:
    """The parallel line that a version belongs to, such as Guava's "jre", or "" for none."""
    if _ORDINARY.fullmatch(version):
        return ""
    # Text before the first digit is a name (Hoxton.SR1), and text after "+" describes the build.
    qualifiers = re.sub(r"\A[^0-9]*", "", without_hash(version).partition("+")[0])
    return "-".join(
        word
        for word in _QUALIFIER.findall(qualifiers)
        if word not in _BUILD_WORDS and not _UNSTABLE.match(word)
    )


@lru_cache(maxsize=1 << 15)
def without_hash(version: str) -> str:
    """The version in lower case, with "#" in place of each commit hash."""
    return _HASH.sub("#", version.lower())


def has_hash(version: str) -> bool:
    return without_hash(version) != version.lower()


def is_jenkins_release(version: str) -> bool:
    """Whether it has the form in which Jenkins plugins are released, such as 433.v19c4ea_70d3f5."""
    return _JENKINS_HASH.search(version) is not None


@lru_cache(maxsize=1 << 15)
def numbers(version: str) -> tuple[int, ...]:
    """The numbers that a version starts with, less trailing zeros: (31, 1) for 31.1.0-jre.

    The result is empty for a version that starts with a word or a hash.
    """
    if not (match := _NUMBERS.match(without_hash(version))):
        return ()
    found = [*map(int, match[1].split("."))]
    while len(found) > 1 and not found[-1]:
        found.pop()
    return tuple(found)


def series(version: str, length: int) -> tuple[int | str, ...]:
    """What the versions of one major (`length` 1) or minor (2) series have in common."""
    if found := numbers(version):
        return (*found, 0)[:length]
    # A release train, such as Hoxton.SR3, is a series of its own.
    return (re.split(r"[^a-z]", version.lower(), maxsplit=1)[0],)
