"""Gradle's version catalogs (libs.versions.toml) and lockfiles (gradle.lockfile)."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any

from mavenscan.errors import BadInput
from mavenscan.project_files.contents import Dependency, Kind, ProjectFile
from mavenscan.text import counted

_SECTION = re.compile(r"^[ \t]*\[[ \t]*(libraries|versions|bundles|plugins)[ \t]*[\].]", re.M)
_LOCK = re.compile(r"([^\s:=/]+):([^\s:=/]+):([^\s:=]+)\s*=[\w\s,.-]*")
_EMPTY = re.compile(r"empty\s*=.*")


def is_catalog(text: str) -> bool:
    return _SECTION.search(text) is not None


def read_catalog(name: str, text: str) -> ProjectFile:
    try:
        catalog = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{name} is not valid TOML: {error}") from None
    tables = ("libraries", "versions", "plugins")
    libraries, versions, plugins = (catalog.get(table, {}) for table in tables)
    if not all(isinstance(each, dict) for each in (libraries, versions, plugins)):
        raise BadInput(f"{name}: [libraries], [versions] and [plugins] must be tables")
    found = []
    for alias, entry in libraries.items():
        try:
            found.append(_library(entry, versions))
        except BadInput as error:
            raise BadInput(f"{name}, library {alias}: {error}") from None
    note = (
        f"Left out {counted(len(plugins), 'Gradle plugin')}. To include one, name it as "
        "ID:ID.gradle.plugin, in the repository that has it."
    )
    return ProjectFile(name, Kind.VERSION_CATALOG, tuple(found), left_out=note if plugins else None)


def _library(entry: Any, versions: Mapping[str, Any]) -> Dependency:
    match entry:
        case str():
            parts = entry.split(":")
        case {"module": str(module)} if module.count(":") == 1:
            parts = [*module.split(":"), _version(entry.get("version"), versions)]
        case {"group": str(group_id), "name": str(artifact_id)}:
            parts = [group_id, artifact_id, _version(entry.get("version"), versions)]
        case _:
            parts = []
    if len(parts) not in (2, 3):
        raise BadInput('it needs "GROUP:ARTIFACT:VERSION", a module, or a group and a name')
    group_id, artifact_id, version, *_ = *parts, ""
    # "1.0!!" is short for strictly 1.0, and "[1,2)!!1.5" for strictly that range, preferring 1.5.
    strictly, _, prefer = version.partition("!!")
    return Dependency.of(group_id, artifact_id, prefer or strictly)


def _version(entry: object, versions: Mapping[str, Any]) -> str:
    match entry:
        case None:
            return ""
        case str():
            return entry
        case {"ref": str(reference)}:
            if reference not in versions:
                raise BadInput(f"[versions] has no {reference!r}")
            return _version(versions[reference], {})
        case dict():
            # A preference only counts where the other two leave a choice.
            fixed = _version(entry.get("strictly") or entry.get("require"), {})
            is_open = not fixed or re.search(r"[,+]", fixed)
            return (is_open and _version(entry.get("prefer"), {})) or fixed
    raise BadInput("its version must be text, in quotes")


def is_lockfile(text: str) -> bool:
    return any(_LOCK.fullmatch(line) or _EMPTY.fullmatch(line) for _, line in _lines(text))


def read_lockfile(name: str, text: str) -> ProjectFile:
    found = []
    for number, line in _lines(text):
        try:
            if lock := _LOCK.fullmatch(line):
                found.append(Dependency.of(*lock.groups()))
            elif not _EMPTY.fullmatch(line):
                raise BadInput(f"{line[:100]!r} is not GROUP:ARTIFACT:VERSION=CONFIGURATIONS")
        except BadInput as error:
            raise BadInput(f"{name}, line {number}: {error}") from None
    return ProjectFile(name, Kind.LOCKFILE, tuple(found))


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.split("\n"), 1):
        if line := line.partition("#")[0].strip():
            yield number, line
