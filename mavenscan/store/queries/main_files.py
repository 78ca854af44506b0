"""Says which file is a version's main one, so that `pairs` names what `binaries` delivers."""

from collections import defaultdict

from sqlalchemy import bindparam, select

from mavenscan.maven.coordinates import name
from mavenscan.maven.files import Kind, file_name, main_extension, main_extensions
from mavenscan.store.database import Transaction
from mavenscan.store.queries.selected import SelectedComponent
from mavenscan.store.schema.base import repositories
from mavenscan.store.schema.catalog import files, versions
from mavenscan.store.schema.downloads import downloads

_d, _f = downloads.c, files.c
_ASKED_FOR = (
    select(_d.directory, _d.extension, _d.name, _d.sha1.is_not(None))
    .join_from(downloads, repositories)
    .where(_d.directory > bindparam("low"), _d.directory < bindparam("high"))
    .where(repositories.c.url == bindparam("url"), _d.classifier == "", _d.extension != "pom")
)
# A jar is the guess anyway, unless the packaging says otherwise.
_IN_CATALOG = (
    select(versions.c.version, _f.extension)
    .join_from(versions, files)
    .where(versions.c.component_id == bindparam("id"), versions.c.packaging != "jar")
    .where(_f.classifier == "")
)


def main_files(tx: Transaction, component: SelectedComponent) -> dict[str, str]:
    """The path of each selected version's main file. A version that has none is left out.

    A download settles the matter. Before one, the published index or the packaging is the guide.
    """
    path, stem = component.path, name(component.path)
    known: dict[str, dict[str, str]] = defaultdict(dict)
    for version, extension in tx.execute(_IN_CATALOG, {"id": component.id}):
        known[f"{path}{version}/"][extension] = file_name(stem, version, Kind(extension))
    absent = set()
    # "0" is the character after "/", so this range is the component's subtree.
    subtree = {"low": path, "high": f"{path[:-1]}0", "url": component.repository}
    for directory, extension, file, is_published in tx.execute(_ASKED_FOR, subtree):
        if is_published:
            known[directory][extension] = file
        else:
            absent.add(directory)

    found = {}
    for each in component.versions:
        directory = f"{path}{each.version}/"
        seen = filter(None, map(known[directory].get, main_extensions(each.packaging)))
        if file := next(seen, None):
            found[each.version] = directory + file
        elif directory not in absent and (guess := main_extension(each.packaging)):
            found[each.version] = directory + file_name(stem, each.version, Kind(guess))
    return found
