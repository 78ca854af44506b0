"""The folder that files are delivered to. A file has its name there only when it is whole."""

import asyncio
import errno
import hashlib
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from scrapy.http import Headers

from mavenscan.errors import BadInput, MavenscanError
from mavenscan.fetch.faults import PageFailed
from mavenscan.maven.listing import is_name
from mavenscan.text import in_units

PARTIALS = ".mavenscan-partial"

# These are about one file's name. Any other error, such as a full disk, would meet every file.
_NAME_ERRORS = (errno.ENAMETOOLONG, errno.ENOTDIR, errno.EISDIR, errno.EEXIST, errno.EINVAL)


class Full(Exception):
    """A file would take this run past `max_bytes`."""


class Destination:
    def __init__(self, folder: Path, max_bytes: int | None) -> None:
        self.folder = folder
        self.max_bytes = max_bytes
        self._promised = 0
        self._partials = folder / PARTIALS

    def open(self) -> None:
        """Check that files can be written, and clear away what a killed run has left."""
        self.close()
        try:
            self._partials.mkdir(parents=True)
        except OSError as error:
            raise BadInput(f"dest: {self.folder} cannot be written to: {error.strerror}") from None

    def close(self) -> None:
        shutil.rmtree(self._partials, ignore_errors=True)

    def place_of(self, path: str) -> Path:
        """Where a path that was made of a repository's names belongs."""
        place = self.folder / path
        is_plain = all(map(is_name, path.split("/")))
        if not is_plain or not Path(os.path.realpath(place)).is_relative_to(self.folder):
            raise PageFailed("its name is no plain path inside dest")
        return place

    def promise(self, size: int, more: int) -> None:
        """Count `more` bytes against the cap, for a file that then has `size`."""
        if self.max_bytes is not None and more > 0:
            if size > self.max_bytes:
                raise PageFailed(f"it alone is larger than max_bytes, {in_units(self.max_bytes)}")
            if self._promised + more > self.max_bytes:
                raise Full
        self._promised += more

    @contextmanager
    def partial(self) -> Iterator["Partial"]:
        """A file to download into, which is removed unless it is kept."""
        path = self._partials / uuid.uuid4().hex
        try:
            # The user may empty the folder at any time.
            self._partials.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                partial = Partial(self, path, file)
                try:
                    yield partial
                finally:
                    partial.release_unused()
        except OSError as error:
            if error.errno in (*_NAME_ERRORS, errno.ENOENT):
                raise PageFailed(f"it cannot be saved: {error.strerror}") from None
            raise MavenscanError(f"{self.folder} cannot be written to: {error}") from None
        finally:
            with suppress(OSError):
                path.unlink()


class Partial:
    """A download on its way. It is the download handler's `Sink`."""

    def __init__(self, destination: Destination, path: Path, file: BinaryIO) -> None:
        self.path = path
        self._destination, self._file = destination, file
        self._promised = 0
        self._restart()

    def begin(self, status: int, headers: Headers) -> None:
        self.release_unused()
        self._restart()
        length = headers.get("Content-Length") or b""
        self._promise(int(length) if length.isdigit() else 0)

    def write(self, chunk: bytes) -> None:
        self._promise(self.size + len(chunk))
        self._file.write(chunk)
        self._file.flush()
        self.size += len(chunk)
        for digest in self._digests.values():
            digest.update(chunk)

    def digest(self, algorithm: str) -> str:
        return self._digests[algorithm].hexdigest()

    def head(self, size: int) -> bytes:
        with self.path.open("rb") as file:
            return file.read(size)

    async def keep(self, place: Path) -> None:
        """Give the file its name, so that it outlasts a power cut."""
        await asyncio.to_thread(os.fsync, self._file.fileno())
        self._file.close()
        place.parent.mkdir(parents=True, exist_ok=True)
        self.path.replace(place)
        # Not every system can sync a directory.
        with suppress(OSError):
            directory = os.open(place.parent, os.O_RDONLY)
            try:
                os.fsync(directory)
            finally:
                os.close(directory)

    def release_unused(self) -> None:
        """Bytes that came count against the cap, kept or not. Those only announced do not."""
        self._destination.promise(self.size, min(0, self.size - self._promised))
        self._promised = 0

    def _promise(self, size: int) -> None:
        if size > self._promised:
            self._destination.promise(size, size - self._promised)
            self._promised = size

    def _restart(self) -> None:
        self._file.seek(0)
        self._file.truncate()
        self.size = 0
        self._digests = {name: hashlib.new(name, usedforsecurity=False) for name in ("sha1", "md5")}
