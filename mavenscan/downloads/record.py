"""scrapy-deltafetch's record of what a folder has had. A key is a file's URL.

The stock middleware does not start under Scrapy 2.19. It also records a request before the
pipelines have seen its item, and keeps one record for all folders. So this subclass is opened for
one folder, and is asked before each download.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy_deltafetch import DeltaFetch

from mavenscan.downloads.locations import Location
from mavenscan.downloads.record_files import ABSENT, SPIDER, RecordFiles, decode_note
from mavenscan.errors import MavenscanError


class Record(DeltaFetch):  # type: ignore[misc]
    @classmethod
    @contextmanager
    def open(cls, files: RecordFiles, crawler: Crawler, *, reset: bool = False) -> Iterator[Self]:
        owner = Spider(SPIDER)
        with files.lock():
            files.mend(reset=reset)
            record = cls(files.path, stats=crawler.stats)
            record.spider_opened(owner)
            try:
                yield record
            finally:
                with _restating_errors():
                    record.spider_closed(owner)

    def note(self, location: Location) -> str | None:
        """What was recorded for a file, or None if it is new.

        A snapshot's build is not new if a later one was delivered. Metadata that goes back to an
        earlier build usually comes from a stale cache.
        """
        if location.build and (delivered := self._read(location.build_key)):
            build, _, note = delivered.partition(" ")
            if location.build <= build:
                return note or None
        return self._read(location.key)

    def add(self, location: Location, note: str) -> None:
        if location.build and note != ABSENT:
            self._write(location.build_key, f"{location.build} {note}".encode())
        else:
            self._write(location.key, note.encode())
        self.stats.inc_value("deltafetch/stored")

    def copy(self, notes: Iterable[tuple[str, str]]) -> None:
        """Take over keys and their notes from another record."""
        for key, note in notes:
            self._write(key, note.encode())

    def forget(self, location: Location) -> None:
        for key in (location.key, location.build_key):
            if key in self.db:
                self._write(key, b"")

    def forget_where(self, is_meant: Callable[[str], bool]) -> None:
        """Notes are blanked, because dbm rewrites its whole index to delete a key."""
        for key in filter(is_meant, map(bytes.decode, self.db)):
            self._write(key, b"")

    def _read(self, key: str) -> str | None:
        return decode_note(self.db.get(key, b""))

    def _write(self, key: str, value: bytes) -> None:
        """After a kill, dbm reads a changed value with its old length. So it is never shorter."""
        with _restating_errors():
            self.db[key] = value.ljust(len(self.db.get(key, b"")), b"\0")


@contextmanager
def _restating_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MavenscanError(f"A delivery could not be recorded: {error}") from None
