"""The checks that Maven makes of a dependency's POM. Each gives the first error, or None."""

import re
from collections.abc import Iterable, Mapping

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


def dependency_error(dependency: Dependency, windows: bool) -> str | None:
    if not dependency.version or not dependency.type:
        lacking = "type" if dependency.version else "version"
        return f"the dependency {dependency!s:.200} has no {lacking}"
    return managed_error(dependency, windows)


def managed_error(dependency: Dependency, windows: bool) -> str | None:
    path = dependency.system_path
    if not (_ID.fullmatch(dependency.group_id) and _ID.fullmatch(dependency.artifact_id)):
        fault = "does not have a valid groupId and artifactId"
    elif dependency.scope != "system":
        if not path:
            return None
        fault = "has a systemPath, but its scope is not system"
    elif path and (path.startswith("/") or (windows and _WINDOWS_ROOT.match(path))):
        return None
    else:
        fault = "has the scope system, but no absolute systemPath"
    return f"the dependency {dependency!s:.200} {fault}"
