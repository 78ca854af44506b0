"""Downloads a file of the published index to disk, and carries on where it was cut."""

import asyncio
import hashlib
import logging
import re
import shutil
from pathlib import Path

from scrapy.http import Headers

from mavenscan.crawl.run import Run
from mavenscan.errors import FormatError, MavenscanError
from mavenscan.fetch.dialects import Get, page_request, require_ok
from mavenscan.fetch.faults import Missing, PageFailed
from mavenscan.fetch.handler import SINK
from mavenscan.planning.retry import QUICK_RETRIES
from mavenscan.text import in_units

logger = logging.getLogger(__name__)

# The room that a first import takes, as a multiple of the packed file: scratch file and catalog.
IMPORT_ROOM = 8
_CONTENT_RANGE = re.compile(r"bytes (\d{1,18})-\d+/(\d{1,18}|\*)")


class _Repeated(PageFailed):
    """The request was sent again after an outage, and asks for bytes that are here already."""


class Download:
    """It is its request's `Sink`. The file gets its name only once it is whole and verified."""

    def __init__(self, run: Run, get: Get, url: str, file: Path) -> None:
        self._run, self._get, self._url, self._file = run, get, url, file
        self._part = file.with_suffix(".part")
        # What the server called the file whose beginning `_part` holds.
        self._validator = file.with_suffix(".validator")
        self._asked_from = self._size = 0
        self._total: int | None = None

    async def fetch(self) -> None:
        if self._file.exists():
            return
        self._file.parent.mkdir(parents=True, exist_ok=True)
        was_begun = self._resume_at() > 0
        await self._transfer()
        if await self._matches_checksum():
            self._part.rename(self._file)
            self._validator.unlink(missing_ok=True)
            return
        self._part.unlink()
        self._validator.unlink(missing_ok=True)
        if not was_begun:
            raise FormatError("it does not match its published checksum")
        # A power failure can leave a beginning that is not what was written.
        logger.warning("%s does not match its checksum. Downloading it anew.", self._url)
        await self.fetch()

    def begin(self, status: int, headers: Headers) -> None:
        if _header(headers, "Content-Type").startswith("text/html"):
            raise Missing("some other page in its place")
        if self._resume_at() != self._asked_from:
            raise _Repeated("the answer was cut off")
        length = _header(headers, "Content-Length")
        start, total = "0", length
        if status == 206:
            part = _CONTENT_RANGE.fullmatch(_header(headers, "Content-Range"))
            if part is None or int(part[1]) > self._asked_from:
                self._part.unlink(missing_ok=True)
                raise PageFailed("another part than the one asked for", lasting=False)
            start, total = part.groups()
        self._size, self._total = int(start), int(total) if total.isdecimal() else None
        with self._part.open("ab") as file:
            file.truncate(self._size)
        if status == 200:
            # If-Range takes no weak ETag.
            etag = _header(headers, "ETag")
            validator = etag if etag.startswith('"') else _header(headers, "Last-Modified")
            self._validator.write_text(validator)
        self._check_room()

    def write(self, chunk: bytes) -> None:
        with self._part.open("ab") as file:
            file.write(chunk)
        self._size += len(chunk)
        of_total = f" of {in_units(self._total)}" if self._total else ""
        self._run.activity = f"downloading {self._file.name}: {in_units(self._size)}{of_total}"

    async def _transfer(self) -> None:
        """Ask again for as long as that gets further."""
        failures, furthest = 0, self._resume_at()
        while True:
            try:
                return await self._request()
            except PageFailed as fault:
                failures = 0 if self._resume_at() > furthest else failures + 1
                furthest = max(furthest, self._resume_at())
                if fault.failure.lasting and not isinstance(fault, _Repeated):
                    raise
                if failures > QUICK_RETRIES:
                    raise PageFailed(str(fault), lasting=False) from None
                logger.warning("%s: %s. Trying again.", self._url, fault)
                await self._run.sleep(self._run.config.retry_seconds * failures)

    async def _request(self) -> None:
        request = page_request(self._url, **{SINK: self})
        request.headers["Accept-Encoding"] = "identity"
        self._asked_from = self._resume_at()
        if self._asked_from:
            request.headers["Range"] = f"bytes={self._asked_from}-"
            request.headers["If-Range"] = self._validator.read_text()
        response = await self._get(request)
        if response.status == 416 and self._asked_from:
            if _header(response.headers, "Content-Range") == f"bytes */{self._asked_from}":
                return
            self._part.unlink()
            raise PageFailed("the file has become shorter", lasting=False)
        if response.status != 206:
            require_ok(response)
        if self._total is not None and self._size < self._total:
            raise PageFailed("only a part came", lasting=False)

    def _resume_at(self) -> int:
        """Without a validator there is no telling whether the rest would be of the same file."""
        can_resume = self._part.exists() and self._validator.exists()
        return self._part.stat().st_size if can_resume and self._validator.stat().st_size else 0

    def _check_room(self) -> None:
        if self._total is None:
            logger.info("Downloading %s, whose size the server does not tell", self._url)
            return
        folder, left = self._file.parent, self._total - self._size
        free = shutil.disk_usage(folder).free
        room = f"{folder} has {in_units(free)} free"
        if left > free:
            raise MavenscanError(
                f"Not enough disk space: {self._url} needs {in_units(left)}, and {room}."
            )
        resumed = f", from {in_units(self._size)} on" if self._size else ""
        logger.info("Downloading %s (%s%s); %s", self._url, in_units(self._total), resumed, room)
        if left + IMPORT_ROOM * self._total > free:
            needed = in_units(IMPORT_ROOM * self._total)
            logger.warning("Importing all of it takes about %s more, which is not free.", needed)

    async def _matches_checksum(self) -> bool:
        """True also if none is published. gzip's own is checked in any case."""
        for algorithm in ("sha1", "md5"):
            digest = hashlib.new(algorithm, usedforsecurity=False)
            if published := await self._checksum(algorithm, 2 * digest.digest_size):
                self._run.activity = f"verifying {self._file.name}"
                with self._part.open("rb") as file:
                    while piece := file.read(1 << 22):
                        digest.update(piece)
                        await asyncio.sleep(0)
                return digest.hexdigest() == published
        return True

    async def _checksum(self, algorithm: str, digits: int) -> str | None:
        request = page_request(f"{self._url}.{algorithm}", download_maxsize=4096)
        try:
            body = require_ok(await self._get(request)).body
        except PageFailed as fault:
            if fault.failure.lasting:
                return None
            raise
        found = re.search(rb"\b[0-9a-f]{%d}\b" % digits, body.lower())
        return found[0].decode() if found and b"<" not in body else None


def _header(headers: Headers, name: str) -> str:
    value = (headers.get(name) or b"").decode("latin-1")
    return value if value.isascii() and value.isprintable() else ""
