"""Sends a request when the gate lets it.

The gate sits here and not in a middleware, because requests that pass it earlier queue up in
Scrapy's downloader and leave in bunches. Scrapy's own handlers would not do underneath: they hold a
whole body in memory, and silently repeat a request on a closed connection, past the gate.
"""

import asyncio
import errno
import ssl
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from pathlib import Path
from typing import Protocol

import aiohttp
from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes
from yarl import URL

from mavenscan.crawl.run import Run
from mavenscan.errors import BadInput
from mavenscan.fetch.faults import NetworkError, PageFailed
from mavenscan.fetch.gatekeeper import Gatekeeper
from mavenscan.maven.repository import host_of
from mavenscan.planning.politeness import Ask
from mavenscan.times import MONTH

REFUSALS = (403, 429, 503)

# Keys of `Request.meta`.
LISTING = "mavenscan_listing"  # The request is for a directory listing.
CRAWL_DELAY = "mavenscan_crawl_delay"  # Seconds that must have passed since the last listing.
SINK = "mavenscan_sink"  # A `Sink`, which gets the body in place of the response.


class Sink(Protocol):
    """Takes a large body piece by piece. A request that is repeated begins it again."""

    def begin(self, status: int, headers: Headers) -> None:
        """A 200 or 206 has arrived."""

    def write(self, chunk: bytes) -> None: ...


def tls_context(ca_file: Path | None) -> ssl.SSLContext:
    """The system's authorities, and a private one."""
    context = ssl.create_default_context()
    try:
        if ca_file:
            context.load_verify_locations(ca_file)
    except OSError as error:
        raise BadInput(f"MAVENSCAN_CA_FILE: {ca_file} is no PEM certificate: {error}") from None
    return context


class GatedDownloadHandler(BaseDownloadHandler):
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        # `scrapy shell` has neither: its requests are a person's, one at a time.
        self._run: Run | None = getattr(crawler.spider, "run", None)
        fetcher = getattr(crawler.spider, "fetcher", None)
        self._gatekeeper: Gatekeeper | None = fetcher and fetcher.gatekeeper
        self._max_size = crawler.settings.getint("DOWNLOAD_MAXSIZE")
        self._timeout = crawler.settings.getfloat("DOWNLOAD_TIMEOUT")
        self._verify = crawler.settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES")
        self._tls: ssl.SSLContext | None = None
        self._session = aiohttp.ClientSession(
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            skip_auto_headers=("Accept-Encoding",),
            middlewares=(_only_once,),
        )

    async def close(self) -> None:
        await self._session.close()

    async def download_request(self, request: Request) -> Response:
        run, gatekeeper = self._run, self._gatekeeper
        if run is None or gatekeeper is None:
            return await self._send(request, None)
        host = host_of(request.url)
        is_rationed = run.config.limits(host).listings_per_day and run.arguments.is_rationed
        delay, is_listing = request.meta.get(CRAWL_DELAY, 0), LISTING in request.meta
        ask = Ask(run.worker.id, delay, is_listing and bool(is_rationed))
        turn = await gatekeeper.turn(host, ask, request.priority)

        async def report(status: int, headers: Headers) -> None:
            if status in REFUSALS:
                asked = _retry_after(headers, time.time())
                await gatekeeper.refused(turn, describe(status), asked)
            else:
                await gatekeeper.answered(turn)

        try:
            return await self._send(request, report)
        except Exception:
            run.check()
            await gatekeeper.unanswered(turn)
            raise

    async def _send(
        self, request: Request, report: Callable[[int, Headers], Awaitable[None]] | None
    ) -> Response:
        headers = dict(request.headers.to_tuple_list())
        proxy, proxy_headers = request.meta.get("proxy"), {}
        if request.url.startswith("https:"):
            # In a tunnel the request's own headers go to the repository, not to the proxy.
            if credentials := headers.pop("Proxy-Authorization", None):
                proxy_headers["Proxy-Authorization"] = credentials
            self._tls = self._tls or tls_context(self._run.config.ca_file if self._run else None)
        silence = request.meta.get("download_timeout", self._timeout)
        # A page that trickles in must end too.
        total = None if SINK in request.meta else 10 * silence
        began = time.monotonic()
        try:
            async with self._session.request(
                request.method,
                URL(request.url, encoded=True),
                data=request.body or None,
                headers=headers,
                allow_redirects=False,
                proxy=f"http://{proxy}" if proxy and "://" not in proxy else proxy,
                proxy_headers=proxy_headers or None,
                ssl=self._verify and (self._tls or True),
                timeout=aiohttp.ClientTimeout(total, connect=silence, sock_read=silence),
            ) as reply:
                request.meta["download_latency"] = time.monotonic() - began
                received = Headers(list(reply.raw_headers))
                if report:
                    await report(reply.status, received)
                body = await self._read(request, reply, received)
        except (aiohttp.ClientError, TimeoutError) as error:
            raise NetworkError(_explain(error, silence)) from error
        kind = responsetypes.from_args(headers=received, url=request.url)
        return kind(request.url, status=reply.status, headers=received, body=body)

    async def _read(
        self, request: Request, reply: aiohttp.ClientResponse, headers: Headers
    ) -> bytes:
        sink: Sink | None = request.meta.get(SINK)
        if sink and reply.status in (200, 206):
            sink.begin(reply.status, headers)
            async for chunk in reply.content.iter_any():
                if self._run and self._run.is_interrupted:
                    self._run.check()
                sink.write(chunk)
                await asyncio.sleep(0)
            return b""
        most = request.meta.get("download_maxsize", self._max_size) or float("inf")
        body = bytearray()
        while max(len(body), reply.content_length or 0) <= most:
            if not (chunk := await reply.content.readany()):
                return bytes(body)
            body += chunk
        raise PageFailed(f"larger than the limit of {most / 2**20:g} MB")


def describe(status: int) -> str:
    with suppress(ValueError):
        return f"HTTP {status} {HTTPStatus(status).phrase}"
    return f"HTTP {status}"


async def _only_once(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """Hides from aiohttp the errors on which it would repeat a request."""
    try:
        return await send(request)
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise NetworkError(_explain(error, 0)) from error


def _explain(error: Exception, silence: float) -> str:
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return f"{error.certificate_error}; MAVENSCAN_CA_FILE names a private authority"
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return f"the name {error.host} cannot be looked up"
    if isinstance(error, aiohttp.ClientConnectorError) and error.errno == errno.ECONNREFUSED:
        return f"nothing listens on port {error.port} of {error.host}"
    if isinstance(error, aiohttp.ClientPayloadError):
        return "the answer was cut off"
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return f"the proxy answered {describe(error.status)}"
    if isinstance(error, TimeoutError):
        return f"no answer within {silence:g} s"
    return " ".join(str(error).split()) or type(error).__name__


def _retry_after(headers: Headers, now: float) -> float:
    """The seconds that a server asked for. A date is taken by the server's clock, not by ours."""
    asked, date = ((headers.get(name) or b"").decode("latin-1") for name in ("Retry-After", "Date"))
    seconds = 0.0
    with suppress(ValueError):
        seconds = float(asked)
    with suppress(ValueError, OverflowError):
        now = parsedate_to_datetime(date).timestamp()
    with suppress(ValueError, OverflowError):
        seconds = parsedate_to_datetime(asked).timestamp() - now
    return min(seconds, MONTH) if seconds > 0 else 0.0
