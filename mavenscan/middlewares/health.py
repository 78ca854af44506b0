"""Passes each request and its answer through the crawl's health checks, in `fetch.health`."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from mavenscan.fetch.fetcher import Fetcher
from mavenscan.fetch.health import Health


class HealthMiddleware:
    def __init__(self, health: Health) -> None:
        self._health = health

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(Fetcher.of(crawler).health)

    async def process_request(self, request: Request) -> None:
        await self._health.process_request(request)

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        return await self._health.process_response(request, response)

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        return await self._health.process_exception(request, exception)
