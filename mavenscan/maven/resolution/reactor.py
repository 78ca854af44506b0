"""Builds the models of a project on disk: a pom.xml, the parents beside it, and its modules."""

import os.path
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from mavenscan.errors import BadInput
from mavenscan.maven.pom.builder import MAX_IMPORT_DEPTH, MAX_PARENTS, ModelBuilder
from mavenscan.maven.pom.constraint import Constraint, is_range
from mavenscan.maven.pom.dependency_list import DependencyList
from mavenscan.maven.pom.effective import Draft, Model, complete, interpolate
from mavenscan.maven.pom.faults import InvalidPom, PastLimit
from mavenscan.maven.pom.inheritance import Lineage
from mavenscan.maven.pom.management import Management
from mavenscan.maven.pom.model import Dependency, Pom
from mavenscan.maven.pom.profiles import ActivationContext, with_profiles
from mavenscan.maven.pom.reader import read_pom
from mavenscan.maven.pom.source import Gav
from mavenscan.maven.pom.trace import Trace
from mavenscan.maven.resolution.upgrades import Upgrades

MAX_MODULES = 5000

# Gives a file's bytes, or None if the path is not a file.
ReadFile = Callable[[PurePath], bytes | None]
# Tells whether a file or a directory is there.
PathExists = Callable[[PurePath], bool]


@dataclass(eq=False)
class Module:
    """One pom.xml of the project. Without a model, its trace says what is in the way."""

    file: PurePath
    gav: Gav
    packaging: str
    trace: Trace = field(default_factory=Trace)
    draft: Draft | None = None
    model: Model | None = None
    # The management entries and imports that are written on disk, as opposed to in a repository.
    managed_on_disk: tuple[Dependency, ...] = ()


class Reactor:
    """A fault in the user's own files raises BadInput, as it would stop Maven."""

    def __init__(
        self, builder: ModelBuilder, read: ReadFile, exists: PathExists, upgrades: Upgrades
    ) -> None:
        self._builder = builder
        self._read = read
        self._exists = exists
        self._upgrades = upgrades
        self._poms: dict[PurePath, Pom | None] = {}
        self._modules: dict[PurePath, Module] = {}
        self._by_gav: dict[Gav, Module] = {}
        self._completed: set[Module] = set()

    def load(self, file: PurePath) -> list[Module]:
        """The project and then its modules, depth first."""
        pending = [(file, f"There is no POM at {file}")]
        while pending:
            path, absent = pending.pop()
            if (found := self._pom_at(path)) is None:
                raise BadInput(absent)
            module = self._add(*found)
            for name in reversed(module.draft.modules if module.draft else ()):
                absent = f"{module.file} names the module {name!r:.200}, which has no POM"
                pending.append((_beside(module.file, name), absent))
        for module in self._modules.values():
            self._complete(module, ())
        return [*self._modules.values()]

    def _pom_at(self, path: PurePath) -> tuple[PurePath, Pom] | None:
        """The POM that a path means, which may be a file or a directory."""
        for file in (path, path / "pom.xml"):
            if file not in self._poms:
                body = self._read(file)
                try:
                    self._poms[file] = (
                        None if body is None else self._upgrades.of_pom(read_pom(body))
                    )
                except (InvalidPom, PastLimit) as error:
                    raise _unusable(file, error) from None
            if pom := self._poms[file]:
                return file, pom
        return None

    def _add(self, file: PurePath, pom: Pom) -> Module:
        if file in self._modules:
            raise BadInput(f"{file} is a module of the project twice, or of itself")
        if len(self._modules) >= MAX_MODULES:
            raise BadInput(f"The project has over {MAX_MODULES:,} modules")
        module = self._modules[file] = Module(file, pom.gav, pom.packaging)
        try:
            self._interpolate(module, pom)
        except PastLimit as error:
            raise _unusable(file, error) from None
        if (twin := self._by_gav.setdefault(module.gav, module)) is not module:
            raise BadInput(f"{twin.file} and {file} are both {module.gav}")
        return module

    def _interpolate(self, module: Module, pom: Pom) -> None:
        poms, trace = self._lineage_on_disk(module.file, pom), module.trace
        if (lineage := self._builder.ancestors(poms[-1], pom.packaging, trace)) is None:
            return
        basedir = str(module.file.parent)
        context = ActivationContext(
            {**self._builder.system, "packaging": pom.packaging},
            basedir,
            lambda path: self._exists_for(module.file, path),
        )
        on_disk: list[Dependency] = []
        for ancestor in reversed(poms):
            own = with_profiles(ancestor, context, trace)
            lineage = lineage.inherited_by(ancestor, own)
            on_disk[:0] = own.managed
        draft = interpolate(pom, lineage, self._builder.system, trace, basedir)
        module.draft = self._upgrades.of_draft(draft)
        module.gav = draft.gav
        written = replace(lineage, managed=DependencyList(tuple(on_disk)))
        module.managed_on_disk = self._managed(pom, written, basedir)

    def _managed(self, pom: Pom, lineage: Lineage, basedir: str) -> tuple[Dependency, ...]:
        draft = interpolate(pom, lineage, self._builder.system, Trace(), basedir)
        return tuple(draft.managed.first_by_key.values())

    def _exists_for(self, file: PurePath, path: str) -> bool:
        """A profile may ask about the project's files, but not about the rest of this machine."""
        own = not PurePath(path).is_absolute() or PurePath(path).is_relative_to(file.parent)
        return own and self._exists(_beside(file, path))

    def _lineage_on_disk(self, file: PurePath, pom: Pom) -> list[Pom]:
        """A POM and those of its ancestors that are on disk, nearest first."""
        lineage = {file: pom}
        while found := self._parent_on_disk(file, pom):
            if found[0] in lineage:
                raise _unusable(file, "its parents form a cycle")
            if found[1].packaging != "pom":
                raise _unusable(file, f"the packaging of its parent, {found[0]}, is not pom")
            if len(lineage) > MAX_PARENTS:
                raise PastLimit(f"it has over {MAX_PARENTS} parents")
            file, pom = found
            lineage[file] = pom
        return [*lineage.values()]

    def _parent_on_disk(self, file: PurePath, child: Pom) -> tuple[PurePath, Pom] | None:
        if child.parent is None:
            return None
        path = child.fields.get("parent.relativePath", "../pom.xml")
        found = self._pom_at(_beside(file, path)) if path else None
        if found and _is_meant(child.parent, found[1].gav):
            return found
        module = self._by_gav.get(child.parent)
        return module and self._pom_at(module.file)

    def _complete(self, module: Module, importers: tuple[Module, ...]) -> None:
        if module in self._completed:
            return
        if module in importers or len(importers) > MAX_IMPORT_DEPTH:
            raise _unusable(module.file, "its imports form a cycle, or are nested too deep")
        trace = module.trace
        if module.draft:
            try:
                boms = self._boms(module, module.draft, (*importers, module))
            except PastLimit as error:
                raise _unusable(module.file, error) from None
            model = complete(module.draft, boms, self._builder.windows, trace)
            module.model = model if trace.clean else None
        if trace.error and not (trace.wanted or trace.failure):
            raise _unusable(module.file, trace.error)
        self._completed.add(module)

    def _boms(
        self, module: Module, draft: Draft, importers: tuple[Module, ...]
    ) -> list[Management]:
        def bom(entry: Dependency) -> Management | None:
            other = self._by_gav.get(Gav(entry.group_id, entry.artifact_id, entry.version or ""))
            if other is None:
                return self._builder.bom(entry, module.packaging, module.trace)
            self._complete(other, importers)
            module.trace.include(other.trace)
            return other.model.management if other.model else None

        boms = [bom(entry) for entry in draft.managed.imports]
        boms[:0] = map(bom, self._upgrades.of_nested_boms(module.trace.used))
        return [management for management in boms if management is not None]


def _beside(file: PurePath, path: str) -> PurePath:
    return PurePath(os.path.normpath(file.parent / path.replace("\\", "/").replace("\0", "")))


def _is_meant(parent: Gav, candidate: Gav) -> bool:
    if parent[:2] != candidate[:2] or not is_range(parent.version):
        return parent == candidate
    try:
        return Constraint.parse(parent.version).admits(candidate.version)
    except ValueError:
        return False


def _unusable(file: PurePath, reason: object) -> BadInput:
    return BadInput(f"{file} cannot be used: {reason}")
