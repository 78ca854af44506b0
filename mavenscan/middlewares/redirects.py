"""Follows a redirect to another host only for a file, and never into another repository."""

from typing import Any
from urllib.parse import unquote, urlsplit

from scrapy import Request
from scrapy.downloadermiddlewares import redirect
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from mavenscan.fetch.faults import PageFailed, PublishedElsewhere
from mavenscan.fetch.http import FETCHER, LISTING
from mavenscan.maven.repository import host_of


class RedirectMiddleware(redirect.RedirectMiddleware):
    """Scrapy's own class keeps to HTTP(S), and drops the credentials on leaving their host."""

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
        if response.status == 303 and _leads_to_another_repository(request, result.url):
            raise PublishedElsewhere(f"it is not here, and redirects to {result.url}")
        return result


def _leads_to_another_repository(request: Request, target: str) -> bool:
    """Whether a target is the same file under another base URL.

    The Gradle plugin portal answers so for whatever it lacks. A link to a repository's own storage
    differs: it has another path, or a signature in its query.
    """
    if (fetcher := request.meta.get(FETCHER)) is None:
        return False
    base = fetcher.run.repository.url
    # A move from HTTP to HTTPS stays in the repository.
    if not request.url.startswith(base) or target.partition(":")[2].startswith(
        base.partition(":")[2]
    ):
        return False
    return unquote(target).endswith("/" + unquote(request.url.removeprefix(base)))
