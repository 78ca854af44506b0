"""Waits for an unreachable host, longer each time, and records that for `status`."""

import logging

from mavenscan.crawl import endings
from mavenscan.crawl.run import Run
from mavenscan.fetch.faults import LONGEST_CAUSE
from mavenscan.fetch.gatekeeper import Gatekeeper
from mavenscan.planning.retry import QUICK_RETRIES
from mavenscan.text import printable
from mavenscan.times import span

logger = logging.getLogger(__name__)

# The wait doubles this many times, and then stays as it is.
DOUBLINGS = 4
# A host that has never answered is more likely mistyped than down. It gets one retry, this soon.
UNKNOWN_HOST_WAIT = 2


class Outage:
    def __init__(self, run: Run, gatekeeper: Gatekeeper) -> None:
        self._run, self._gatekeeper = run, gatekeeper
        self._waits = 0

    def end(self) -> None:
        self._waits = 0

    async def wait(self, cause: str, *, has_ever_answered: bool) -> None:
        """Return when it is time for the next try. Only an endless run never gives up."""
        run, cause = self._run, printable(cause, LONGEST_CAUSE)
        seconds, retries = (
            run.config.retry_seconds * 2 ** min(self._waits, DOUBLINGS),
            QUICK_RETRIES,
        )
        if not (has_ever_answered or run.endless):
            seconds, retries = min(seconds, UNKNOWN_HOST_WAIT), 1
        if self._waits >= retries and not run.endless:
            await self._gatekeeper.unreachable(cause, 0)
            run.stop(endings.unreachable(run.repository.host, cause))
        self._waits += 1
        await self._gatekeeper.unreachable(cause, seconds)
        run.holdup = f"{run.repository.host} is unreachable"
        logger.warning("%s (%s). Trying again in %s.", run.holdup, cause, span(seconds))
        await run.sleep(seconds)
