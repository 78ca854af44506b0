"""Adds a private repository's credentials to its requests."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler

from mavenscan.fetch.fetcher import Fetcher
from mavenscan.maven.repository import host_of


class CredentialsMiddleware:
    """They go only to the repository's own host, and never from HTTPS down to HTTP."""

    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(Fetcher.of(crawler))

    def process_request(self, request: Request) -> None:
        fetcher = self._fetcher.sender_of(request)
        repository = fetcher.run.repository
        is_downgrade = request.url.startswith("http:") and repository.url.startswith("https:")
        if fetcher.authorization and host_of(request.url) == repository.host and not is_downgrade:
            request.headers["Authorization"] = fetcher.authorization
