"""The files of a folder's scrapy-deltafetch record, and the lock that lets one process change it.

They lie outside the folder, whose content the user may delete. The format is dbm.dumb, because
every Python reads it and it writes each new key to disk at once.
"""

import ast
import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout
from platformdirs import user_data_path

from mavenscan.errors import BadInput

# scrapy-deltafetch names its file after the spider. All who deliver to a folder share this one.
SPIDER = "binaries"
# The note for a file that is not published. Any other note means that the file was delivered.
ABSENT = "absent"

_WHOLE_LINE = re.compile(rb"'[ -~]*', \(\d+, \d+\)\r?\n")


class FolderBusy(BadInput):
    """Another process is downloading into the folder, or pruning it."""


def folder_id(dest: Path) -> str:
    return hashlib.sha256(os.fsencode(dest)).hexdigest()[:16]


@dataclass(frozen=True, slots=True)
class RecordFiles:
    dest: Path
    path: Path

    @classmethod
    def of(cls, dest: Path, deltafetch_dir: str | None = None) -> Self:
        root = user_data_path("mavenscan") / Path(deltafetch_dir or "deltafetch").expanduser()
        return cls(dest, root / folder_id(dest))

    @contextmanager
    def lock(self) -> Iterator[None]:
        with ExitStack() as held:
            with self._restating_errors():
                self.path.mkdir(parents=True, exist_ok=True)
                held.enter_context(FileLock(self.path / "lock", blocking=False))
            yield

    def mend(self, *, reset: bool = False) -> None:
        """Leave a record that dbm can open, whatever a kill or a power cut did to it."""
        with self._restating_errors():
            if reset:
                for ending in ("bak", "dir", "dat"):
                    self._file(ending).unlink(missing_ok=True)
            mended = self.path / "mended"
            with mended.open("wb") as file:
                file.writelines(self._index_lines())
                file.flush()
                os.fsync(file.fileno())
            mended.replace(self._file("dir"))
            self._file("bak").unlink(missing_ok=True)
            self._file("dat").touch()

    def notes(self) -> Iterator[tuple[str, str]]:
        """Each key with its note. Unlike dbm, this does not hold all keys in memory."""
        if self._file("dat").exists():
            with self._restating_errors(), self._file("dat").open("rb") as values:
                for line in self._index_lines():
                    key, (position, size) = ast.literal_eval(line.decode())
                    values.seek(position)
                    if note := decode_note(values.read(size)):
                        yield key, note

    def _file(self, ending: str) -> Path:
        return self.path / f"{SPIDER}.db.{ending}"

    def _index_lines(self) -> Iterator[bytes]:
        """dbm closes by renaming its index and writing it anew, so the backup can be the fuller."""
        copies = [file for file in map(self._file, ("dir", "bak")) if file.exists()]
        if len(copies) > 1:
            copies = [max(copies, key=lambda file: sum(1 for _ in _whole_lines(file)))]
        for file in copies:
            yield from _whole_lines(file)

    @contextmanager
    def _restating_errors(self) -> Iterator[None]:
        try:
            yield
        except Timeout:
            raise FolderBusy(
                f"Another crawl is downloading into {self.dest}, or it is being pruned. "
                "Wait for that to end."
            ) from None
        except OSError as error:
            raise BadInput(f"DELTAFETCH_DIR: {self.path} cannot be used: {error}") from None


def decode_note(value: bytes) -> str | None:
    """A note that was forgotten, or that a power cut lost, is all zeros."""
    return value.strip(b"\0").decode(errors="replace") or None


def _whole_lines(index: Path) -> Iterator[bytes]:
    with index.open("rb") as lines:
        yield from filter(_WHOLE_LINE.fullmatch, lines)
