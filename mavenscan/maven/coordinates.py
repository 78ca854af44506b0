"""A component's name, and the directory that Maven keeps it in.

A path is relative to the repository, decoded and case-sensitive. It ends in "/", except the
root's, which is empty.
"""

from dataclasses import dataclass
from typing import Self

from mavenscan.errors import BadInput
from mavenscan.maven.purl import Purl, is_purl

METADATA = "maven-metadata.xml"

# The deepest real directories are about a dozen levels down.
MAX_DEPTH = 32


@dataclass(frozen=True, slots=True)
class Coordinates:
    group_id: str
    artifact_id: str

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read GROUP:ARTIFACT, or a purl. Of a purl, only the component counts."""
        if is_purl(text):
            purl = Purl.parse(text)
            return cls(purl.group_id, purl.artifact_id)
        group_id, _, artifact_id = (part.strip() for part in text.partition(":"))
        if not group_id or not artifact_id:
            raise BadInput(f"{text!r} is not GROUP:ARTIFACT, such as com.google.guava:guava")
        return cls(group_id, artifact_id)

    @classmethod
    def at(cls, path: str) -> Self:
        """The component that Maven would look for in a directory at least two levels down."""
        return cls(parent(path)[:-1].replace("/", "."), name(path))

    @property
    def path(self) -> str:
        return f"{group_path(self.group_id)}{self.artifact_id}/"

    def __str__(self) -> str:
        return f"{self.group_id}:{self.artifact_id}"


def group_path(group_id: str) -> str:
    return group_id.replace(".", "/") + "/"


def depth(path: str) -> int:
    return path.count("/")


def name(path: str) -> str:
    return path[len(parent(path)) : -1]


def parent(path: str) -> str:
    return path[: path.rfind("/", 0, -1) + 1]


def ancestors(path: str) -> list[str]:
    """The directories above a path, from the root down."""
    return [*ancestors(parent(path)), parent(path)] if path else []
