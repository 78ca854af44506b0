"""One version's files: which are wanted, where they are, and what they are remembered by."""

from dataclasses import dataclass

from mavenscan.downloads.options import Kind
from mavenscan.items import Binary
from mavenscan.maven.files import file_path, main_extension
from mavenscan.maven.metadata import Metadata
from mavenscan.maven.repository import Repository
from mavenscan.store.queries.selection import SelectedComponent, SelectedVersion

POM = Kind("pom")

# These describe code, so a version that is only a POM is not asked for them.
_OF_CODE = ("sources", "javadoc")


@dataclass(frozen=True, slots=True)
class Parcel:
    component: SelectedComponent
    version: SelectedVersion
    # A snapshot's own metadata, which names its latest build.
    builds: Metadata = Metadata()

    @property
    def is_snapshot(self) -> bool:
        return self.version.version.endswith("SNAPSHOT")

    def path(self, kind: Kind, build: str | None = None) -> str:
        """Without a build a snapshot has its plain name, by which Maven finds it in a folder."""
        version = self.version.version
        return file_path(self.component.path, version, kind.extension, kind.classifier, build)

    def url(self, kind: Kind) -> str:
        build = self.builds.snapshot_value(kind.classifier, kind.extension)
        return Repository(self.component.repository).url_of(self.path(kind, build))

    def key(self, kind: Kind) -> str:
        """A snapshot that is deployed again under the same name is a new file all the same."""
        url, updated = self.url(kind), self.builds.last_updated
        return f"{url}#{updated}" if updated and "SNAPSHOT" in url.rpartition("/")[2] else url

    def item(self, kind: Kind) -> Binary:
        named = self.component.coordinates
        return Binary(
            self.component.repository,
            named.group_id,
            named.artifact_id,
            self.version.version,
            kind.classifier,
            kind.extension,
            url=self.url(kind),
        )


def besides_pom(packaging: str | None, classifiers: tuple[Kind, ...]) -> list[Kind]:
    if extension := main_extension(packaging):
        return [Kind(extension), *classifiers]
    return [kind for kind in classifiers if kind.classifier not in _OF_CODE]
