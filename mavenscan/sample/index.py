"""Writes a sample repository's published index, as Maven Indexer would."""

import gzip
import hashlib
import io
import struct
import time
from collections.abc import Iterable, Mapping
from typing import BinaryIO

from mavenscan.sample.files import version_files
from mavenscan.sample.model import Component, Release
from mavenscan.sample.repository import SampleRepository

Fields = Mapping[str, str]

PREFIX = ".index/nexus-maven-repository-index"
DESCRIPTOR = {"DESCRIPTOR": "NexusIndex", "IDXINFO": "1.0|sample"}
INCREMENTS_KEPT = 30


def write_index(file: BinaryIO, records: Iterable[Fields], at: int) -> None:
    with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed, io.BufferedWriter(packed) as out:
        out.write(struct.pack(">bq", 1, at * 1000))
        for record in records:
            out.write(struct.pack(">i", len(record)))
            for name, text in record.items():
                label, value = _java_utf8(name), _java_utf8(text)
                out.write(struct.pack(">bH", 5, len(label)) + label)
                out.write(struct.pack(">i", len(value)) + value)


def index_bytes(records: Iterable[Fields], at: int) -> bytes:
    file = io.BytesIO()
    write_index(file, records, at)
    return file.getvalue()


class SampleIndex:
    """Each `publish` rewrites the full file, and after the first adds an increment."""

    def __init__(self, repository: SampleRepository, *, like_central: bool = False) -> None:
        """Central describes a version's checksum or Gradle module in place of its main file."""
        self.repository = repository
        self._like_central = like_central
        self.published_at = 0
        self._chain = 0
        self._last = 0
        self._records: dict[str, Fields] = {}

    def publish(self, at: float | None = None, *, new_chain: bool = False) -> None:
        at = self.published_at = max(self.published_at + 1, int(time.time() if at is None else at))
        with self.repository.lock:
            before, self._records = self._records, self._current_records()
            if new_chain or not self._chain:
                self._chain, self._last = at * 1000, 0
            else:
                self._last += 1
                removed = [{"del": key} for key in before if key not in self._records]
                added = [each for key, each in self._records.items() if each != before.get(key)]
                self._put(f"{self._last}.gz", index_bytes([*removed, *added], at))
            self._put("gz", index_bytes([*self._records.values(), DESCRIPTOR], at))
            self._put("properties", self._properties().encode())

    def _current_records(self) -> dict[str, Fields]:
        """In the order of deployment, which scatters a component's records as on Central."""
        every = [(r, c) for c in self.repository.components.values() for r in c.releases.values()]
        every.sort(key=lambda pair: pair[0].at)
        records = (each for r, c in every for each in _records(c, r))
        if self._like_central:
            records = (odd for each in records for odd in _as_on_central(each))
        return {each["u"]: each for each in records}

    def _properties(self) -> str:
        kept = range(self._last, max(self._last - INCREMENTS_KEPT, 0), -1)
        values = {
            "id": "sample",
            "chain-id": self._chain,
            "timestamp": time.strftime("%Y%m%d%H%M%S.000 +0000", time.gmtime(self.published_at)),
            "last-incremental": self._last,
            **{f"incremental-{place}": number for place, number in enumerate(kept)},
        }
        return "".join(f"nexus.index.{name}={value}\n" for name, value in values.items())

    def _put(self, suffix: str, body: bytes) -> None:
        self.repository.put(f"{PREFIX}.{suffix}", body)
        self.repository.put(f"{PREFIX}.{suffix}.sha1", hashlib.sha1(body).hexdigest().encode())


def _records(component: Component, release: Release) -> Iterable[Fields]:
    """One for the main file, which is the POM if there is no jar, and one for each classifier."""
    files = version_files(component, release)
    jars = {name: file for name, file in files.items() if name.endswith(".jar")}
    poms = {name: file for name, file in files.items() if name.endswith(".pom")}
    for name, file in (jars or poms).items():
        stem, _, extension = name.rpartition(".")
        classifier = next((c for c in ("sources", "javadoc") if stem.endswith(f"-{c}")), None)
        kind = f"{classifier}|{extension}" if classifier else "NA"
        packaging = extension if classifier else release.packaging
        yield {
            "u": f"{component.group}|{component.artifact}|{release.version}|{kind}",
            "i": f"{packaging}|{release.at * 1000}|{len(file.body)}|0|0|0|{extension}",
            "n": component.artifact.replace("-", " ").title(),
            "d": f"{component.artifact} as of {release.version}",
            "1": hashlib.sha1(file.body).hexdigest(),
        }


def _as_on_central(record: Fields) -> Iterable[Fields]:
    packaging, at, *_ = record["i"].split("|")
    if record["u"].endswith("|NA"):
        extension = "pom.sha512" if packaging == "pom" else "module"
        key = f"{record['u']}|{extension}"
    else:
        yield record
        extension, key = "jar.sha512", f"{record['u']}.sha512"
    sha1 = hashlib.sha1(key.encode()).hexdigest()
    yield {**record, "u": key, "i": f"{extension}|{at}|128|0|0|0|{extension}", "1": sha1}


def _java_utf8(text: str) -> bytes:
    if not text.isascii():
        units = text.encode("utf-16-be", "surrogatepass")
        text = "".join(chr(unit) for (unit,) in struct.iter_unpack(">H", units))
    return text.encode("utf-8", "surrogatepass").replace(b"\0", b"\xc0\x80")
