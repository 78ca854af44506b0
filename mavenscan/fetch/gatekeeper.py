"""A worker's side of the gates: waiting for a turn, and reporting what came of it."""

import asyncio
import itertools
import logging
import random
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from mavenscan.crawl import endings
from mavenscan.crawl.run import POLL, Run
from mavenscan.fetch.faults import NoListings
from mavenscan.planning.politeness import Ask, Gate, Hold, Limits, Wait
from mavenscan.store.database import Transaction
from mavenscan.store.queue import gates
from mavenscan.times import HOUR, iso, span

logger = logging.getLogger(__name__)

# A run that is meant to end does so after this many refusals in a row, or at a longer pause.
MOST_REFUSALS = 4
LONGEST_WAIT = HOUR


@dataclass(frozen=True, slots=True)
class Turn:
    host: str
    at: float
    # The gate was recovering from a refusal, so it needs to hear of a good answer.
    watched: bool


class Gatekeeper:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._queues: dict[str, set[tuple[int, int]]] = defaultdict(set)
        self._tickets = itertools.count()
        self._moved = asyncio.Event()
        # The refusals and blocks of each gate that date from before this run.
        self._inherited: dict[str, tuple[int, int]] = {}

    async def turn(self, host: str, ask: Ask, priority: int) -> Turn:
        """Wait until a request may be sent. Only this process's most urgent one tries the gate."""
        queue, ticket = self._queues[host], (-priority, next(self._tickets))
        queue.add(ticket)
        try:
            while True:
                self._run.check()
                if ticket != min(queue):
                    await self._moved.wait()
                elif isinstance(outcome := await self._try(host, ask), Turn):
                    self._run.holdup = None
                    return outcome
                else:
                    # The jitter lets each of several workers be the first now and then.
                    left = outcome.until - self._run.database.now() + random.uniform(0, 0.002)
                    await self._run.sleep(min(left, POLL))
        finally:
            queue.remove(ticket)
            self._moved.set()
            self._moved = asyncio.Event()

    async def look(self) -> None:
        """For a run that waits for other workers: what holds them up holds it up too."""
        run, host = self._run, self._run.repository.host
        stored, limits = await run.read(gates.read, host, run.limits)
        now = run.database.now()
        self._end_if_refused(host, stored)
        if wait := stored.at(now).wait(now, limits, Ask(run.worker.id)):
            self._note(host, stored, limits, wait, wait.until - now)

    async def answered(self, turn: Turn) -> None:
        if turn.watched:
            await self._change(turn.host, lambda gate, _limits, _now: gate.answered(turn.at))

    async def unanswered(self, turn: Turn) -> None:
        if turn.watched:
            worker_id = self._run.worker.id
            await self._change(turn.host, lambda gate, _limits, _now: gate.unanswered(worker_id))

    async def refused(self, turn: Turn, reason: str, asked: float) -> None:
        shortest = self._run.config.pause_seconds
        await self._change(
            turn.host,
            lambda gate, _limits, now: gate.refused(now, turn.at, reason, shortest, asked),
        )

    async def blocked(self, reason: str) -> None:
        """Pause the repository's host for a block that no status code announced."""
        host, shortest = self._run.repository.host, self._run.config.pause_seconds
        gate = await self._change(
            host, lambda gate, _limits, now: gate.blocked(now, reason, shortest)
        )
        if not self._run.endless:
            self._run.stop(endings.refused(host, reason, gate.paused_until))

    async def _try(self, host: str, ask: Ask) -> Turn | Wait:
        """Take a turn if it is free now. A turn booked ahead would outlive a pause."""
        run = self._run
        if host not in self._inherited and host != run.repository.host:
            await run.write(gates.ensure, host)
        stored, limits = await run.read(gates.read, host, run.config.limits(host))
        now = run.database.now()
        gate = stored.at(now)
        self._end_if_refused(host, gate)
        if run.arguments.limit is not None and run.requests >= run.arguments.limit:
            run.stop(endings.limit_reached(run.arguments.limit))
        wait = gate.wait(now, limits, ask)
        if wait is None and gate.is_wide_open(limits, ask):
            run.count_request(host, took_turn=False)
            return Turn(host, now, watched=False)

        def take(gate: Gate, limits: Limits, now: float) -> Gate:
            nonlocal wait
            wait = gate.wait(now, limits, ask)
            return gate if wait else gate.taken(now, ask)

        # A gate that moved with the clock is written back too, or it would keep moving.
        if wait is None or gate != stored:
            gate = await self._change(host, take)
        if wait is None:
            run.count_request(host, took_turn=True)
            return Turn(host, gate.last_at, watched=bool(gate.refusals) or gate.slowdown > 1)
        self._note(host, gate, limits, wait, wait.until - now)
        return wait

    async def _change(self, host: str, how: Callable[[Gate, Limits, float], Gate]) -> Gate:
        run = self._run

        def change(tx: Transaction) -> Gate:
            return gates.change(tx, host, run.config.limits(host), run.database.now, how)

        return await run.write_row(change)

    def _end_if_refused(self, host: str, gate: Gate) -> None:
        refusals, blocks = self._inherited.get(host, (gate.refusals, gate.blocks))
        self._inherited[host] = min(refusals, gate.refusals), min(blocks, gate.blocks)
        is_refused = gate.refusals - refusals >= MOST_REFUSALS or gate.blocks > blocks
        if is_refused and not self._run.endless:
            self._run.stop(endings.refused(host, gate.reason or "", gate.paused_until))

    def _note(self, host: str, gate: Gate, limits: Limits, wait: Wait, seconds: float) -> None:
        """Say what holds the run up, or end it if that will take too long."""
        run = self._run
        match wait.hold:
            case Hold.LISTINGS:
                raise NoListings(endings.listings_used(limits.listings_per_day or 0, wait.until))
            case Hold.ALLOWANCE:
                ending = endings.allowance_used(host, limits.per_day or 0, wait.until)
                holdup, too_long = "today's allowance is used up", True
            case Hold.PAUSE:
                ending = endings.refused(host, gate.reason or "", wait.until)
                holdup, too_long = f"paused by {host} ({gate.reason})", seconds > LONGEST_WAIT
            case _:
                return
        if too_long and not run.endless:
            run.stop(ending)
        if run.holdup != (holdup := f"{holdup} until {iso(wait.until)}"):
            run.holdup = holdup
            logger.warning("Waiting %s: %s.", span(seconds), holdup)
