"""All phases, for ever."""

import asyncio
from contextlib import suppress

from mavenscan.crawl.arguments import switch
from mavenscan.crawl.endings import Stopped
from mavenscan.crawl.run import POLL
from mavenscan.errors import MavenscanError
from mavenscan.fetch.faults import PageFailed, Unserved
from mavenscan.planning.lanes import RAISED, UNDER_ADDED, Lane, Order, Phase
from mavenscan.published_index.sync import IndexSync
from mavenscan.spiders.frontier import FrontierSpider
from mavenscan.store import repositories
from mavenscan.store.catalog import index_imports
from mavenscan.store.database import Transaction
from mavenscan.store.queue import frontier, gates
from mavenscan.store.queue.claims import Claim
from mavenscan.store.queue.scope import Scope
from mavenscan.times import DAY, HOUR, span


class WatchSpider(FrontierSpider):
    """Shares the requests between the phases, sleeps when nothing is due, and waits out trouble."""

    name = "watch"
    options = ("walk",)
    phases = frozenset(Phase)
    walks = False
    endless = True

    async def work(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(super().work())
            group.create_task(self._follow_index())

    def seed(self, tx: Transaction) -> None:
        self._was_empty = frontier.is_empty(tx, self.run.scope)
        self._asked_to_walk = bool(self.run.scope.path) or switch(
            self.run.arguments.options, "walk"
        )
        if self._discovers_by_walking(tx):
            super().seed(tx)

    def order(self) -> Order:
        return Order(self.run.config.shares)

    async def lanes(self) -> tuple[Lane, ...]:
        lanes = await super().lanes()
        by_walking, has_allowance = await self.run.read(self._look_around)
        if not has_allowance:
            return tuple(lane for lane in lanes if lane.priority >= UNDER_ADDED)
        if not by_walking:
            return tuple(ln for ln in lanes if ln.phase is Phase.UPDATE or ln.priority >= RAISED)
        return lanes

    async def start_not_found(self, claim: Claim, missing: Unserved) -> None:
        """A repository without listings can still be watched for the components added to it."""
        if self._was_empty:
            await super().start_not_found(claim, missing)

    async def _follow_index(self) -> None:
        """Keep up what came from the published index, even if that happens while this runs."""
        run, sync = self.run, IndexSync(self.fetcher)
        wait, looked_at = 0, 0.0
        with suppress(Stopped):
            while True:
                is_due = abs(run.database.now() - looked_at) >= wait
                if is_due and (parts := await run.read(index_imports.imported_parts, run.scope)):
                    wait = await self._take_news(sync, parts)
                    looked_at = run.database.now()
                await run.sleep(POLL)

    async def _take_news(self, sync: IndexSync, parts: list[Scope]) -> int:
        """Returns the seconds until the next look. Trouble with the index never ends the crawl."""
        try:
            for part in parts:
                await sync.from_repository(part)
        except (PageFailed, MavenscanError) as error:
            # A damaged file would be downloaded again, and can be gigabytes.
            wait = HOUR if isinstance(error, PageFailed) else DAY
            problem = str(error).rstrip(".")
            self.logger.warning("The published index: %s. Next try in %s.", problem, span(wait))
            return wait
        return HOUR

    def _look_around(self, tx: Transaction) -> tuple[bool, bool]:
        """Whether to walk, and whether routine work may have more of today's allowance."""
        gate, limits = gates.read(tx, self.run.repository.host, self.run.limits)
        # Each visit under way has up to two requests still to make.
        spent = gate.at(tx.now).requests + 2 * len(self.visits)
        has_allowance = limits.allows_routine(spent)
        return self._discovers_by_walking(tx), has_allowance

    def _discovers_by_walking(self, tx: Transaction) -> bool:
        """The published index finds new components for a few requests; a walk takes a million."""
        repository = repositories.get(tx, self.run.scope.repository_id)
        return self._asked_to_walk or repository.is_walked
