"""Requests and replies, and what HTTP's conditions and ranges do to a reply."""

import gzip
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from email.message import Message
from email.utils import mktime_tz, parsedate_tz

VALIDATORS: set[str] = {"ETag", "Last-Modified"}


@dataclass(slots=True)
class Request:
    time: float  # Of its arrival.
    path: str  # Decoded and relative to the repository. Outside it, it starts with a slash.
    target: str  # As it was sent.
    headers: Message = field(repr=False)
    status: int = 0  # Until the reply is chosen, and for good if none is sent.


@dataclass(frozen=True, slots=True)
class Reply:
    status: int = 200
    body: bytes | Iterable[bytes] = b""  # Pieces are streamed, chunked unless a length is given.
    headers: Mapping[str, str] = field(default_factory=dict)
    cut: int | None = None  # Send only this many bytes of the body, then close the connection.
    stall: bool = False  # Fall silent until the server stops: at the cut, or else from the start.
    drop: bool = False  # Close the connection without a word.
    unsized: bool = False  # Announce no length: the body ends where the connection closes.

    @property
    def is_silent(self) -> bool:
        return self.drop or (self.stall and self.cut is None)


HTML = {"Content-Type": "text/html; charset=utf-8"}
NOT_FOUND = Reply(404, b"<html><head><title>404 Not Found</title></head></html>\n", HTML)


def gzipped(reply: Reply) -> Reply:
    """Compress a whole answer, whatever the request's `Accept-Encoding` said."""
    if reply.status != 200 or not isinstance(reply.body, bytes):
        return reply
    headers = {**reply.headers, "Content-Encoding": "gzip"}
    return replace(reply, body=gzip.compress(reply.body, mtime=0), headers=headers)


def conditional(request: Request, body: bytes, headers: dict[str, str]) -> Reply:
    """Answer with nothing, a part or the whole, as RFC 9110 sections 13 and 14 say."""
    validators = {name: text for name, text in headers.items() if name in VALIDATORS}
    if _is_unchanged(request.headers, validators):
        return Reply(304, headers=validators)
    wanted = re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers.get("Range", ""))
    if not wanted or request.headers.get("If-Range") not in (None, *validators.values()):
        return Reply(200, body, headers)
    first, last = int(wanted[1]), min(int(wanted[2] or len(body)), len(body) - 1)
    if first > last:
        return Reply(416, headers={"Content-Range": f"bytes */{len(body)}"})
    part = {"Content-Range": f"bytes {first}-{last}/{len(body)}"}
    return Reply(206, body[first : last + 1], headers | part)


def _is_unchanged(asked: Message, validators: dict[str, str]) -> bool:
    if tags := asked.get("If-None-Match"):
        known = {tag.strip().removeprefix("W/") for tag in tags.split(",")}
        return validators.get("ETag") in known
    since = parsedate_tz(asked.get("If-Modified-Since"))
    modified = since and parsedate_tz(validators.get("Last-Modified"))
    return bool(since and modified and mktime_tz(modified) <= mktime_tz(since))
