"""Why a page could not be had."""

from scrapy.exceptions import IgnoreRequest

from mavenscan.crawl.endings import Ending
from mavenscan.errors import MavenscanError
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


class NotPublished(Missing):
    """The repository said that it has no such file, with whichever status it uses for that."""


class CutShort(PageFailed):
    """The body seems to end too early. It gets a quick retry."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause, lasting=False)


class Disallowed(PageFailed):
    """robots.txt forbids this listing, though not the one where the crawl starts."""


class NoListings(IgnoreRequest):
    """No listing may be read for now. `ending` is what that means for a crawl that needs them."""

    def __init__(self, ending: Ending) -> None:
        self.ending = ending
        super().__init__(ending.message)


class IndexClosed(MavenscanError):
    """The published index may not be asked for before `until`. Only an endless run gets this."""

    exit_code = 3

    def __init__(self, ending: Ending) -> None:
        self.ending = ending
        self.until = ending.resume_at or 0.0
        super().__init__(ending.message)
