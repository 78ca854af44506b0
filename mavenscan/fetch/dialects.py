"""The ways in which repositories show their directories. A new way is a class here."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar
from urllib.parse import unquote, urlsplit

from scrapy import Request
from scrapy.http import Response

from mavenscan.errors import CutOff, FormatError
from mavenscan.fetch.faults import Missing, PageFailed, Unserved
from mavenscan.fetch.handler import LISTING, describe
from mavenscan.maven.coordinates import group_path, name, parent
from mavenscan.maven.google import parse_group_index, parse_master_index
from mavenscan.maven.listing import Listing, parse_listing
from mavenscan.maven.repository import CENTRAL, GOOGLE, Repository, encode
from mavenscan.times import MINUTE

T = TypeVar("T")
Get = Callable[[Request], Awaitable[Response]]


class Dialect(Protocol):
    @property
    def name(self) -> str:
        """What the database remembers it by."""

    async def listing(self, path: str, get: Get) -> Listing:
        """Raises `Missing` if there is no such directory."""

    async def prove(self, path: str, get: Get) -> None:
        """Like `listing`, but it asks the server and not any cache."""


def page_request(url: str, **meta: Any) -> Request:
    return Request(url, meta={"verbatim_url": True, **meta}, dont_filter=True)


def require_ok(response: Response) -> Response:
    if response.status == 200:
        return response
    cause = describe(response.status)
    if location := response.headers.get("Location"):
        cause += f", to {location.decode('latin-1')}"
    # A redirect that was not followed leads away from the repository, as to a block's notice.
    raise Missing(cause) if response.status in (404, 410) or location else Unserved(cause)


@dataclass(frozen=True, slots=True)
class Pages:
    """An HTML page a directory: at the directory's own URL, or for Nexus 3 under another."""

    name: str
    repository: Repository
    base_url: str

    async def listing(self, path: str, get: Get) -> Listing:
        url = self.base_url + encode(path)
        response = require_ok(await get(page_request(url, **{LISTING: self.base_url})))
        if response.url != url and not unquote(urlsplit(response.url).path).endswith(f"/{path}"):
            raise Missing(f"redirected to {response.url}")
        html = response.body.decode("utf-8-sig", "replace")
        try:
            return parse_listing(html, response.url, self.repository.url_of(path))
        except CutOff as error:
            raise PageFailed(str(error), lasting=False) from None
        except FormatError as error:
            raise Missing(str(error)) from None

    async def prove(self, path: str, get: Get) -> None:
        await self.listing(path, get)


class GroupIndexes:
    """Google Maven has no listings. They are made up here from its two kinds of index file."""

    name = "google"
    # Long enough for one file to serve all the components of its group in a scan.
    KEPT = 30 * MINUTE

    def __init__(self, repository: Repository, clock: Callable[[], float]) -> None:
        self._repository = repository
        self._clock = clock
        self._files: dict[str, tuple[float, Any]] = {}
        self._lock = asyncio.Lock()

    async def listing(self, path: str, get: Get) -> Listing:
        groups = await self._kept("master-index.xml", _group_paths, get)
        below = [group[len(path) :] for group in groups if group.startswith(path) and group != path]
        names = [rest.partition("/")[0] for rest in below]
        versions: tuple[str, ...] = ()
        if path in groups:
            names += await self._artifacts(path, get)
        if path and parent(path) in groups:
            versions = (await self._artifacts(parent(path), get)).get(name(path), ())
        if not names and not versions:
            raise Missing("not in master-index.xml or its group-index.xml")
        return Listing(dict.fromkeys([*names, *versions]), {}, versions)

    async def prove(self, path: str, get: Get) -> None:
        await self._read("master-index.xml", _group_paths, get)

    async def _artifacts(self, group: str, get: Get) -> Mapping[str, tuple[str, ...]]:
        return await self._kept(f"{group}group-index.xml", parse_group_index, get)

    async def _kept(self, path: str, parse: Callable[[bytes], T], get: Get) -> T:
        async with self._lock:
            now = self._clock()
            self._files = {p: f for p, f in self._files.items() if 0 <= now - f[0] < self.KEPT}
            if path not in self._files:
                self._files[path] = now, await self._read(path, parse, get)
            content: T = self._files[path][1]
            return content

    async def _read(self, path: str, parse: Callable[[bytes], T], get: Get) -> T:
        response = require_ok(await get(page_request(self._repository.url_of(path))))
        try:
            return parse(response.body)
        except FormatError as error:
            raise Missing(f"{path}: {error}") from None


def candidates(repository: Repository, clock: Callable[[], float]) -> list[Dialect]:
    """The dialects that a repository may speak, likeliest first."""
    google = GroupIndexes(repository, clock)
    if repository.url == GOOGLE:
        return [google]
    found: list[Dialect] = [Pages("html", repository, repository.url)]
    if repository.url == CENTRAL:
        return found
    if match := re.fullmatch(r"(.+/)repository/([^/]+/)", repository.url):
        browse = f"{match[1]}service/rest/repository/browse/{match[2]}"
        found.append(Pages("nexus3", repository, browse))
    return [*found, google]


def _group_paths(body: bytes) -> list[str]:
    return [group_path(group) for group in parse_master_index(body)]
