"""scrapy-deltafetch, mended. It remembers which files a destination has had.

The stock class does not start under Scrapy 2.19, records a request before the pipelines have seen
its item, keeps one memory for all destinations, and cannot reopen a file that a kill has torn.
"""

import hashlib
import os
import re
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout
from platformdirs import user_data_path
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import FeedExporter
from scrapy.settings import BaseSettings
from scrapy_deltafetch import DeltaFetch as StockDeltaFetch

from mavenscan.errors import BadInput, MavenscanError

_WHOLE_ENTRY = re.compile(rb"^'[ -~]*', \(\d+, \d+\)\r?\n", re.MULTILINE)


class MemoryFolder:
    """Where one destination's memory lies: outside it, since its content is the user's to delete.

    The format is dbm.dumb. Every Python reads it, and it appends each new key to the disk at once.
    """

    def __init__(self, settings: BaseSettings, dest: Path, spider: str) -> None:
        root = (
            user_data_path("mavenscan")
            / Path(settings.get("DELTAFETCH_DIR") or "deltafetch").expanduser()
        )
        self.path = root / hashlib.sha256(os.fsencode(dest)).hexdigest()[:16]
        self._dest = dest
        self._base = self.path / f"{spider}.db"
        self._index, self._backup = (Path(f"{self._base}.{end}") for end in ("dir", "bak"))
        self._lock = FileLock(self.path / "lock", blocking=False)

    def open(self, *, reset: bool) -> None:
        """Take the folder for this process alone, and leave a sound dbm file in it."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
            if reset:
                for file in (self._backup, self._index, Path(f"{self._base}.dat")):
                    file.unlink(missing_ok=True)
            self._mend()
            Path(f"{self._base}.dat").touch()
        except Timeout:
            raise BadInput(
                f"Another crawl is downloading into {self._dest}. Wait for it, or use another dest."
            ) from None
        except OSError as error:
            raise BadInput(f"DELTAFETCH_DIR: {self.path} cannot be used: {error}") from None

    def close(self) -> None:
        self._lock.release()

    def _mend(self) -> None:
        """Closing renames the index and writes it anew, and a power cut can tear its last line."""
        copies = [file.read_bytes() for file in (self._index, self._backup) if file.exists()]
        entries = max((_WHOLE_ENTRY.findall(copy) for copy in copies), key=len, default=[])
        mended = self.path / "mended"
        with mended.open("wb") as file:
            file.writelines(entries)
            file.flush()
            os.fsync(file.fileno())
        mended.replace(self._index)
        self._backup.unlink(missing_ok=True)


class DeltaFetch(StockDeltaFetch):  # type: ignore[misc]
    # The spider awaits its downloads and yields no requests to filter. It asks `recall` instead.
    process_spider_output = None

    _crawler: Crawler
    _turned_away: set[int]

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        middleware: Self = super().from_crawler(crawler)
        middleware._crawler, middleware._turned_away = crawler, set()
        for signal in (signals.item_dropped, signals.item_error):
            crawler.signals.connect(middleware._turn_away, signal)
        return middleware

    def recall(self, key: str) -> str | None:
        """The note that was recorded with a key, or None if the key is new."""
        # A power cut can keep a key and lose its note.
        note: str = self.db.get(key, b"").strip(b"\0").decode()
        return note or None

    def has_passed(self, item: Any) -> bool:
        """Whether an item that has been through the pipelines came out of the last one."""
        was_turned_away = id(item) in self._turned_away
        self._turned_away.discard(id(item))
        return not was_turned_away

    def record(self, key: str, note: str) -> None:
        try:
            # Or a kill would lose the item of a file that no later run delivers again.
            feeds = self._crawler.get_extension(FeedExporter)
            for slot in feeds.slots if feeds else ():
                if slot.file:
                    slot.file.flush()
            self.db[key] = note
        except OSError as error:
            raise MavenscanError(f"A delivery could not be recorded: {error}") from None
        self.stats.inc_value("deltafetch/stored")

    def _turn_away(self, item: Any) -> None:
        self._turned_away.add(id(item))
