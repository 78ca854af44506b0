"""Patterns over coordinates: `group:artifact[:version]`, where `*` stands for any text.

A purl is a pattern too. It matches one component, or one version of it.
"""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Self

from mavenscan.errors import BadInput
from mavenscan.maven.coordinates import Coordinates
from mavenscan.maven.purl import Purl, around_version, encode, is_purl
from mavenscan.maven.repository import CENTRAL, Repository

MAX_LENGTH = 1000

_FORMS = "a group (org.apache.commons) or group:artifact[:version], with * for any text"
_RANGE = re.compile(r":[\[(]")
_NEVER_IN_A_PATTERN = re.compile(r"[\s,;\"<>|]")


@dataclass(frozen=True, slots=True)
class Pattern:
    group: str
    # None for a pattern that names only a group. That matches its subgroups too.
    artifact: str | None = None
    version: str = "*"
    # Only a purl can name one. None matches every repository.
    repository: Repository | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        if len(text) > MAX_LENGTH:
            raise BadInput(f"{text[:60]!r}... is longer than {MAX_LENGTH} characters")
        if is_purl(text):
            purl = Purl.parse(text)
            names = purl.group_id, purl.artifact_id, purl.version or "*"
            if "\0" in "".join(names):
                raise BadInput(f"{text!r} holds a character that no name can hold")
            return cls(*names, purl.repository)
        parts = [part.strip() for part in text.split(":")]
        if _RANGE.search(":".join(parts)):
            raise BadInput(f"{text!r} holds a version range: give that as the `range` option")
        if len(parts) == 1:
            parts = [parts[0].replace("/", ".").strip(".")]
        readable = all(p and p.isprintable() and not _NEVER_IN_A_PATTERN.search(p) for p in parts)
        if len(parts) > 3 or not readable or "/" in "".join(parts):
            raise BadInput(f"{text!r} is not {_FORMS}")
        return cls(parts[0], parts[1] if parts[1:] else None, parts[2] if parts[2:] else "*")

    @property
    def named(self) -> Coordinates | None:
        """The one component that this pattern can match, if it has no wildcard before a version."""
        if self.artifact is None or "*" in self.group + self.artifact:
            return None
        return Coordinates(self.group, self.artifact)

    @property
    def groups(self) -> tuple[str, ...]:
        """A group matches if it matches one of these wildcards."""
        if self.artifact is None and not self.group.endswith("*"):
            return (self.group, f"{self.group}.*")
        return (self.group,)

    def matches(self, component: Coordinates, repository_url: str | None = None) -> bool:
        if self.repository and repository_url not in (None, self.repository.url):
            return False
        in_group = any(_matches(group, component.group_id) for group in self.groups)
        return in_group and _matches(self.artifact or "*", component.artifact_id)

    def matches_version(self, version: str) -> bool:
        return _matches(self.version, version)

    def __str__(self) -> str:
        """Text that `parse` reads as this pattern."""
        needs_purl = re.search(r"[\s,;:\"<>|]", f"{self.group}{self.artifact}{self.version}")
        if self.artifact and (self.repository or needs_purl):
            before, _ = around_version(CENTRAL, Coordinates(self.group, self.artifact))
            name = before[:-1] if self.version == "*" else before + encode(self.version)
            return name + (
                f"?repository_url={encode(self.repository.url)}" if self.repository else ""
            )
        parts = (self.group, self.artifact, None if self.version == "*" else self.version)
        return ":".join(filter(None, parts))


def split_patterns(text: str) -> list[Pattern]:
    """Several patterns, separated by commas or spaces."""
    joined = ":".join(part.strip() for part in text.split(":"))
    return [Pattern.parse(word) for word in joined.replace(",", " ").split()]


def as_glob(wildcard: str) -> str:
    """Escape "?" and "[", which real names hold and which fnmatch and SQLite treat as special."""
    return wildcard.replace("[", "[[]").replace("?", "[?]")


def _matches(wildcard: str, text: str) -> bool:
    return fnmatchcase(text, as_glob(wildcard)) if "*" in wildcard else text == wildcard
