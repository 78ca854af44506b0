"""Merges a POM with its ancestors. Nothing is interpolated yet, since a child's values decide."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from mavenscan.maven.pom.dependency_list import DependencyList
from mavenscan.maven.pom.model import Declarations, Pom

_NOT_INHERITED = (
    "modelVersion",
    "artifactId",
    "packaging",
    "name",
    "parent.",
    "prerequisites.",
    "distributionManagement.relocation.",
)
# A child that has one of these elements inherits no part of its parent's.
_INHERITED_WHOLE = (
    ("organization.name", "organization.url"),
    ("issueManagement.system", "issueManagement.url"),
    ("ciManagement.system", "ciManagement.url"),
)
# The URLs to which a child adds its own name, and the fields that can turn that off.
_EXTENDED_URLS = {
    "url": "childProjectUrlInheritAppendPath",
    "scm.url": "scm.childScmUrlInheritAppendPath",
    "scm.connection": "",
    "scm.developerConnection": "",
}


@dataclass(frozen=True)
class Lineage:
    """A POM, with its active profiles and all that it inherits."""

    fields: Mapping[str, str]
    properties: Mapping[str, str]
    dependencies: DependencyList
    managed: DependencyList
    licenses: tuple[str, ...] = ()
    modules: tuple[str, ...] = ()
    # The POMs that are merged here, nearest first.
    poms: tuple[Pom, ...] = ()

    @property
    def size(self) -> int:
        merged = 50 * len(self.properties) + 300 * len(self.managed.entries)
        return merged + sum(pom.size for pom in self.poms)

    @cached_property
    def heritable_fields(self) -> dict[str, str]:
        return {
            name: value
            for name, value in self.fields.items()
            if not name.startswith(_NOT_INHERITED)
        }

    def inherited_by(self, pom: Pom, own: Declarations) -> "Lineage":
        """The lineage of a child, whose declarations after profiles are `own`."""
        properties = {**self.properties, **own.properties}
        if "project.directory" not in own.properties:
            properties.pop("project.directory", None)
        return Lineage(
            fields=self._fields_of(pom, properties.get("project.directory")),
            properties=properties,
            dependencies=self.dependencies.inherited_by(own.dependencies),
            managed=self.managed.inherited_by(own.managed),
            licenses=pom.licenses or self.licenses,
            modules=own.modules,
            poms=(pom, *self.poms),
        )

    def _fields_of(self, pom: Pom, directory: str | None) -> dict[str, str]:
        fields = dict(self.heritable_fields)
        for names in _INHERITED_WHOLE:
            if not pom.fields.keys().isdisjoint(names):
                for name in names:
                    fields.pop(name, None)
        path = self._path_of(directory or pom.fields.get("artifactId", ""))
        for name, switch in _EXTENDED_URLS.items():
            if (url := fields.get(name)) and fields.get(switch, "true").lower() == "true":
                fields[name] = f"{url}{path}/" if url.endswith("/") else f"{url}/{path}"
        fields.update(pom.fields)
        return fields

    def _path_of(self, child: str) -> str:
        """Where a child lies below this POM: "libs/core" if that is one of its modules."""
        return self._module_paths.get(child, child)

    @cached_property
    def _module_paths(self) -> dict[str, str]:
        paths = {}
        for module in reversed(self.modules):
            path = module.replace("\\", "/")
            path = path.rpartition("/")[0] if path.lower().endswith(".xml") else path.rstrip("/")
            if "/" in path:
                paths[path.rpartition("/")[2]] = path
        return paths


# What every POM inherits from Maven itself, as far as a dependency could refer to it.
SUPER_POM = Lineage(
    fields={
        "build.directory": "${project.basedir}/target",
        "build.outputDirectory": "${project.build.directory}/classes",
        "build.testOutputDirectory": "${project.build.directory}/test-classes",
        "build.sourceDirectory": "${project.basedir}/src/main/java",
        "build.finalName": "${project.artifactId}-${project.version}",
    },
    properties={},
    dependencies=DependencyList(()),
    managed=DependencyList(()),
)
