"""Tells a project file's kind from its content, so that its name does not matter."""

import re
from dataclasses import replace

from mavenscan import list_file
from mavenscan.errors import BadInput
from mavenscan.project_files import gradle
from mavenscan.project_files.contents import Kind, ProjectFile
from mavenscan.project_files.maven_output import is_maven_output, read_maven_output
from mavenscan.project_files.sbom import read_sbom

_XML_ROOT = re.compile(r"(?:\s++|<\?.*?\?>|<!--.*?-->|<!(?:[^\[>]|\[.*?\])*+>)*+<([\w:.-]+)", re.S)
_JSON = re.compile(r"(?:\s++|//.*+)*+(?:\{|\[\s*[\[{\"\]])")
# No entry has a brace, a tag, a space between words, "=" outside a purl, or YAML's "key: value".
_NOT_AN_ENTRY = re.compile(r"[{}<>]|[^\s:]\s+[^\s:]|^[^?]*=|:$|^[^:.]*: ")
_ADVICE = {
    r"^[ \t]*(?:plugins|dependencies)\s*\{": (
        "a Gradle build script",
        "Give gradle/libs.versions.toml, or the lockfile of `gradle dependencies --write-locks`.",
    ),
    r"^[+\\]--- ": (
        "the output of `gradle dependencies`",
        "Give the lockfile of `gradle dependencies --write-locks`.",
    ),
    r"libraryDependencies": ("an sbt build", "Give the POM that `sbt makePom` writes."),
    r"^(?:SPDXVersion|spdxVersion):|cyclonedx\.org/schema": (
        "an SBOM, but not in JSON",
        "Have it written as JSON.",
    ),
}


def read(source: str) -> ProjectFile:
    """Read a file, or standard input for "-"."""
    return parse(list_file.name_of(source), list_file.read_bytes(source))


def parse(name: str, data: bytes) -> ProjectFile:
    file = _parse(name, list_file.decode(name, data))
    return replace(file, dependencies=tuple(dict.fromkeys(file.dependencies)))


def _parse(name: str, text: str) -> ProjectFile:
    if root := _XML_ROOT.match(text):
        if root[1].rpartition(":")[2] != "project":
            raise _unknown_kind(name, text, f"XML with the root <{root[1][:50]}>")
        return ProjectFile(name, Kind.POM)
    if _JSON.match(text):
        if sbom := read_sbom(name, text):
            return sbom
        raise _unknown_kind(name, "", "JSON, but neither CycloneDX nor SPDX")
    if gradle.is_catalog(text):
        return gradle.read_catalog(name, text)
    if gradle.is_lockfile(text):
        return gradle.read_lockfile(name, text)
    if is_maven_output(text):
        return read_maven_output(name, text)
    lines = tuple(list_file.entries(name, text))
    # A list with a few bad lines is still a list, and its reader names those lines.
    odd = sum(1 for _, entry in lines if _NOT_AN_ENTRY.search(entry))
    if odd > 1 and odd * 2 > len(lines):
        raise _unknown_kind(name, text, "text that is not a list of names")
    return ProjectFile(name, Kind.LIST, lines=lines)


def _unknown_kind(name: str, text: str, what: str) -> BadInput:
    *others, last = (kind.value for kind in Kind)
    advice = f"It can read {', '.join(others)}, and {last}."
    for sign, recognised in _ADVICE.items():
        if re.search(sign, text, re.M):
            what, advice = recognised
            break
    return BadInput(f"{name} is a kind of file that mavenscan does not know: {what}. {advice}")
