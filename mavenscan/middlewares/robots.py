"""Checks each directory listing against robots.txt, also after a redirect."""

import logging
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from mavenscan.fetch.fetcher import Fetcher
from mavenscan.fetch.http import LISTING

logger = logging.getLogger(__name__)


class RobotsMiddleware:
    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        fetcher = Fetcher.of(crawler)
        if not crawler.settings.getbool("ROBOTSTXT_OBEY"):
            logger.warning("ROBOTSTXT_OBEY is off, which needs the operator's permission.")
            raise NotConfigured
        return cls(fetcher)

    async def process_request(self, request: Request) -> None:
        if LISTING in request.meta:
            await self._fetcher.sender_of(request).robots.check(request)
