"""robots.txt governs listings. Metadata, the index and jars are read as any Maven client does."""

import asyncio
import logging
from typing import Self
from urllib.parse import urljoin

from protego import Protego
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from mavenscan.crawl import endings
from mavenscan.crawl.run import Run
from mavenscan.fetch.dialects import page_request
from mavenscan.fetch.faults import Disallowed, NoListings, PageFailed
from mavenscan.fetch.handler import CRAWL_DELAY, LISTING, describe
from mavenscan.fetch.health import ROBOTS, WITNESS_PRIORITY
from mavenscan.maven.repository import encode
from mavenscan.planning.retry import QUICK_RETRIES
from mavenscan.store.queue import gates

logger = logging.getLogger(__name__)

AGENT = "mavenscan"
# RFC 9309 asks a crawler to parse at least this much.
MAX_BYTES = 500 * 1024


class RobotsMiddleware:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._url = urljoin(run.repository.url, "/robots.txt")
        self._lock = asyncio.Lock()
        self._rules = Protego.parse("")
        self._good_until = float("-inf")

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        run = Run.of(crawler)
        if not crawler.settings.getbool("ROBOTSTXT_OBEY"):
            logger.warning("ROBOTSTXT_OBEY is off, which needs the operator's permission.")
            raise NotConfigured
        return cls(run)

    async def process_request(self, request: Request) -> None:
        base_url = request.meta.get(LISTING)
        if base_url is None:
            return
        async with self._lock:
            if self._run.database.now() >= self._good_until:
                await self._refresh()
        if not self._rules.can_fetch(request.url, AGENT):
            if self._rules.can_fetch(base_url + encode(self._run.scope.path), AGENT):
                raise Disallowed("forbidden by robots.txt")
            raise NoListings(endings.listings_forbidden(self._url, self._good_until))
        request.meta[CRAWL_DELAY] = self._rules.crawl_delay(AGENT) or 0

    async def _refresh(self) -> None:
        saved = await self._run.read(gates.saved_robots, self._url)
        body, read_at = saved or (await self._download(), self._run.database.now())
        self._rules = Protego.parse(body.decode("utf-8-sig", "replace"))
        self._good_until = read_at + gates.ROBOTS_KEPT

    async def _download(self) -> bytes:
        """By RFC 9309 a missing file allows everything, and a server error nothing."""
        run = self._run
        for attempt in range(QUICK_RETRIES):
            await run.sleep(attempt * run.config.retry_seconds)
            request = page_request(self._url, **{ROBOTS: True})
            request.priority = WITNESS_PRIORITY
            try:
                response = await run.crawler.engine.download_async(request)
            except PageFailed:
                return b""
            if response.status < 500:
                body = response.body[:MAX_BYTES] if response.status == 200 else b""
                # These may be a ban's answers, which must not stand for a day.
                if response.status not in (401, 403):
                    await run.write(gates.save_robots, self._url, body)
                return body
        cause = f"{describe(response.status)} for robots.txt"
        until = run.database.now() + run.config.retry_seconds * 2**QUICK_RETRIES
        raise NoListings(endings.unreachable(run.repository.host, cause, until))
