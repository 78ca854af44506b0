"""What a sample repository is made of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

METADATA = "maven-metadata.xml"


@dataclass(frozen=True, slots=True)
class File:
    body: bytes
    modified_at: int


@dataclass(frozen=True, slots=True)
class Entry:
    """One row of a listing. A directory's name ends in a slash."""

    name: str
    modified_at: int
    size: int | None = None
    is_version: bool = False


@dataclass(frozen=True, slots=True)
class Dependency:
    """A <dependency> element. An empty field is left out of it."""

    group: str
    artifact: str
    version: str = ""
    scope: str = ""
    type: str = ""
    classifier: str = ""
    optional: bool = False
    exclusions: Sequence[str] = ()  # Each is GROUP:ARTIFACT.

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read GROUP:ARTIFACT[:VERSION[:SCOPE]]."""
        group, artifact, version, scope, *_ = [*text.split(":"), "", ""]
        return cls(group, artifact, version, scope)


@dataclass(frozen=True, slots=True)
class Release:
    """One version. Other versions are named as GROUP:ARTIFACT:VERSION."""

    version: str
    at: int
    packaging: str = "jar"
    listed: bool = True  # If false, its files are served but the listing does not show it yet.
    in_metadata: bool = True
    pom_name: str | None = None  # In place of ARTIFACT-VERSION.pom.
    build: int = 1  # Counts the deployments of a snapshot.
    # What its POM says.
    dependencies: Sequence[Dependency | str] = ()
    managed: Sequence[Dependency | str] = ()
    boms: Sequence[str] = ()
    parent: str | None = None
    properties: Mapping[str, str] = field(default_factory=dict)
    name: str = ""
    description: str = ""
    licenses: Sequence[str] = ()
    scm: str = ""
    relocation: str | None = None
    pom: bytes | None = None  # Served in place of the POM that the fields above would make.
    jar: bytes | None = None  # Served in place of the generated main file.


@dataclass(slots=True)
class Component:
    group: str
    artifact: str
    releases: dict[str, Release] = field(default_factory=dict)  # In the order of deployment.
    updated_at: int = 0
    has_metadata: bool = True
    declares: tuple[str, str] | None = None  # Other coordinates for its metadata to claim.
    plugins: tuple[str, ...] = ()  # If it is also a group: the plugins that its metadata lists.

    @property
    def path(self) -> str:
        return component_path(self.group, self.artifact)


def component_path(group: str, artifact: str) -> str:
    return f"{group.replace('.', '/')}/{artifact}/"


def split(path: str) -> tuple[str, str]:
    """A path's directory and its last name, each with its slash."""
    cut = path.rfind("/", 0, -1) + 1
    return path[:cut], path[cut:]
