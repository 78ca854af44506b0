"""A feed that is appended to never continues a line that an earlier run left unfinished."""

import json
import logging
import mmap
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from scrapy import Spider
from scrapy.extensions.feedexport import FileFeedStorage

logger = logging.getLogger(__name__)

_LINE_FORMATS = ("jsonlines", "jsonl", "jl", "csv")


class WholeLinesFeedStorage(FileFeedStorage):
    """A full disk or a power cut can tear a feed's last line. This drops it before appending.

    Nothing is lost in `binaries`, which records a file only once its item is in the feed.
    """

    def __init__(self, uri: str, *, feed_options: dict[str, Any] | None = None) -> None:
        super().__init__(uri, feed_options=feed_options)
        options = feed_options or {}
        # A compressed feed, or one in UTF-16, has no lines that could be found in its bytes.
        is_wide = any(bits in str(options.get("encoding")) for bits in ("16", "32"))
        is_plain = not (options.get("postprocessing") or is_wide)
        self._has_lines = is_plain and options.get("format") in _LINE_FORMATS

    def open(self, spider: Spider) -> IO[bytes]:
        path = Path(self.path)
        if self._has_lines and self.write_mode == "ab" and path.is_file() and path.stat().st_size:
            _end_with_a_whole_line(path)
        return super().open(spider)


def _end_with_a_whole_line(path: Path) -> None:
    with path.open("r+b") as file:
        with mmap.mmap(file.fileno(), 0) as content:
            end = content.rfind(b"\n") + 1
            rest = content[end:]
        if not rest:
            return
        with suppress(ValueError):
            if isinstance(json.loads(rest), dict):
                file.seek(end + len(rest))
                file.write(b"\n")
                return
        logger.warning("Dropped the unfinished last line of %s: %r", path, rest[:200])
        file.truncate(end)
