"""Visits the components that a selection names, where the catalog lacks what it asks for."""

from collections.abc import AsyncIterator

from mavenscan.crawl.run import POLL
from mavenscan.fetch.faults import NoListings, PageFailed
from mavenscan.fetch.fetcher import Fetcher
from mavenscan.items import Binary
from mavenscan.maven.coordinates import Coordinates
from mavenscan.maven.pattern import Pattern
from mavenscan.maven.target import Target
from mavenscan.store.catalog import named, visits
from mavenscan.store.catalog.plans import Budget
from mavenscan.store.catalog.visits import Rules
from mavenscan.store.queries.unknown import unknown
from mavenscan.store.queue import claims, frontier
from mavenscan.visiting.visit import Visit


class Lookup:
    def __init__(self, fetcher: Fetcher) -> None:
        run = fetcher.run
        self._run, self._fetcher = run, fetcher
        config = run.config
        budget = Budget(config.policy, config.checks_per_year, run.limits)
        self._rules = Rules(budget, config.cadences, config.retry_seconds)

    async def failures(self, patterns: tuple[Pattern, ...]) -> AsyncIterator[Binary]:
        """Look up what is named but unknown, and yield an item for whatever stays so."""
        run = self._run
        for component, exact in _names(patterns).items():
            target = Target.parse(str(component), run.repository)
            if not target.path.startswith(run.scope.path):
                continue
            where, cause = (run.scope.repository_id, target.path), None
            await run.sleep(0)
            present = await run.read(named.present_versions, *where)
            if run.arguments.force or not present or exact - present:
                cause = await self._visit(target)
                present = await run.read(named.present_versions, *where)
            name = (run.repository.url, component.group_id, component.artifact_id)
            if not present:
                cause = cause or "it is no component, or has no versions"
                near = (await run.read(unknown, component, None)).suggestions
                if near and str(component) not in near:
                    cause += f". Did you mean {' or '.join(near)}?"
                yield Binary(*name, cause=cause)
                continue
            for version in sorted(exact - present):
                yield Binary(*name, version, cause=cause or "the repository shows no such version")

    async def _visit(self, target: Target) -> str | None:
        """Returns why the visit failed, if it did."""
        run = self._run
        wanted = (run.scope.repository_id, target, run.worker.id)
        while not (claim := await run.write(named.claim, *wanted)):
            await run.sleep(POLL)
        visit = Visit(self._fetcher, claim)
        try:
            await visit.read(always_list=False)
        except NoListings as closed:
            await run.write(claims.release, claim.worker_id, claim.id)
            return str(PageFailed(closed.ending.message))
        if visit.not_found:
            await run.write(frontier.forget, claim.id)
            return f"the repository has no such component ({visit.not_found})"
        await run.write(visits.commit, claim, visit.findings, self._rules)
        return visit.findings.failure.cause if visit.findings.failure else None


def _names(patterns: tuple[Pattern, ...]) -> dict[Coordinates, set[str]]:
    """The components that are named without a wildcard, each with the versions that are."""
    names: dict[Coordinates, set[str]] = {}
    for pattern in patterns:
        if pattern.named:
            exact = names.setdefault(pattern.named, set())
            if "*" not in pattern.version:
                exact.add(pattern.version)
    return names
