"""Software bills of materials in JSON: CycloneDX, and SPDX 2 and 3."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from mavenscan.errors import BadInput
from mavenscan.maven.purl import Purl
from mavenscan.project_files.contents import Dependency, Kind, ProjectFile
from mavenscan.text import counted

Object = dict[str, Any]


def read_sbom(name: str, text: str) -> ProjectFile | None:
    """Returns None for JSON that is no SBOM."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{name} is not valid JSON: {error}") from None
    match document:
        # GitHub's API and in-toto attestations wrap the document.
        case {"sbom": dict(inner)} | {"predicate": dict(inner)}:
            document = inner
    match document:
        case {"bomFormat": "CycloneDX"}:
            kind, packages = Kind.CYCLONEDX, [*_cyclonedx(document)]
        case {"spdxVersion": _}:
            kind, packages = Kind.SPDX, [*_spdx_2(document)]
        case {"@graph": _, "@context": context} if "spdx" in str(context):
            kind, packages = Kind.SPDX, [*_spdx_3(document)]
        case _:
            return None
    others = packages.count(None)
    note = f"Left out {counted(others, 'package')} without Maven coordinates." if others else None
    return ProjectFile(name, kind, tuple(filter(None, packages)), left_out=note)


def _cyclonedx(document: Object) -> Iterator[Dependency | None]:
    # The project itself is under "metadata", which is not read.
    waiting = _objects(document, "components")[::-1]
    while waiting:
        component = waiting.pop()
        waiting += _objects(component, "components")[::-1]
        match component:
            # Gradle's plugin marks the project's own modules so.
            case {"purl": str(purl)} if "project_path=" in purl:
                continue
            case {"purl": str(purl)} if purl:
                yield _from_purls([purl], component.get("version"))
            case {"group": str(group_id), "name": str(artifact_id)} if group_id[:1].isalnum():
                yield _from_names(group_id, artifact_id, component.get("version"))
            case _:
                yield None


def _spdx_2(document: Object) -> Iterator[Dependency | None]:
    described = [*_list(document, "documentDescribes")]
    for relationship in _objects(document, "relationships"):
        match relationship:
            case {"relationshipType": "DESCRIBES", "relatedSpdxElement": element}:
                described.append(element)
            case {"relationshipType": "DESCRIBED_BY", "spdxElementId": element}:
                described.append(element)
    for package in _without_project(_objects(document, "packages"), "SPDXID", described):
        locators = (each.get("referenceLocator") for each in _objects(package, "externalRefs"))
        yield _from_purls(locators, package.get("versionInfo"))


def _spdx_3(document: Object) -> Iterator[Dependency | None]:
    graph = _objects(document, "@graph")
    roots = [root for each in graph for root in _list(each, "rootElement")]
    packages = [each for each in graph if each.get("type") == "software_Package"]
    for package in _without_project(packages, "spdxId", roots):
        others = (each.get("identifier") for each in _objects(package, "externalIdentifier"))
        purls = package.get("software_packageUrl"), *others
        yield _from_purls(purls, package.get("software_packageVersion"))


def _without_project(packages: list[Object], key: str, described: list[object]) -> list[Object]:
    """What a document describes is the project itself, unless it describes every package."""
    ids = set(map(str, described))
    return [each for each in packages if str(each.get(key)) not in ids] or packages


def _from_purls(candidates: Iterable[object], version: object) -> Dependency | None:
    # A purl's repository_url is ignored: only repositories that the user names are contacted.
    for text in candidates:
        with suppress(BadInput):
            purl = Purl.parse(str(text))
            return _from_names(purl.group_id, purl.artifact_id, purl.version or version)
    return None


def _from_names(group_id: str, artifact_id: str, version: object) -> Dependency | None:
    known = version if isinstance(version, str) and version != "NOASSERTION" else None
    try:
        return Dependency.of(group_id, artifact_id, known)
    except BadInput:
        return None


def _list(parent: Object, key: str) -> list[object]:
    return value if isinstance(value := parent.get(key), list) else []


def _objects(parent: Object, key: str) -> list[Object]:
    return [each for each in _list(parent, key) if isinstance(each, dict)]
