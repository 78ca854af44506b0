"""A target is what a user asks to have scanned: a subtree of a repository, or one component."""

import re
from dataclasses import dataclass
from typing import Self

from mavenscan.errors import BadInput
from mavenscan.maven.coordinates import MAX_DEPTH, METADATA, Coordinates, depth, group_path, parent
from mavenscan.maven.listing import is_name
from mavenscan.maven.purl import Purl, is_purl
from mavenscan.maven.repository import Repository

# Longer than any real path, and short enough for an index entry in PostgreSQL.
MAX_PATH_BYTES = 1024

_GROUP = re.compile(r"[^\s.,;*<>\"'|]+(\.[^\s.,;*<>\"'|]+)*")
_FORMS = "a group (org.apache.commons), a path (org/apache/commons), group:artifact or a URL"


@dataclass(frozen=True, slots=True)
class Target:
    path: str
    # Whether the user named a component, which can be read without any listing.
    is_component: bool = False

    @classmethod
    def parse(cls, text: str, repository: Repository) -> Self:
        """Read a group, a path, GROUP:ARTIFACT, a URL or a purl. A version in it is ignored."""
        text = text.strip()
        if is_purl(text):
            target = cls._from_purl(Purl.parse(text), repository)
        elif "://" in text:
            path = repository.path_of(text)
            if path is None:
                raise BadInput(f"{text} is outside {repository.url}: name its repository too")
            target = cls._from_path(path)
        elif "/" in text or not text:
            target = cls._from_path(text)
        elif ":" in text:
            target = cls._from_coordinates(text)
        else:
            target = cls(group_path(_group(text)))
        if re.search(r"[*<>]", text) or not all(map(is_name, target.path.split("/")[:-1])):
            raise BadInput(f"{text!r} is not {_FORMS}")
        if problem := past_limits(target.path):
            raise BadInput(f"{text[:60]!r}... is {problem}")
        return target

    @classmethod
    def _from_purl(cls, purl: Purl, repository: Repository) -> Self:
        named = Coordinates(_group(purl.group_id), purl.artifact_id)
        if purl.repository and purl.repository != repository:
            raise BadInput(f"The purl of {named} names {purl.repository.url}, not {repository.url}")
        if not is_name(named.artifact_id):
            raise BadInput(f"{named.artifact_id!r} is not the name of an artifact")
        return cls(named.path, is_component=True)

    @classmethod
    def _from_path(cls, text: str) -> Self:
        path = "".join(f"{name}/" for name in text.split("/") if name)
        if path.endswith(f"/{METADATA}/"):
            return cls(parent(path), is_component=depth(path) > 2)
        if path.endswith((".pom/", ".jar/")) and depth(path) > 3 and _is_file_of_version(path):
            return cls(parent(parent(path)), is_component=True)
        return cls(path)

    @classmethod
    def _from_coordinates(cls, text: str) -> Self:
        named = Coordinates.parse(text)
        # People paste dependencies with their versions, but an artifact's name can hold ":" too.
        first, *rest = (part.strip() for part in named.artifact_id.split(":"))
        has_version = any(re.match(r"[\d\[($+]|v\d|LATEST|RELEASE|$", part) for part in rest)
        artifact_id = first if has_version else named.artifact_id
        if re.search(r"[,;\"<>]|:.*\s|\s\S*:", artifact_id):
            raise BadInput(f"{text!r} is not one group:artifact")
        return cls(Coordinates(_group(named.group_id), artifact_id).path, is_component=True)


def past_limits(path: str) -> str | None:
    """Says which limit a path is past, or returns None."""
    if depth(path) > MAX_DEPTH:
        return f"more than {MAX_DEPTH} levels deep"
    if len(path.encode()) > MAX_PATH_BYTES:
        return f"longer than {MAX_PATH_BYTES} bytes"
    return None


def _group(text: str) -> str:
    if not _GROUP.fullmatch(text):
        raise BadInput(f"{text!r} is not {_FORMS}")
    return text


def _is_file_of_version(path: str) -> bool:
    artifact_id, _version, file = path.split("/")[-4:-1]
    return file.startswith(f"{artifact_id}-")
