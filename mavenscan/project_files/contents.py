"""What reading a project file gives."""

from dataclasses import dataclass
from enum import Enum

from mavenscan.errors import BadInput
from mavenscan.maven.coordinates import Coordinates
from mavenscan.maven.listing import is_name
from mavenscan.maven.pattern import MAX_LENGTH


class Kind(Enum):
    POM = "a pom.xml"
    VERSION_CATALOG = "a Gradle version catalog"
    LOCKFILE = "a Gradle lockfile"
    CYCLONEDX = "CycloneDX JSON"
    SPDX = "SPDX JSON"
    MAVEN_OUTPUT = "the output of `mvn dependency:list`"
    LIST = "a list with one name a line"

    @property
    def is_resolved(self) -> bool:
        """Whether such a file already names the whole dependency tree."""
        return self in (Kind.LOCKFILE, Kind.CYCLONEDX, Kind.SPDX, Kind.MAVEN_OUTPUT)


@dataclass(frozen=True, slots=True)
class Dependency:
    component: Coordinates
    # As the file has it, so it may be a range. None if the file gives none.
    version: str | None = None

    @classmethod
    def of(cls, group_id: str, artifact_id: str, version: str | None = None) -> "Dependency":
        """Make one from a file's text, which must be usable as a path in a repository."""
        component = Coordinates(group_id.strip(), artifact_id.strip())
        names = (*component.group_id.split("."), component.artifact_id)
        text = str(component)
        if not all(map(is_name, names)) or "*" in text or "${" in text or len(text) > MAX_LENGTH:
            raise BadInput(f"{text[:100]!r} is not the name of a component")
        return cls(component, (version or "").strip() or None)

    def __str__(self) -> str:
        return f"{self.component}:{self.version}" if self.version else str(self.component)


@dataclass(frozen=True, slots=True)
class ProjectFile:
    """A file's contents.

    A POM has none yet, because its parents may have to be fetched first: see `declared_in`.
    """

    # The file's name, for messages.
    name: str
    kind: Kind
    dependencies: tuple[Dependency, ...] = ()
    # A list's entries, each after its place in the file. They may be groups, URLs or patterns too.
    lines: tuple[tuple[str, str], ...] = ()
    # A sentence about what the file holds besides, if it does.
    left_out: str | None = None
