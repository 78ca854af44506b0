"""Gives the health checks to requests that were handed straight to Scrapy's engine."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from mavenscan.fetch.fetcher import Fetcher
from mavenscan.fetch.http import FETCHER


class HealthMiddleware:
    """mavenscan's own requests come from a `Fetcher`. An extension's or a subclass's may not."""

    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(Fetcher.of(crawler))

    async def process_request(self, request: Request) -> Response | None:
        if FETCHER in request.meta:
            return None
        return await self._fetcher.get(request.copy(), request.priority)
