"""A POM as a file: where it lies, and how to tell it from a cut answer or some other page."""

import re

# Byte-order marks, spacing, the declaration, comments and a DOCTYPE, any of which may be cut off.
_PROLOG = re.compile(
    rb"(?:[\s\xef\xbb\xbf\xfe\xff]++|<\?[^>]*+>?|<!--.*?(?:-->|\Z)"
    rb"|<!DOCTYPE(?:[^>\[]|\[.*?\])*+>?)*+",
    re.DOTALL,
)
_ROOT = re.compile(rb"<([\w:.-]+)")
_COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)", re.DOTALL)
_WEB_PAGE = re.compile(rb"<(?:!doctype\s+html|html|head|body|title|script|meta|h1)[\s>]", re.I)
_BUILD = re.compile(r"(?:^|(?<=-))[0-9]{8}\.[0-9]{6}-[0-9]+$")


def version_directory(version: str) -> str:
    """One build of a snapshot, such as 1.2-20140728.161141-1, lies in 1.2-SNAPSHOT."""
    return _BUILD.sub("SNAPSHOT", version)


def claims_to_be_pom(body: bytes) -> bool:
    """Whether a file begins as a POM does, however broken it is after that."""
    root = _root(body)
    # Maven accepts any root element, and Maven 1 called it <model>.
    if root is None or root.lower() == b"html":
        return False
    return root in (b"project", b"model") or b"<modelVersion>" in _narrow(body)


def is_closed(body: bytes) -> bool:
    """Whether the root element ends, which shows that the file was not cut short."""
    if (root := _root(body)) is None:
        return False
    end = re.compile(rb"</%b\s*>" % re.escape(root))
    # Plugins' configurations can hold a <project> of their own, so the end tag must come last.
    text = _COMMENT.sub(b"", _narrow(body)).rstrip()
    return end.fullmatch(text, max(text.rfind(b"<"), 0)) is not None


def is_web_page(body: bytes) -> bool:
    return _WEB_PAGE.search(body[:2048]) is not None


def _root(body: bytes) -> bytes | None:
    found = _ROOT.match(_PROLOG.sub(b"", _narrow(body[:65536]), count=1))
    return found[1] if found else None


def _narrow(body: bytes) -> bytes:
    """UTF-16 and UTF-32 read as ASCII without their zero bytes."""
    return body.replace(b"\0", b"")
