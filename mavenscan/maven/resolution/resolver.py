"""The resolver's entry points."""

from collections.abc import Callable, Sequence
from pathlib import PurePath

from mavenscan.maven.pom.environment import Environment
from mavenscan.maven.pom.source import Gav, Source
from mavenscan.maven.resolution.results import EffectiveModel, Tree

# Gives a file's bytes, or None if the path is not a file.
ReadFile = Callable[[PurePath], bytes | None]


class Resolver:
    def __init__(self, source: Source, environment: Environment = Environment()) -> None:
        self._source = source

    def tree(self, root: Gav, type: str = "jar", classifier: str = "") -> Tree:
        raise NotImplementedError

    def model(self, gav: Gav) -> EffectiveModel:
        raise NotImplementedError

    def project_trees(
        self, file: PurePath, read: ReadFile, upgrades: Sequence[Gav] = ()
    ) -> list[Tree]:
        raise NotImplementedError

    def project_models(self, file: PurePath, read: ReadFile) -> list[EffectiveModel]:
        raise NotImplementedError
