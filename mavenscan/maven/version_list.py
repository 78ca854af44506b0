"""Writes a component's maven-metadata.xml, by which Maven resolves a version range."""

from lxml import etree

from mavenscan.maven.coordinates import Coordinates
from mavenscan.maven.pom.source import VersionList


def write_version_list(component: Coordinates, listed: VersionList) -> bytes:
    """The file has no date, so the same list always gives the same bytes."""
    root = etree.Element("metadata")
    etree.SubElement(root, "groupId").text = component.group_id
    etree.SubElement(root, "artifactId").text = component.artifact_id
    versioning = etree.SubElement(root, "versioning")
    for tag, marked in (("latest", listed.latest), ("release", listed.release)):
        if marked:
            etree.SubElement(versioning, tag).text = marked
    versions = etree.SubElement(versioning, "versions")
    for version in listed.versions:
        etree.SubElement(versions, "version").text = version
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True)
