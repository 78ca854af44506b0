"""Writes a component's maven-metadata.xml, by which Maven resolves a version range."""

from lxml import etree
from lxml.builder import E

from mavenscan.maven.coordinates import Coordinates
from mavenscan.maven.pom.source import VersionList


def write_version_list(component: Coordinates, listed: VersionList) -> bytes:
    """The file has no date, so the same list always gives the same bytes."""
    markers = (("latest", listed.latest), ("release", listed.release))
    root = E.metadata(
        E.groupId(component.group_id),
        E.artifactId(component.artifact_id),
        E.versioning(
            *(E(tag, version) for tag, version in markers if version),
            E.versions(*map(E.version, listed.versions)),
        ),
    )
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True)
