"""The one way in which a crawl asks its repository for anything."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar
from urllib.parse import unquote

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http import Response

from mavenscan.crawl.endings import Ending, Stopped
from mavenscan.crawl.run import Run
from mavenscan.fetch import dialects
from mavenscan.fetch.dialects import Get, page_request, require_ok
from mavenscan.fetch.faults import Missing, NoListings, PageFailed, Unserved
from mavenscan.fetch.gatekeeper import Gatekeeper
from mavenscan.fetch.handler import SINK
from mavenscan.fetch.health import Health, Witness
from mavenscan.maven.coordinates import METADATA
from mavenscan.maven.listing import Listing
from mavenscan.maven.metadata import claims_to_be_metadata
from mavenscan.store import repositories
from mavenscan.store.catalog.visits import Validators
from mavenscan.store.queue import frontier

logger = logging.getLogger(__name__)

T = TypeVar("T")

# The largest real one is about 100 KB.
MAX_METADATA_BYTES = 8 * 1024 * 1024
# In place of a dialect, for a server that has files but no listings.
UNLISTED = "none"


class Fetcher:
    """Sends requests through the gate and the health checks, and reads listings and metadata."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.gatekeeper = Gatekeeper(run)
        self.health = Health(run, self, self.gatekeeper)
        self._candidates = dialects.candidates(run.repository, run.database.now)
        with run.database.read() as tx:
            name = repositories.get(tx, run.scope.repository_id).dialect
        self._dialect = next((each for each in self._candidates if each.name == name), None)
        if len(self._candidates) == 1:
            self._dialect = self._candidates[0]
        self._detecting = asyncio.Lock()
        # Held by the component that finds out whether the server has listings at all.
        self.first_listing = asyncio.Lock()
        self._seems_unlisted, self._is_unlisted = name == UNLISTED, False
        self._closed: Ending | None = None
        self._last_good: str | None = None
        # Pages that a spider knows to be there, for a catalog that was not found by a walk.
        self.other_witnesses: list[Witness] = []

    @classmethod
    def of(cls, crawler: Crawler) -> "Fetcher":
        """The spider's fetcher. For a spider without one, this turns off the calling component."""
        fetcher = getattr(crawler.spider, "fetcher", None)
        if not isinstance(fetcher, cls):
            raise NotConfigured
        return fetcher

    async def confirmed(self, read: Callable[[], Awaitable[T]], url: str) -> T:
        """Call `read`. If it finds the page missing, check that the host is not blocking us."""
        return await self.health.confirmed(read, url)

    @property
    def has_been_listed(self) -> bool:
        return self._dialect is not None

    def is_unlisted(self, *, look_again: bool) -> bool:
        """Whether the server has no listings. What an earlier run found can be doubted, once."""
        is_unlisted = self._is_unlisted or (self._seems_unlisted and not look_again)
        return is_unlisted and self._dialect is None

    async def mark_unlisted(self) -> None:
        self._is_unlisted = True
        await self.run.write(repositories.update, self.run.scope.repository_id, dialect=UNLISTED)

    @property
    def listings_closed(self) -> Ending | None:
        """Why no listing can be had at present, if that is so."""
        if self._closed and self.run.database.now() >= (self._closed.resume_at or 0):
            self._closed = None
        return self._closed

    def close_listings(self, ending: Ending) -> None:
        if self._closed is None and self.run.endless:
            logger.warning("%s Going on without listings meanwhile.", ending.message)
        self._closed = ending

    async def get(self, request: Request, priority: int = 0) -> Response:
        """Download through the middlewares. Raises one of `faults`, or `Stopped`."""
        self.run.check()
        request.priority = priority
        try:
            return await self.run.crawler.engine.download_async(request)
        except NoListings as closed:
            self.close_listings(closed.ending)
            raise
        except (Stopped, PageFailed):
            raise
        except IgnoreRequest as error:
            raise PageFailed(str(error) or "a middleware ignored the request") from None
        except Exception as error:
            if SINK in request.meta:
                raise
            # Each kind of decompression has errors of its own.
            raise PageFailed(f"its answer cannot be read: {error!r}", lasting=False) from None

    async def listing(self, path: str, priority: int = 0) -> Listing:
        if closed := self.listings_closed:
            raise NoListings(closed)
        get = partial(self.get, priority=priority)
        if self._dialect is None:
            async with self._detecting:
                if self._dialect is None:
                    return await self._detect(path, get)
        return await self._dialect.listing(path, get)

    async def metadata(self, path: str, validators: Validators, priority: int = 0) -> Response:
        """A component's metadata file, or the 304 that says it is unchanged."""
        response = await self._metadata(path, validators, partial(self.get, priority=priority))
        self._last_good = path
        return response

    async def witnesses(self, suspect: str, *, for_listing: bool) -> list[Witness]:
        """What to ask when the page at a URL has gone wrong. The best comes first."""
        run, dialect = self.run, self._dialect or self._candidates[0]
        repository_id, url_of = run.scope.repository_id, run.repository.url_of
        is_inside = suspect.startswith(run.repository.url)
        path = unquote(suspect.removeprefix(run.repository.url)) if is_inside else run.scope.path
        listings = []
        if not self.listings_closed:
            listed = await run.read(frontier.listed_on_the_way, repository_id, path)
            # A scan of a subtree has never read the root, and must go by the top of that subtree.
            listings = [
                Witness(url_of(top), partial(dialect.prove, top), known_good=top in listed)
                for top in dict.fromkeys([*listed[:1], ""])
            ]
            if listed and for_listing:
                # Listings can be blocked while files are still served.
                return listings
        good = [self._last_good, *await run.read(frontier.good_metadata, repository_id)]
        files = [
            Witness(url_of(each + METADATA), partial(self._metadata, each, Validators()))
            for each in dict.fromkeys(filter(None, good))
        ]
        others = [each for each in [*files, *self.other_witnesses] if each.url != suspect]
        listings = [each for each in listings if each.url != suspect or each.url == url_of("")]
        known = [each for each in listings if each.known_good]
        unknown = [each for each in listings if not each.known_good and each.url != suspect]
        return (known + others)[:2] + unknown

    async def _detect(self, path: str, get: Get) -> Listing:
        """Try each dialect on a directory, and keep to the first that lists it."""
        faults = []
        for dialect in self._candidates:
            try:
                listing = await dialect.listing(path, get)
            except Unserved as fault:
                faults.append(fault)
            else:
                await self.run.write(
                    repositories.update, self.run.scope.repository_id, dialect=dialect.name
                )
                self._dialect = dialect
                return listing
        raise faults[0]

    async def _metadata(self, path: str, validators: Validators, get: Get) -> Response:
        url = self.run.repository.url_of(path + METADATA)
        request = page_request(url, download_maxsize=MAX_METADATA_BYTES)
        if validators.etag:
            request.headers["If-None-Match"] = validators.etag
        elif validators.last_modified:
            request.headers["If-Modified-Since"] = validators.last_modified
        response = await get(request)
        if response.status == 304 and validators != Validators():
            return response
        if not require_ok(response).body.strip():
            raise Missing("an empty page in its place")
        if not claims_to_be_metadata(response.body):
            raise Missing("some other page in its place")
        return response


def validators_of(response: Response) -> Validators:
    def header(name: str) -> str | None:
        value = (response.headers.get(name) or b"").decode("latin-1")
        return value if 0 < len(value) <= 200 and value.isascii() and value.isprintable() else None

    # A file that changed in this very second may change again within it, under the same date.
    modified = header("Last-Modified")
    return Validators(header("ETag"), None if modified == header("Date") else modified)
