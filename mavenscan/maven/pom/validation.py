"""The checks that Maven makes of a dependency's POM. Each gives the first error, or None."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import filterfalse

from mavenscan.maven.pom.model import Dependency

_ID = re.compile(r"[A-Za-z0-9._-]+")
_WINDOWS_ROOT = re.compile(r"[A-Za-z]:[/\\]|\\\\")


def project_error(fields: Mapping[str, str], modules: Iterable[str]) -> str | None:
    for name in ("modelVersion", "groupId", "artifactId", "packaging", "version"):
        if not fields.get(name):
            return f"it has no {name}"
    for name in ("groupId", "artifactId"):
        if not _ID.fullmatch(fields[name]):
            return f"its {name}, {fields[name]!r:.80}, is not a valid id"
    for module in modules:
        if fields["packaging"] != "pom":
            return "it has modules, so its packaging must be pom"
        if not module.strip():
            return "one of its modules has no path"
    return None


def dependencies_error(dependencies: Sequence[Dependency], windows: bool) -> str | None:
    for dependency in dependencies:
        if not dependency.version or not dependency.type:
            lacking = "type" if dependency.version else "version"
            return f"the dependency {dependency!s:.200} has no {lacking}"
    return entries_error(suspects(dependencies), windows)


def suspects(entries: Sequence[Dependency]) -> list[Dependency]:
    """The few entries that `entries_error` could object to, on one system or another."""
    ids = {entry.group_id for entry in entries}.union([entry.artifact_id for entry in entries])
    bad = set() if all(ids) and _ID.fullmatch("".join(ids)) else {*filterfalse(_ID.fullmatch, ids)}
    return [
        entry
        for entry in entries
        if entry.system_path or entry.scope == "system" or (bad and not bad.isdisjoint(entry[:2]))
    ]


def entries_error(entries: Iterable[Dependency], windows: bool) -> str | None:
    """The checks that dependencies and management entries have in common."""
    for entry in entries:
        path = entry.system_path or ""
        if not (_ID.fullmatch(entry.group_id) and _ID.fullmatch(entry.artifact_id)):
            fault = "does not have a valid groupId and artifactId"
        elif entry.scope != "system":
            fault = "has a systemPath, but its scope is not system" if path else ""
        else:
            absolute = path.startswith("/") or (windows and _WINDOWS_ROOT.match(path))
            fault = "" if absolute else "has the scope system, but no absolute systemPath"
        if fault:
            return f"the dependency {entry!s:.200} {fault}"
    return None
