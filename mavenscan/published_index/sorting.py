"""Reads a whole index file and hands it out component by component, in bounded memory.

A component's records can lie anywhere in a file, and gzip's checksum comes at its very end. So the
file is first sorted into a scratch file, and the catalog sees nothing of one that proves damaged.
"""

import gzip
import heapq
import marshal
import math
import zlib
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO

from mavenscan.errors import CutOff, FormatError
from mavenscan.maven.index_file import Decoder, Record
from mavenscan.maven.index_records import component_path

# Some of one component's records, whose u has lost the group and the artifact.
_Piece = tuple[str, list[Record]]

# The largest real listing has under 10,000 versions.
MAX_COMPONENT_RECORDS = 400_000
# Of a record's u, i and SHA-1 together.
_MAX_KEY_BYTES = 4000
_READ_BYTES = 256 * 1024
# What is sorted in memory at once, and what the merge holds of each such run.
_RUN_RECORDS, _RUN_BYTES, _PAGE_RECORDS = 150_000, 64 * 1024 * 1024, 100


class SortedIndex:
    def __init__(self, scratch: BinaryIO, scope_path: str) -> None:
        self.decoder = Decoder()
        self.records = 0
        self.skipped = 0
        # The components that `after` has come by.
        self.passed = 0
        self._scratch, self._scope_path = scratch, scope_path
        self._run: dict[tuple[bytes, bytes], list[Record]] = {}
        # A description is repeated for every file of every version, and is stored once a page.
        self._texts: dict[bytes, bytes] = {}
        self._extents: list[tuple[int, int]] = []
        self._seen = bytearray(1 << 22)

    @property
    def components(self) -> int:
        """An estimate, by linear counting: a set of all paths would grow with the file."""
        slots = len(self._seen)
        return round(slots * math.log(slots / max(self._seen.count(0), 1)))

    def read(self, packed: BinaryIO) -> Iterator[None]:
        """Take in a file. It pauses every few milliseconds."""
        records, size = 0, 0
        for piece in _unpacked(packed):
            found = self.decoder.feed(piece)
            self._collect(found)
            self.records += len(found)
            records, size = records + len(found), size + len(piece)
            if records >= _RUN_RECORDS or size >= _RUN_BYTES:
                self._write_run()
                records, size = 0, 0
            yield
        self.decoder.close()
        self._write_run()

    def after(self, reached: str) -> Iterator[tuple[str, list[Record] | None]]:
        """Paths in order, each with its records in the file's order, or None if too many."""
        runs = [self._read_run(*extent) for extent in self._extents]
        for path, pieces in groupby(heapq.merge(*runs, key=itemgetter(0)), key=itemgetter(0)):
            self.passed += 1
            if path <= reached:
                continue
            records: list[Record] = []
            for _, piece in pieces:
                if len(records) <= MAX_COMPONENT_RECORDS:
                    records += piece
            yield path, records if len(records) <= MAX_COMPONENT_RECORDS else None

    def _collect(self, records: list[Record]) -> None:
        run, shared = self._run, self._texts.setdefault
        for key, info, sha1, name, about in records:
            names = key.split(b"|", 2)
            if len(names) < 3 or len(key) + len(info or b"") + len(sha1) > _MAX_KEY_BYTES:
                self.skipped += 1
                continue
            record = (names[2], info, sha1, shared(name, name), shared(about, about))
            run.setdefault((names[0], names[1]), []).append(record)

    def _write_run(self) -> None:
        pieces = []
        for (group, artifact), records in self._run.items():
            if (path := component_path(group, artifact)) is None:
                self.skipped += len(records)
            elif path.startswith(self._scope_path):
                pieces.append((path, records))
                self._seen[zlib.crc32(path.encode()) % len(self._seen)] = 1
        pieces.sort(key=itemgetter(0))
        start = self._scratch.tell()
        for page in _pages(pieces):
            data = marshal.dumps(page)
            self._scratch.write(len(data).to_bytes(4) + data)
        self._extents.append((start, self._scratch.tell()))
        self._run, self._texts = {}, {}

    def _read_run(self, at: int, end: int) -> Iterator[_Piece]:
        while at < end:
            self._scratch.seek(at)
            size = int.from_bytes(self._scratch.read(4))
            at += 4 + size
            yield from marshal.loads(self._scratch.read(size))


def time_of(file: Path) -> int | None:
    """The time in a file's header."""
    decoder = Decoder()
    with file.open("rb") as packed:
        decoder.feed(next(_unpacked(packed), b""))
    return decoder.published_at


def _pages(pieces: list[_Piece]) -> Iterator[list[_Piece]]:
    page, count = [], 0
    for path, records in pieces:
        for start in range(0, len(records), _PAGE_RECORDS):
            page.append((path, records[start : start + _PAGE_RECORDS]))
            count += len(page[-1][1])
            if count >= _PAGE_RECORDS:
                yield page
                page, count = [], 0
    yield page


def _unpacked(packed: BinaryIO) -> Iterator[bytes]:
    try:
        with gzip.GzipFile(fileobj=packed) as file:
            while piece := file.read(_READ_BYTES):
                yield piece
    except EOFError:
        raise CutOff("it is truncated") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise FormatError(f"it is corrupt, or no gzip file ({error})") from None
