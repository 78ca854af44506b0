"""Reads the files in which a project names its dependencies. See docs/project-files.md."""

from mavenscan.project_files.contents import Dependency, Kind, ProjectFile
from mavenscan.project_files.pom import declared_in
from mavenscan.project_files.reader import parse, read

__all__ = ["Dependency", "Kind", "ProjectFile", "declared_in", "parse", "read"]
