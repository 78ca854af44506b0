"""Ways in which real servers fail, each ready to be a `SampleServer`'s `intercept`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

from mavenscan.sample.messages import HTML, NOT_FOUND, Reply, Request
from mavenscan.sample.repository import SampleRepository
from mavenscan.sample.server import SampleServer

Intercept = Callable[[Request], Reply | None]
Scope = Literal["host", "listings", "index"] | Callable[[Request], bool]

# The rules that Nexus 3 comes with. The first two cover its files and its listings.
NEXUS_ROBOTS = "User-agent: *\nDisallow: /repository/\nDisallow: /service/\nAllow: /\n"
# A block can arrive as a web page with status 200.
ACCESS_DENIED = Reply(200, b"<html><body><h1>Access denied</h1></body></html>\n", HTML)


def covers(scope: Scope, request: Request) -> bool:
    """Whether a request is in a scope, which is a name or a test of the caller's."""
    if callable(scope):
        return scope(request)
    if scope == "listings":
        return not request.path or request.path.endswith("/")
    return scope == "host" or request.path.startswith(".index/")


def block(reply: Reply, scope: Scope = "host") -> Intercept:
    """Give one reply to a whole scope, as Central gives 403 to listings or 429 to its index."""
    return lambda request: reply if covers(scope, request) else None


def unmounted(server: SampleServer) -> Intercept:
    """The repository's volume is not mounted: the root lists nothing, and all else is 404."""
    empty = replace(server, repository=SampleRepository())
    return lambda request: NOT_FOUND if request.path else empty.answer(request)


def cached_root(reply: Reply = ACCESS_DENIED) -> Intercept:
    """A cache still serves the root's listing, while everything else is blocked."""
    return block(reply, lambda request: bool(request.path))


def cut(server: SampleServer, scope: Scope = "host", at: int | bytes | None = None) -> Intercept:
    """End bodies early without a `Content-Length`, so that HTTP cannot tell.

    `at` is a number of bytes, or the text to stop before. By default half of the body is sent.
    """

    def intercept(request: Request) -> Reply | None:
        if not covers(scope, request):
            return None
        whole = server.answer(request)
        if whole.status not in (200, 206) or not isinstance(whole.body, bytes):
            return whole
        length = whole.body.find(at) if isinstance(at, bytes) else at
        if length is None or length < 0:
            length = len(whole.body) // 2
        return replace(whole, body=whole.body[:length], unsized=True)

    return intercept
