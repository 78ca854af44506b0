"""Where POMs and version lists come from. The caller supplies them, so nothing here does I/O."""

from enum import Enum
from typing import NamedTuple, Protocol

from mavenscan.maven.coordinates import Coordinates


class Gav(NamedTuple):
    """One version of a component, which has one POM."""

    group_id: str
    artifact_id: str
    version: str

    @property
    def component(self) -> Coordinates:
        return Coordinates(self.group_id, self.artifact_id)

    def __str__(self) -> str:
        return ":".join(self)


class VersionList(NamedTuple):
    """What a component's maven-metadata.xml says."""

    versions: tuple[str, ...]
    release: str | None = None
    latest: str | None = None


class Missing(Enum):
    ABSENT = "absent"
    NOT_FETCHED = "not fetched"


# A file of a repository: a version's POM, or a component's version list.
Need = Gav | Coordinates


class Source(Protocol):
    """Answers from what has been fetched so far.

    It is never asked for a name that could not be a directory, such as "..", or "a/b".
    """

    def pom(self, gav: Gav) -> bytes | Missing:
        """A version's POM. For a version such as 1.0-SNAPSHOT, that of its newest build."""

    def versions(self, component: Coordinates) -> VersionList | Missing:
        """A component's version list, merged over the repositories."""
