"""The spider that visits due frontier rows. Its subclasses only choose which."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, ClassVar

from scrapy import signals
from twisted.python.failure import Failure as TwistedFailure

from mavenscan.crawl import endings
from mavenscan.crawl.endings import Stopped
from mavenscan.errors import BadInput
from mavenscan.fetch.faults import NoListings, PageFailed, Unserved
from mavenscan.items import Component
from mavenscan.maven.coordinates import Coordinates, depth
from mavenscan.maven.repository import inside
from mavenscan.planning.lanes import LANES, UNDER_ADDED, Lane, Order, Phase
from mavenscan.published_index.sync import index_witnesses
from mavenscan.spiders.base import MavenSpider
from mavenscan.store import repositories
from mavenscan.store.catalog import visits
from mavenscan.store.catalog.components import Recorded
from mavenscan.store.catalog.plans import Budget
from mavenscan.store.catalog.visits import Findings, Rules
from mavenscan.store.database import Transaction
from mavenscan.store.queue import claims, frontier, steering
from mavenscan.store.queue.claims import Claim
from mavenscan.text import printable
from mavenscan.visiting.claim_queue import ClaimQueue
from mavenscan.visiting.visit import Visit


class FrontierSpider(MavenSpider):
    phases: ClassVar[frozenset[Phase]]
    # A walk reads every listing that it passes, and ends where listings cannot be had.
    walks: ClassVar[bool] = True

    # The visits that have not been committed, by path.
    visits: dict[str, Visit]

    def prepare(self) -> None:
        config = self.run.config
        budget = Budget(config.policy, config.checks_per_year, self.run.limits)
        self.rules = Rules(budget, config.cadences, config.retry_seconds)
        self.visits = {}
        self._pipeline_errors: dict[int, BaseException] = {}
        self.crawler.signals.connect(self._note_pipeline_error, signals.item_error)
        with self.run.database.write() as tx:
            self.seed(tx)
            frontier.mend_due_times(tx, self.run.scope.repository_id, config.cadences.longest)
            if self.run.arguments.force:
                steering.force(tx, self.run.scope, self.phases)
                if self.jobdir:
                    self.jobdir.mark_forced(tx)

    def seed(self, tx: Transaction) -> None:
        """Make sure that the start is in the frontier, if it is this spider's to visit."""
        target = self.run.arguments.target
        phase = Phase.UPDATE if target.is_component else Phase.of_directory(depth(target.path))
        frontier.check_not_excluded(tx, self.run.scope)
        if phase in self.phases:
            steering.start_at(tx, self.run.scope.repository_id, target)
        elif target.path and frontier.is_empty(tx, self.run.scope):
            raise BadInput(
                f"Nothing is known under {printable(target.path)}, so {self.name} has nothing to "
                "visit. Check `path`, or scan it with deepscan first."
            )

    def report(self, tx: Transaction) -> list[str]:
        lines = super().report(tx)
        has_seen_all = self.run.ending == endings.FINISHED and self.phases == frozenset(Phase)
        if frontier.is_empty(tx, self.run.scope):
            lines.append("Nothing is known of this repository yet: run deepscan or index first.")
        elif has_seen_all and not repositories.get(tx, self.run.scope.repository_id).components:
            lines.append("No component was found. Is `repo` the base URL that Maven would use?")
        closed = self.fetcher.listings_closed
        if closed and closed != self.run.ending:
            lines.append(f"Listings were left out. {closed.message}")
        return lines

    def order(self) -> Order:
        return Order()

    async def lanes(self) -> tuple[Lane, ...]:
        """Whatever its phases, a crawl serves what was added."""
        lanes = (
            lane for lane in LANES if lane.phase in self.phases or lane.priority >= UNDER_ADDED
        )
        if self.fetcher.listings_closed and not self.walks:
            return tuple(lane for lane in lanes if lane.phase is Phase.UPDATE)
        return tuple(lanes)

    async def work(self) -> None:
        self.fetcher.other_witnesses += index_witnesses(self.run)
        queue = ClaimQueue(self.run, self.fetcher.gatekeeper, self.phases, self.lanes, self.order())
        names = ("CONCURRENT_REQUESTS", "CONCURRENT_REQUESTS_PER_DOMAIN")
        visitors = min(max(1, self.settings.getint(name)) for name in names)
        async with asyncio.TaskGroup() as group:
            for take in [queue.next] * visitors + [queue.next_added]:
                group.create_task(self._visit_all(take, queue))

    async def commit(self, visit: Visit, findings: Findings) -> Recorded | None:
        """End a visit. After any other exception than `Stopped` it is still open, and can fail."""
        try:
            if findings.layout.declared and (above := visit.above_the_root):
                await self._refuse_inner_directory(above)
            recorded = await self.run.write(visits.commit, visit.claim, findings, self.rules)
        except Stopped:
            del self.visits[visit.claim.path]
            raise
        del self.visits[visit.claim.path]
        if findings.failure:
            url = self.run.repository.url_of(visit.claim.path)
            self.logger.warning("%s failed, and will be retried: %s", url, findings.failure.cause)
        self.crawler.stats.inc_value(f"mavenscan/{'failures' if findings.failure else 'visits'}")
        return recorded

    async def start_not_found(self, claim: Claim, missing: Unserved) -> None:
        await self.run.write(frontier.forget, claim.id)
        url = self.run.repository.url_of(claim.path)
        if claim.path:
            message = f"{url} does not exist ({missing}). Check `path` and `repo`."
        else:
            message = (
                f"{url} is no repository with directory listings ({missing}). Check `repo`. "
                "Without listings, use `-a path=GROUP:ARTIFACT` or the index spider."
            )
        self.run.stop(endings.failed(BadInput(printable(message))))

    async def _visit_all(
        self, take: Callable[[], Awaitable[Claim | None]], queue: ClaimQueue
    ) -> None:
        with suppress(Stopped):
            while claim := await take():
                try:
                    await self._visit(claim)
                finally:
                    queue.visit_ended()
            self.run.end(endings.FINISHED)

    async def _visit(self, claim: Claim) -> None:
        visit = self.visits[claim.path] = Visit(self.fetcher, claim)
        try:
            await self._read_and_store(visit)
        except NoListings as closed:
            if self.walks:
                self.run.stop(closed.ending)
            del self.visits[claim.path]
            await self.run.write(claims.release, claim.worker_id, claim.id)
        except Stopped:
            raise
        except Exception as error:
            # One page's surprise must neither end the crawl nor keep its claim.
            if not isinstance(error, PageFailed):
                self.logger.exception("Visiting %r went wrong", claim.path)
                error = PageFailed(repr(error), lasting=False)
            if claim.path in self.visits:
                await self.commit(visit, Findings(failure=error.failure))

    async def _read_and_store(self, visit: Visit) -> None:
        await visit.read(always_list=self.walks)
        if visit.not_found and visit.claim.path == self.run.scope.path:
            await self.start_not_found(visit.claim, visit.not_found)
        if visit.may_be_component:
            await self._hand_to_pipelines(visit)
        # A plain directory has no item, and a dropped item never reaches the store.
        if visit.claim.path in self.visits:
            await self.commit(visit, replace(visit.findings, dropped=True))

    async def _refuse_inner_directory(self, above: str) -> None:
        """Every group would lose its first names. An established catalog outweighs one file."""
        run, url = self.run, self.run.repository.url
        if await run.write(frontier.forget_unless_fruitful, run.scope.repository_id):
            run.stop(endings.failed(inside(url, url.removesuffix(above), above + run.scope.path)))

    async def _hand_to_pipelines(self, visit: Visit) -> None:
        path = visit.claim.path
        named = Coordinates.at(path)
        item = Component(self.run.repository.url, path, named.group_id, named.artifact_id)
        await self.emit(item)
        if error := self._pipeline_errors.pop(id(item), None):
            raise PageFailed(f"an item pipeline raised {error!r}", lasting=False)

    def _note_pipeline_error(self, item: Any, failure: TwistedFailure) -> None:
        self._pipeline_errors[id(item)] = failure.value or Exception()
