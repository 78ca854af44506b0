"""Stands in for Scrapy's scheduler, whose files in JOBDIR lose work in a crash."""

from collections import deque

from scrapy import Request
from scrapy.core.scheduler import BaseScheduler


class MemoryScheduler(BaseScheduler):
    """A queue in memory. mavenscan's spiders take their work from the frontier instead."""

    def __init__(self) -> None:
        self._requests: deque[Request] = deque()

    def has_pending_requests(self) -> bool:
        return bool(self._requests)

    def enqueue_request(self, request: Request) -> bool:
        self._requests.append(request)
        return True

    def next_request(self) -> Request | None:
        return self._requests.popleft() if self._requests else None
