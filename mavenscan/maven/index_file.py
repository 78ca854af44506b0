"""Decodes a file of the published index, once it is unpacked.

After a version byte and a time come the records. A record is a count of fields, and a field is a
flag byte, a name with a 2-byte length and a value with a 4-byte length, all big-endian.
"""

import struct

from mavenscan.errors import CutOff, FormatError

# The fields u, i, 1, n and d, undecoded. A removal has its `del` as u, and None as i.
# There are a hundred million of these on Central, so they stay plain tuples.
Record = tuple[bytes, bytes | None, bytes, bytes, bytes]

# The largest real ones list all groups, or all classes of a jar, in a few megabytes.
MAX_RECORD_BYTES = 32 * 1024 * 1024
MAX_FIELDS = 1000
# Of a name or description. Some projects put their whole README there.
MAX_TEXT_BYTES = 4000

_HEADER = struct.Struct(">Bq")
_NUMBER = struct.Struct(">I")
# Nearly every name is one letter, and then this is all of a field but its value.
_SHORT_FIELD = struct.Struct(">xHBI")
_U, _I, _SHA1, _N, _D = b"ui1nd"


class Decoder:
    """Takes the unpacked bytes in pieces of any size."""

    def __init__(self) -> None:
        self.published_at: int | None = None
        # Maven Indexer puts a descriptor into a full file, and none into an increment.
        self.has_descriptor = False
        self._has_header = False
        self._rest = b""

    def feed(self, piece: bytes) -> list[Record]:
        """The records about files that are complete with this piece."""
        data, start = self._rest + piece, 0
        if not self._has_header and len(data) >= _HEADER.size:
            self._read_header(data)
            start = _HEADER.size
        records: list[Record] = []
        self._rest = data[self._read_records(data, start, records) :] if self._has_header else data
        return records

    def close(self) -> None:
        if self._rest or not self._has_header:
            raise CutOff("it ends in the middle of a record")

    def _read_header(self, data: bytes) -> None:
        version, milliseconds = _HEADER.unpack_from(data)
        if version != 1:
            raise FormatError(f"its format version is {version}, and only version 1 is known")
        self.published_at = seconds(milliseconds)
        self._has_header = True

    def _read_records(self, data: bytes, start: int, records: list[Record]) -> int:
        """Returns where the first incomplete record starts."""
        number, short_field, size = _NUMBER.unpack_from, _SHORT_FIELD.unpack_from, len(data)
        at = start
        try:
            while True:
                (fields,) = number(data, start)
                if fields > MAX_FIELDS:
                    raise FormatError(f"a record claims to have {fields:,} fields")
                at = start + 4
                key = info = sha1 = name = description = removed = b""
                for _ in range(fields):
                    name_length, letter, length = short_field(data, at)
                    if name_length != 1:
                        label = data[at + 3 : at + 3 + name_length]
                        (length,) = number(data, at + 3 + name_length)
                        at += 7 + name_length + length
                        if label == b"del":
                            removed = data[at - length : at]
                        self.has_descriptor |= label == b"DESCRIPTOR"
                        continue
                    begin = at + 8
                    at = begin + length
                    if letter == _U:
                        key = data[begin:at]
                    elif letter == _I:
                        info = data[begin:at]
                    elif letter == _SHA1:
                        sha1 = data[begin:at]
                    elif letter == _N:
                        name = data[begin:at][:MAX_TEXT_BYTES]
                    elif letter == _D:
                        description = data[begin:at][:MAX_TEXT_BYTES]
                if at > size:
                    break
                if removed:
                    records.append((removed, None, b"", b"", b""))
                elif key:
                    records.append((key, info, sha1, name, description))
                start = at
        except struct.error:
            pass  # The data ends inside a count or a length.
        if at - start > MAX_RECORD_BYTES:
            raise FormatError(f"a record claims to be {at - start:,} bytes long")
        return start


def text(raw: bytes) -> str:
    """Java's modified UTF-8, which has two bytes for NUL and encodes surrogates one by one."""
    try:
        return raw.decode()
    except UnicodeDecodeError:
        raw = raw.replace(b"\xc0\x80", b"\0")
    try:
        units = raw.decode(errors="surrogatepass").encode("utf-16", "surrogatepass")
    except UnicodeDecodeError:
        return raw.decode(errors="replace")
    return units.decode("utf-16", "replace")


def seconds(milliseconds: int) -> int | None:
    """None for the 0 or -1 of an unknown time, and for one past the year 9999."""
    return milliseconds // 1000 if 0 < milliseconds < 253_402_300_800_000 else None
