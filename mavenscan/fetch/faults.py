"""Why a page could not be had."""

from scrapy.exceptions import IgnoreRequest

from mavenscan.crawl.endings import Ending
from mavenscan.planning.retry import Failure
from mavenscan.text import printable

# A cause is stored and shown, and can quote a server.
LONGEST_CAUSE = 300


class NetworkError(Exception):
    """No whole answer came. Whether the page or the host is at fault is still open."""


class PageFailed(IgnoreRequest):
    """The host is well, but this page is not."""

    def __init__(self, cause: str, *, lasting: bool = True) -> None:
        self.failure = Failure(printable(cause, LONGEST_CAUSE), lasting)
        super().__init__(self.failure.cause)


class Unserved(PageFailed):
    """The server answered, but not with the page. A block can look the same."""


class Missing(Unserved):
    """A 404, or some other page in place of the one asked for."""


class Disallowed(PageFailed):
    """robots.txt forbids this listing, though not the one where the crawl starts."""


class NoListings(IgnoreRequest):
    """No listing may be read for now. `ending` is what that means for a crawl that needs them."""

    def __init__(self, ending: Ending) -> None:
        self.ending = ending
        super().__init__(ending.message)
