"""What a dependency tree starts from: a version, a component, or a project on disk."""

import re
from dataclasses import dataclass
from pathlib import PurePath
from typing import Self

from mavenscan.errors import BadInput
from mavenscan.maven.coordinates import Coordinates
from mavenscan.maven.listing import is_name
from mavenscan.maven.pom.source import Gav
from mavenscan.maven.purl import Purl, is_purl
from mavenscan.maven.repository import Repository

# Longer names are in no repository, and PostgreSQL could not index them.
LONGEST_NAME = 800

_SCOPES = ("compile", "runtime", "provided", "test", "system")
# The branches that stand before a line of `mvn dependency:tree`, and the remarks that follow it.
_DRAWING = re.compile(r"^(?:\[INFO\])?[|\s]*(?:[+\\]- )?|\s+(?:\(.*\)|-- module .*)$")
_FORMS = "GROUP:ARTIFACT:VERSION, GROUP:ARTIFACT, a purl or the path of a pom.xml"


@dataclass(frozen=True, slots=True)
class Root:
    """A published artifact. Without a version, it means the highest stable one."""

    component: Coordinates
    version: str | None = None
    type: str = "jar"
    classifier: str = ""
    # The repository that a purl names.
    repository: Repository | None = None

    @classmethod
    def of(cls, gav: Gav) -> Self:
        return cls(gav.component, gav.version)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read a purl, or GROUP:ARTIFACT[[:TYPE[:CLASSIFIER]]:VERSION] as Maven prints it."""
        text = text.strip()
        root = cls._from_purl(text) if is_purl(text) else cls._from_name(text)
        name = root.component
        parts = (*name.group_id.split("."), name.artifact_id, root.version or "1", root.type)
        if not all(map(is_name, (*parts, root.classifier or "-"))) or len(text) > LONGEST_NAME:
            raise BadInput(f"{text[:200]!r} is not {_FORMS}.")
        if "*" in str(root):
            raise BadInput(
                f"{text!r} is a pattern, and a tree has one root. For all that it matches: "
                "mavenscan export PATTERN --format gav | mavenscan tree -"
            )
        return root

    @classmethod
    def _from_name(cls, text: str) -> Self:
        parts = [part.strip() for part in _DRAWING.sub("", text).split(":")]
        if len(parts) > 4 and parts[-1] in _SCOPES:
            parts.pop()
        if not 2 <= len(parts) <= 5 or not all(parts):
            raise BadInput(f"{text[:200]!r} is not {_FORMS}.")
        group_id, artifact_id, *rest = parts
        version = rest.pop() if rest else None
        type, classifier, *_ = [*(rest or ["jar"]), ""]
        return cls(Coordinates(group_id, artifact_id), version, type, classifier)

    @classmethod
    def _from_purl(cls, text: str) -> Self:
        purl = Purl.parse(text)
        component = Coordinates(purl.group_id, purl.artifact_id)
        return cls(component, purl.version, purl.type, purl.classifier, purl.repository)

    def __str__(self) -> str:
        return f"{self.component}:{self.version}" if self.version else str(self.component)


def parse_root(text: str) -> Root | PurePath:
    """Read a ROOT argument. A path is told from a name by having no colon, or a slash before it."""
    before, colon, _ = text.strip().partition(":")
    is_path = text.strip() and (not colon or "/" in before or text.strip().endswith("/pom.xml"))
    return PurePath(text.strip()) if is_path and "://" not in text else Root.parse(text)
