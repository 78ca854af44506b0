"""Package URLs (purls), by which SBOMs and vulnerability databases name a version."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Self
from urllib.parse import quote, unquote

from mavenscan.errors import BadInput
from mavenscan.maven.repository import CENTRAL, Repository

if TYPE_CHECKING:
    from mavenscan.maven.coordinates import Coordinates

_ANY_PURL = re.compile(r"\s*pkg:/*[a-z][a-z0-9.+-]*/", re.IGNORECASE)
_MAVEN_PURL = re.compile(
    r"pkg:/*maven/([^/@?#\s]+)/([^/@?#\s]+)/*(?:@([^?#\s]*))?(?:\?([^#\s]*))?(?:#\S*)?",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Purl:
    group_id: str
    artifact_id: str
    version: str | None = None
    type: str = "jar"
    classifier: str = ""
    # As it was written. `repository` reads it.
    repository_url: str | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (match := _MAVEN_PURL.fullmatch(text.strip())):
            raise BadInput(f"{text[:200]!r} is not a purl like pkg:maven/GROUP/ARTIFACT@VERSION")
        group_id, artifact_id, version = (unquote(part or "") for part in match.groups()[:3])
        # Unlike in a URL's query, "+" does not stand for a space.
        pairs = (pair.partition("=") for pair in (match[4] or "").split("&"))
        qualifiers = {name.lower(): unquote(value) for name, _, value in pairs if value}
        return cls(
            group_id,
            artifact_id,
            version or None,
            qualifiers.get("type", "jar"),
            qualifiers.get("classifier", ""),
            qualifiers.get("repository_url"),
        )

    @property
    def repository(self) -> Repository | None:
        """The repository that the purl names. Its URL may be written without a scheme."""
        if (url := self.repository_url) is None:
            return None
        return Repository.parse(url if "://" in url else f"https://{url}")


def is_purl(text: str) -> bool:
    """Whether the text is meant as a purl, of any type. A group may be called "pkg" too."""
    return _ANY_PURL.match(text) is not None


def purl(repository: str, component: "Coordinates", version: str) -> str:
    before, after = around_version(repository, component)
    return before + encode(version) + after


def around_version(repository: str, component: "Coordinates") -> tuple[str, str]:
    """The text before and after the version in a component's purls. Central is not named."""
    qualifier = "" if repository == CENTRAL else f"?repository_url={encode(repository[:-1])}"
    return f"pkg:maven/{encode(component.group_id)}/{encode(component.artifact_id)}@", qualifier


@lru_cache(maxsize=1 << 12)
def encode(text: str) -> str:
    return quote(text, safe=":")
