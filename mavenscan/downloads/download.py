"""Downloads one file, and checks it against the repository's checksum."""

import re
import zipfile
from codecs import BOM_UTF8
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from scrapy.http import Response

from mavenscan.downloads.destination import Destination, Partial
from mavenscan.errors import FormatError
from mavenscan.fetch.dialects import Get, page_request, require_ok
from mavenscan.fetch.faults import Missing, PageFailed
from mavenscan.fetch.fetcher import Fetcher
from mavenscan.fetch.handler import SINK, describe
from mavenscan.fetch.health import Witness
from mavenscan.maven.coordinates import METADATA
from mavenscan.maven.files import ZIP_FORMATS, Pom, parse_checksum, parse_pom
from mavenscan.maven.metadata import Metadata, claims_to_be_metadata, parse_metadata
from mavenscan.published_index.sync import index_witnesses

# The parser needs only a POM's start, and few real ones are longer than this.
POM_BYTES = 4 * 1024 * 1024
# Central and its mirrors send the checksum with the file, which saves a request. Maven does alike.
_CHECKSUM_HEADERS = ("X-Checksum-SHA1", "X-Goog-Meta-Checksum-SHA1")
_HTML = re.compile(rb"<(?:!doctype\s+html|html|head|body|title|script|meta|h1)[\s>]", re.IGNORECASE)


class NotPublished(Missing):
    """The repository said that it has no such file, rather than sending some other page."""


@dataclass(frozen=True, slots=True)
class Download:
    size: int
    sha1: str
    is_verified: bool
    pom: Pom | None


class Downloader:
    def __init__(self, fetcher: Fetcher, destination: Destination) -> None:
        run = fetcher.run
        self._run, self._fetcher = run, fetcher
        self._destination = destination
        self._index_witnesses = index_witnesses(run)
        fetcher.other_witnesses[:] = self._index_witnesses

    async def download(self, url: str, extension: str, place: Path) -> Download:
        """Raises `PageFailed`, and then leaves nothing behind. A passing fault gets a retry."""
        try:
            return await self._download(url, extension, place)
        except PageFailed as fault:
            if fault.failure.lasting:
                raise
        await self._run.sleep(self._run.config.retry_seconds)
        return await self._download(url, extension, place)

    async def builds(self, directory: str) -> Metadata:
        """A snapshot's metadata. Without any, its files have their plain names."""
        url = self._run.repository.url_of(directory + METADATA)

        async def read() -> Metadata:
            body = _published(await self._fetcher.get(page_request(url))).body
            if not claims_to_be_metadata(body):
                raise Missing("some other page in its place")
            return parse_metadata(body)

        try:
            return await self._fetcher.confirmed(read, url)
        except NotPublished:
            return Metadata()
        except (PageFailed, FormatError) as fault:
            raise PageFailed(f"{METADATA}: {fault}") from None

    def trust(self, pom_url: str) -> None:
        """Have a POM that was served tell a missing file from a block that answers 404."""

        async def ask(get: Get) -> None:
            _pom(require_ok(await get(page_request(pom_url))).body)

        self._fetcher.other_witnesses[:] = [Witness(pom_url, ask), *self._index_witnesses]

    async def _download(self, url: str, extension: str, place: Path) -> Download:
        with self._destination.partial() as file:
            fetch = partial(self._fetch, url, extension, file)
            response, pom = await self._fetcher.confirmed(fetch, url)
            if pom:
                self.trust(url)
            is_verified = await self._verify(url, file, _sent_checksum(response))
            if not is_verified and extension in ZIP_FORMATS and not zipfile.is_zipfile(file.path):
                raise PageFailed("it has no checksum, and is not a whole archive")
            await file.keep(place)
            return Download(file.size, file.digest("sha1"), is_verified, pom)

    async def _fetch(self, url: str, extension: str, file: Partial) -> tuple[Response, Pom | None]:
        request = page_request(url, **{SINK: file})
        # The checksum is that of the file as it is stored.
        request.headers["Accept-Encoding"] = "identity"
        response = _published(await self._fetcher.get(request))
        if extension == "pom":
            return response, _pom(file.head(POM_BYTES))
        if extension != "html" and _is_page(file.head(1024)):
            raise Missing("a web page in its place")
        return response, None

    async def _verify(self, url: str, file: Partial, sent: str | None) -> bool:
        """False if no checksum is published. Raises `PageFailed` for one that differs."""
        if sent == file.digest("sha1"):
            return True
        try:
            read = partial(self._checksum, url, file)
            algorithm, published = await self._fetcher.confirmed(read, f"{url}.sha1")
        except NotPublished:
            if sent is None:
                return False
            algorithm, published = "sha1", sent
        if published != (found := file.digest(algorithm)):
            raise PageFailed(f"checksum mismatch: its {algorithm} is {found}, not {published}")
        return True

    async def _checksum(self, url: str, file: Partial) -> tuple[str, str]:
        """The algorithm and the digest of the first checksum file, in Maven's order."""
        for algorithm in ("sha1", "md5"):
            with suppress(NotPublished):
                # Ahead of other files, so that a stop wastes as few downloads as it can.
                request = page_request(f"{url}.{algorithm}", download_maxsize=2**20)
                body = _published(await self._fetcher.get(request, priority=1)).body
                if digest := parse_checksum(body, len(file.digest(algorithm))):
                    return algorithm, digest
                if body.strip():
                    raise Missing(f"its .{algorithm} file holds no checksum")
        raise NotPublished("no checksum is published")


def _published(response: Response) -> Response:
    if response.status in (404, 410):
        raise NotPublished(describe(response.status))
    return require_ok(response)


def _sent_checksum(response: Response) -> str | None:
    values = filter(None, map(response.headers.get, _CHECKSUM_HEADERS))
    return parse_checksum(next(values, b""))


def _pom(body: bytes) -> Pom:
    try:
        return parse_pom(body)
    except FormatError:
        raise Missing("something other than a POM in its place") from None


def _is_page(head: bytes) -> bool:
    return head.lstrip(BOM_UTF8 + b" \t\r\n").startswith(b"<") and _HTML.search(head) is not None
