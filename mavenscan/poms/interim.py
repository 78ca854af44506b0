"""Stands in for parts of `fetch` that are not there yet."""

from scrapy.http import Response

from mavenscan.fetch import dialects
from mavenscan.fetch.faults import NotPublished
from mavenscan.fetch.fetcher import Fetcher


def require_ok(response: Response) -> Response:
    if response.status in (404, 410):
        raise NotPublished(f"HTTP {response.status}")
    return dialects.require_ok(response)


def may_be_cut(response: Response) -> bool:
    return "Content-Length" not in response.headers


async def trust(fetcher: Fetcher, url: str, sha1: str, size: int) -> None:
    if hasattr(fetcher, "trust"):
        await fetcher.trust(url, sha1, size)
