"""What resolution keeps of a version's effective model, after following its relocations."""

from collections.abc import Sequence
from typing import NamedTuple

from mavenscan.maven.pom.builder import ModelBuilder
from mavenscan.maven.pom.cache import Cache
from mavenscan.maven.pom.effective import Model
from mavenscan.maven.pom.model import Dependency
from mavenscan.maven.pom.source import Gav
from mavenscan.maven.pom.trace import Trace
from mavenscan.maven.resolution.artifact import Request
from mavenscan.maven.resolution.results import Problem

MAX_RELOCATIONS = 32


class Descriptor(NamedTuple):
    # The coordinates after any relocations, and those that were left behind.
    gav: Gav
    relocations: tuple[Gav, ...]
    # The version of `gav`, with RELEASE or LATEST replaced.
    resolved_version: str
    # Only the dependencies that are passed on to a consumer.
    requests: tuple[Request, ...] = ()
    problem: Problem | None = None

    @classmethod
    def of(cls, gav: Gav, dependencies: Sequence[Dependency]) -> "Descriptor":
        return cls(gav, (), gav.version, _transitive(dependencies))


class Descriptors:
    def __init__(self, builder: ModelBuilder) -> None:
        self.builder = builder
        self._cache: Cache[Descriptor] = Cache(megabytes=50)

    def forget_unfetched(self) -> None:
        self.builder.forget_unfetched()
        self._cache.forget_unfetched()

    def get(self, gav: Gav) -> tuple[Descriptor, Trace]:
        if found := self._cache.get(gav):
            return found
        descriptor, trace, _ = self.read(gav)
        return descriptor, trace

    def read(self, gav: Gav) -> tuple[Descriptor, Trace, list[Model]]:
        """Also gives the models that were built: this version's, then each relocation's."""
        trace, models = Trace(), []
        relocations: list[Gav] = []
        at, model = gav, None
        while pinned := self.builder.repository.pinned(at, trace):
            model = None
            if pinned in relocations:
                trace.invalid("its relocations form a cycle")
            elif len(relocations) > MAX_RELOCATIONS:
                trace.fail(gav, f"{gav} is relocated over {MAX_RELOCATIONS} times.")
            elif model := self.builder.build(pinned, trace):
                models.append(model)
            if model is None or model.draft.relocation is None:
                break
            relocations.append(pinned)
            at = Gav(*(new or old for new, old in zip(model.draft.relocation, pinned, strict=True)))
        else:
            model = None
        descriptor = Descriptor(
            gav=at,
            relocations=tuple(relocations),
            resolved_version=(pinned or at).version,
            requests=_transitive(model.dependencies) if model else (),
            problem=None if model else problem_of(pinned or at, trace),
        )
        self._cache.put(gav, descriptor, trace, 600 * len(descriptor.requests))
        return descriptor, trace, models


def problem_of(gav: Gav, trace: Trace) -> Problem | None:
    """Why a POM gave no model. That cannot be known while a file is still wanted."""
    if trace.wanted:
        return None
    if trace.failure:
        return Problem("fatal", *trace.failure)
    if trace.error:
        return Problem("invalid", str(gav), f"The POM of {gav} is invalid: {trace.error}.")
    return Problem("missing", str(gav), f"The POM of {gav} is not in the repository.")


def _transitive(dependencies: Sequence[Dependency]) -> tuple[Request, ...]:
    candidates = [Request.of(d) for d in dependencies if d.scope != "test"]
    return tuple([request for request in candidates if request.is_transitive])
