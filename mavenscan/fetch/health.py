"""Tells a page's fault from the host's, by asking for a page that is known to be good.

A page on a healthy host fails, and is retried from the frontier. Trouble with the host is waited
out here, and the request is then repeated as if nothing had happened.
"""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Protocol, TypeVar

from scrapy import Request
from scrapy.http import Response

from mavenscan.crawl import endings
from mavenscan.crawl.run import Run
from mavenscan.fetch.dialects import Get
from mavenscan.fetch.faults import NetworkError, NoListings, PageFailed, Unserved
from mavenscan.fetch.gatekeeper import Gatekeeper
from mavenscan.fetch.handler import REFUSALS, describe
from mavenscan.planning.retry import QUICK_RETRIES
from mavenscan.store.queue import gates
from mavenscan.text import printable
from mavenscan.times import span

logger = logging.getLogger(__name__)

T = TypeVar("T")

# Keys of `Request.meta`.
ROBOTS = "mavenscan_robots"  # For robots.txt, whose status its own rules interpret.
_WITNESS = "mavenscan_witness"
_ASKED_AT = "mavenscan_asked_at"
_REFUSED_BEFORE = "mavenscan_refused_before"

WITNESS_PRIORITY = 100
# This many forbidden pages in a row are a ban that spares the root.
MOST_FORBIDDEN = 5


@dataclass(frozen=True, slots=True)
class Witness:
    """A page whose answer tells whether the host is well. `ask` raises `Missing` if it is not."""

    url: str
    ask: Callable[[Get], Awaitable[object]]
    # It has been right before, so that a wrong answer now means something.
    known_good: bool = True


class _Refused(Exception):
    """A witness was refused too. The gate has paused."""


class Pages(Protocol):
    """The part of `Fetcher` that the checks use."""

    async def get(self, request: Request, priority: int = 0) -> Response: ...

    async def witnesses(self, suspect: str, *, for_listing: bool) -> list[Witness]: ...


class Health:
    def __init__(self, run: Run, pages: Pages, gatekeeper: Gatekeeper) -> None:
        self._run, self._pages, self._gatekeeper = run, pages, gatekeeper
        self._examining = asyncio.Lock()
        self._is_first = True
        self._has_answered = False
        self._outages = 0
        self._forbidden = 0
        # When the host was last seen in trouble, and when a witness that came out well was asked.
        self._troubled_at = self._well_at = float("-inf")

    async def confirmed(self, read: Callable[[], Awaitable[T]], url: str) -> T:
        """Read a page. `Unserved` comes out only if the host was well after it said so."""
        while True:
            asked_at = time.monotonic()
            try:
                return await read()
            except Unserved:
                await self._examine(url, for_listing=url.endswith("/"))
                if self._troubled_at < asked_at:
                    raise

    async def process_request(self, request: Request) -> None:
        if not request.meta.keys() & {_WITNESS, ROBOTS}:
            if self._is_first:
                self._is_first = False
                host = self._run.repository.host
                # The last run may have left on a forbidden page, which would be no fair probe.
                if (await self._run.read(gates.read, host, self._run.limits))[0].refusals:
                    await self._examine(request.url)
            async with self._examining:
                pass
        request.meta[_ASKED_AT] = time.monotonic()

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        status = response.status
        self._has_answered |= not _is_fault(status)
        if _WITNESS in request.meta or (ROBOTS in request.meta and status not in (429, 503)):
            return response
        if status == 429 or ROBOTS in request.meta:
            return request
        if status in REFUSALS:
            return await self._after_refusal(request, status)
        if _is_fault(status):
            return await self._after_fault(request, describe(status))
        if status == 401:
            if not await self._examine(request.url):
                self._stop_unauthorized(request)
            raise PageFailed(describe(status))
        self._outages = self._forbidden = 0
        return response

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if not isinstance(exception, NetworkError) or _WITNESS in request.meta:
            return None
        return await self._after_fault(request, str(exception))

    async def _after_refusal(self, request: Request, status: int) -> Request:
        """A page is at fault if it is refused before and after a witness that is not."""
        if _REFUSED_BEFORE in request.meta and self._troubled_at < request.meta[_ASKED_AT]:
            self._forbidden += 1
            if self._forbidden >= MOST_FORBIDDEN:
                self._forbidden = 0
                reason = f"{describe(status)} for page after page"
                await self._gatekeeper.blocked(reason)
            raise PageFailed(describe(status), lasting=status == 403)
        if await self._examine(request.url):
            request.meta[_REFUSED_BEFORE] = True
        return request

    async def _after_fault(self, request: Request, cause: str) -> Request:
        is_well = ROBOTS not in request.meta and await self._examine(request.url)
        if self._troubled_at < request.meta[_ASKED_AT]:
            if is_well:
                raise PageFailed(cause, lasting=False)
            await self._wait_out(cause)
        return request

    async def _examine(self, suspect: str, *, for_listing: bool = False) -> bool:
        """Return once the host is well, or with False if there is no page to tell by."""
        since = time.monotonic()
        async with self._examining:
            while self._well_at < since:
                witnesses = await self._pages.witnesses(suspect, for_listing=for_listing)
                doubt = await self._hear(deque(witnesses))
                if doubt:
                    self._troubled_at = time.monotonic()
                    await self._gatekeeper.blocked(doubt)
                elif self._well_at < since:
                    return False
        return True

    async def _hear(self, witnesses: deque[Witness]) -> str | None:
        """Ask until one is right. If those known to be good are all wrong, say how."""
        doubt = None
        while witnesses:
            witness, asked_at = witnesses.popleft(), time.monotonic()
            try:
                await witness.ask(self._get_witness)
            except Unserved as answer:
                if witness.known_good:
                    doubt = doubt or f"a block: {witness.url} was there, but now: {answer}"
            except (PageFailed, NoListings):
                pass
            except _Refused:
                self._troubled_at = time.monotonic()
                witnesses.append(witness)
            except NetworkError as error:
                await self._wait_out(str(error))
                witnesses.append(witness)
            else:
                self._well_at, self._outages = asked_at, 0
                return None
        return doubt

    async def _get_witness(self, request: Request) -> Response:
        request.meta[_WITNESS] = True
        response = await self._pages.get(request, WITNESS_PRIORITY)
        if response.status in REFUSALS:
            raise _Refused
        if _is_fault(response.status):
            raise NetworkError(describe(response.status))
        if response.status == 401:
            raise PageFailed(describe(response.status))
        return response

    async def _wait_out(self, cause: str) -> None:
        run, cause = self._run, printable(cause, 300)
        self._troubled_at = time.monotonic()
        self._outages += 1
        wait = run.config.retry_seconds * 2 ** min(self._outages - 1, 4)
        if not run.endless:
            if self._outages > (QUICK_RETRIES if self._has_answered else 1):
                run.stop(endings.unreachable(run.repository.host, cause))
            # A host that has never answered is more likely mistyped than down.
            wait = wait if self._has_answered else min(wait, 2)
        run.holdup = f"{run.repository.host} is unreachable"
        logger.warning("%s (%s). Trying again in %s.", run.holdup, cause, span(wait))
        await run.sleep(wait)

    def _stop_unauthorized(self, request: Request) -> None:
        sent_credentials = "Authorization" in request.headers
        self._run.stop(endings.unauthorized(self._run.repository.host, sent_credentials))


def _is_fault(status: int) -> bool:
    """Whether an answer is about the server or the way to it, and says nothing of the page."""
    return status >= 500 or status in (407, 408)
