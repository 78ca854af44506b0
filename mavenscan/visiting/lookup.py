"""Looks up a component by name, out of turn, when the catalog lacks what a command needs."""

from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass, replace

from mavenscan.crawl.run import POLL
from mavenscan.fetch.faults import NoListings, PageFailed
from mavenscan.fetch.fetcher import Fetcher
from mavenscan.maven.coordinates import Coordinates
from mavenscan.maven.pattern import Pattern
from mavenscan.maven.target import Target
from mavenscan.store.catalog import named, visits
from mavenscan.store.catalog.lookups import KnownVersions, known_versions
from mavenscan.store.catalog.plans import Budget
from mavenscan.store.catalog.visits import Rules
from mavenscan.store.queries import unknown
from mavenscan.store.queue import claims, frontier
from mavenscan.visiting.visit import Visit


@dataclass(frozen=True, slots=True)
class Unknown:
    """A component, or one version of it, that a lookup did not find."""

    component: Coordinates
    version: str | None
    cause: str


class Lookup:
    def __init__(self, fetcher: Fetcher) -> None:
        run = fetcher.run
        self._run, self._fetcher = run, fetcher
        config = run.config
        budget = Budget(config.policy, config.checks_per_year, run.limits)
        self._rules = Rules(budget, config.cadences, config.retry_seconds)

    async def component(
        self,
        component: Coordinates,
        *,
        wanted: Collection[str] = (),
        force: bool = False,
        max_age: float | None = None,
        metadata_only: bool = False,
    ) -> KnownVersions:
        run = self._run
        target = Target.parse(str(component), run.repository)
        where = (run.scope.repository_id, target.path)
        known = await run.read(known_versions, *where)
        is_old = max_age is not None and run.database.now() - (known.visited_at or 0) > max_age
        if not (force or is_old or not known.versions or set(wanted) - set(known.versions)):
            return known
        while not (claim := await run.write(named.claim, where[0], target, run.worker.id)):
            await run.sleep(POLL)
        visit = Visit(self._fetcher, claim)
        try:
            await (visit._read_metadata() if metadata_only else visit.read(always_list=False))
        except NoListings as closed:
            await run.write(claims.release, claim.worker_id, claim.id)
            return replace(known, cause=str(PageFailed(closed.ending.message)))
        if missing := visit.not_found or (
            not claim.is_component and metadata_only and visit._no_metadata
        ):
            await run.write(frontier.forget, claim.id)
            cause = f"the repository has no such component ({missing})"
            return replace(known, cause=cause, is_absent=True)
        await run.write(visits.commit, claim, visit.findings, self._rules)
        failure = visit.findings.failure
        return replace(
            await run.read(known_versions, *where), cause=failure.cause if failure else None
        )

    async def unknown(self, patterns: tuple[Pattern, ...]) -> AsyncIterator[Unknown]:
        """Look up the components that the patterns name, and yield whatever stays unknown."""
        run = self._run
        for component, wanted in _named_in(patterns).items():
            if not component.path.startswith(run.scope.path):
                continue
            await run.sleep(0)
            known = await self.component(component, wanted=wanted, force=run.arguments.force)
            if not known.versions:
                cause = known.cause or "it is no component, or has no versions"
                near = (await run.read(unknown.unknown, component, None)).suggestions
                if near and str(component) not in near:
                    cause += f". Did you mean {' or '.join(near)}?"
                yield Unknown(component, None, cause)
                continue
            for version in sorted(wanted - set(known.versions)):
                cause = known.cause or "the repository shows no such version"
                yield Unknown(component, version, cause)


def _named_in(patterns: tuple[Pattern, ...]) -> dict[Coordinates, set[str]]:
    """The components that the patterns name without a wildcard, and likewise their versions."""
    names: dict[Coordinates, set[str]] = {}
    for pattern in patterns:
        if pattern.named:
            exact = names.setdefault(pattern.named, set())
            if "*" not in pattern.version:
                exact.add(pattern.version)
    return names
