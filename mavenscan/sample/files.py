"""The files that Maven would have deployed, rendered when they are asked for."""

import hashlib
import io
import time
import zipfile
from collections.abc import Iterable
from dataclasses import replace
from xml.sax.saxutils import escape

from mavenscan.sample.model import METADATA, Component, Dependency, File, Release

EXTENSIONS = {"bundle": "jar", "maven-plugin": "jar"}


def component_files(component: Component) -> dict[str, File]:
    if not component.has_metadata:
        return {}
    return _with_checksums({METADATA: component_metadata(component)}, component.updated_at)


def version_files(component: Component, release: Release) -> dict[str, File]:
    is_snapshot = release.version.endswith("-SNAPSHOT")
    version = release.version
    if is_snapshot:
        version = f"{version.removesuffix('SNAPSHOT')}{_timestamp(release)}-{release.build}"
    stem = f"{component.artifact}-{version}"
    bodies = {release.pom_name or f"{stem}.pom": _pom(component, release)}
    kinds = [("", "pom")]
    if release.packaging != "pom":
        extension = EXTENSIONS.get(release.packaging, release.packaging)
        bodies[f"{stem}.{extension}"] = release.jar or _jar(f"{component.group}:{stem}")
        bodies[f"{stem}-sources.jar"] = _jar(f"{component.group}:{stem}-sources")
        kinds += [("", extension), ("sources", "jar")]
    if is_snapshot:
        bodies[METADATA] = _snapshot_metadata(component, release, version, kinds)
    return _with_checksums(bodies, release.at)


def component_metadata(component: Component) -> bytes:
    versions = [each.version for each in component.releases.values() if each.in_metadata]
    released = [version for version in versions if not version.endswith("-SNAPSHOT")]
    group, artifact = component.declares or (component.group, component.artifact)
    versioning = _element(
        "versioning",
        # Both name the last one deployed, which need not be the highest.
        *(_fields(latest=version) for version in versions[-1:]),
        *(_fields(release=version) for version in released[-1:]),
        _element("versions", *(_fields(version=version) for version in versions)),
        _fields(lastUpdated=_compact(component.updated_at)),
    )
    parts = [_fields(groupId=group, artifactId=artifact), versioning]
    if component.plugins:
        parts.append(_plugins(component.plugins))
    return _document(_element("metadata", *parts))


def plugin_metadata(artifacts: Iterable[str]) -> bytes:
    return _document(_element("metadata", _plugins(artifacts)))


def _plugins(artifacts: Iterable[str]) -> str:
    rows = (_fields(name=name, prefix=name.split("-")[0], artifactId=name) for name in artifacts)
    return _element("plugins", *(_element("plugin", row) for row in rows))


def _snapshot_metadata(
    component: Component, release: Release, value: str, kinds: list[tuple[str, str]]
) -> bytes:
    updated = _compact(release.at)
    files = (
        _fields(classifier=classifier, extension=extension, value=value, updated=updated)
        for classifier, extension in kinds
    )
    versioning = _element(
        "versioning",
        _element("snapshot", _fields(timestamp=_timestamp(release), buildNumber=release.build)),
        _fields(lastUpdated=updated),
        _element("snapshotVersions", *(_element("snapshotVersion", file) for file in files)),
    )
    return _document(_element("metadata", _coordinates(component, release), versioning))


def _pom(component: Component, release: Release) -> bytes:
    if release.pom is not None:
        return release.pom
    boms = [replace(Dependency.parse(bom), type="pom", scope="import") for bom in release.boms]
    parts = [
        _fields(modelVersion="4.0.0"),
        _optional("parent", _named(release.parent)),
        _coordinates(component, release),
        _fields(packaging=release.packaging, name=release.name, description=release.description),
        _optional("licenses", *(_element("license", _fields(name=n)) for n in release.licenses)),
        _optional("scm", _fields(url=release.scm)),
        _optional("properties", _fields(**release.properties)),
        _optional("dependencyManagement", _dependencies([*release.managed, *boms])),
        _dependencies(release.dependencies),
        _optional("distributionManagement", _optional("relocation", _named(release.relocation))),
    ]
    return _document(_optional("project", *parts))


def _dependencies(dependencies: Iterable[Dependency | str]) -> str:
    parsed = (Dependency.parse(each) if isinstance(each, str) else each for each in dependencies)
    return _optional("dependencies", *map(_dependency, parsed))


def _dependency(each: Dependency) -> str:
    return _optional(
        "dependency",
        _fields(groupId=each.group, artifactId=each.artifact, version=each.version),
        _fields(type=each.type, classifier=each.classifier, scope=each.scope),
        _fields(optional="true" if each.optional else ""),
        _optional("exclusions", *(_element("exclusion", _named(name)) for name in each.exclusions)),
    )


def _named(name: str | None) -> str:
    tags = ("groupId", "artifactId", "version")
    return _fields(**dict(zip(tags, (name or "").split(":"), strict=False)))


def _jar(title: str) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as jar:
        # A ZipInfo has a fixed date, so the bytes are the same every time.
        jar.writestr(zipfile.ZipInfo("META-INF/MANIFEST.MF"), "Manifest-Version: 1.0\r\n\r\n")
        jar.writestr(zipfile.ZipInfo("sample.txt"), title)
    return buffer.getvalue()


def _with_checksums(bodies: dict[str, bytes], at: int) -> dict[str, File]:
    files = {}
    for name, body in bodies.items():
        files[name] = File(body, at)
        for algorithm in ("md5", "sha1"):
            digest = hashlib.new(algorithm, body, usedforsecurity=False).hexdigest()
            files[f"{name}.{algorithm}"] = File(digest.encode(), at)
    return files


def _coordinates(component: Component, release: Release) -> str:
    return _fields(groupId=component.group, artifactId=component.artifact, version=release.version)


def _fields(**values: str | int) -> str:
    return "\n".join(f"<{tag}>{escape(str(text))}</{tag}>" for tag, text in values.items() if text)


def _element(tag: str, *children: str) -> str:
    return "\n".join((f"<{tag}>", *children)).replace("\n", "\n  ") + f"\n</{tag}>"


def _optional(tag: str, *children: str) -> str:
    """An element without its empty children, or nothing if all are empty."""
    return _element(tag, *filter(None, children)) if any(children) else ""


def _document(root: str) -> bytes:
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{root}\n'.encode()


def _compact(at: int) -> str:
    return time.strftime("%Y%m%d%H%M%S", time.gmtime(at))


def _timestamp(release: Release) -> str:
    return time.strftime("%Y%m%d.%H%M%S", time.gmtime(release.at))
