"""Follows a redirect to another host only for a file, and only over HTTP(S)."""

from typing import Any
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.downloadermiddlewares import redirect
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from mavenscan.fetch.faults import PageFailed
from mavenscan.fetch.handler import LISTING
from mavenscan.maven.repository import host_of


class RedirectMiddleware(redirect.RedirectMiddleware):
    """Scrapy's keeps to HTTP(S), and drops the credentials on leaving their origin."""

    def process_response(  # type: ignore[override]
        self, request: Request, response: Response, **_: Any
    ) -> Request | Response:
        try:
            result = super().process_response(request, response)
            if not isinstance(result, Request):
                return result
            leaves_host = host_of(result.url) != host_of(request.url)
        except IgnoreRequest:
            raise PageFailed(f"more than {self.max_redirect_times} redirects") from None
        except ValueError:
            raise PageFailed("a redirect to something that is no URL") from None
        if "@" in urlsplit(result.url).netloc or (leaves_host and LISTING in request.meta):
            return response
        return result
