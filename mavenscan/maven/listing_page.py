"""Tells a directory listing from the other pages that a server may send in its place.

A listing is known by what it is: rows of links to the directory's children, each labelled with its
own name. Its title helps only where the rows cannot, as in an empty directory.
"""

import re
from dataclasses import dataclass
from html import unescape
from urllib.parse import unquote, urlsplit

from mavenscan.errors import CutOff, FormatError

_HEADING = re.compile(r"<(title|h1)\b[^<>]*+>([^<]*+)(</\1\s*+>)?", re.IGNORECASE)
# How most servers' headings begin. The directory's path follows.
_USUAL_HEADING = re.compile(
    r"\s*+(?:(Index\s+of\b|Directory\s+listing\s+for\b)|\w{1,30}\sRepository:)(.*)", re.I | re.S
)
_START = re.compile(r"[\s\ufeff]*+<")
_DOCUMENT_STARTS = ("<!doctype html", "<html", "<head", "<body")
_DOCUMENT_END = re.compile(r"</(?:body|html)\b", re.IGNORECASE)
_LAST_BLOCK = re.compile(r".*<(?:(pre|table|ul)|/(?:pre|table|ul|body|html))\b", re.I | re.S)
_LAST_BLOCK_START = re.compile(r".*<(?:pre|table|ul)\b", re.I | re.S)
_TWO_LINKS = re.compile(r"(?>.*?<a\s){2}", re.I | re.S)
# A heading, a link with its label, any other tag, or else a word of the page's own text.
_PIECE = re.compile(
    r"<(?:title|h1)\b[^<>]*+>([^<]*+)|<a\s[^<>]*+>?[^<]*+|<[^<>]*+>?|([^\W\d_]{2,}+)", re.I
)
_WORD = re.compile(r"[^\W\d_]{2,}")
_COLUMN_WORDS = {"bytes", "KB", "MB", "nbsp"}
# The headings and the notice of a cut are near the top, so a huge page is not searched through.
_TOP = 1 << 16


@dataclass(slots=True)
class Rows:
    """What the links of a page were like."""

    children: int = 0
    directories: int = 0
    # Children that are labelled with their own name, and those that have columns after it too.
    self_labelled: int = 0
    with_columns: int = 0
    has_parent_link: bool = False
    has_dotted_name: bool = False
    has_date: bool = False
    # A link, to anywhere, whose label is its target and ends in a slash.
    has_directory_link: bool = False


def require_listing(page: str, url: str, rows: Rows) -> None:
    """Raise `FormatError` for a page that is no listing, and `CutOff` for one that ends early."""
    if _has_columns(rows) and "</html>" in page[-20:] and _START.match(page):
        return  # Nearly every page is this plain a case.
    headings = _HEADING.findall(page, 0, _TOP)
    usual = [found for _, text, _ in headings if (found := _USUAL_HEADING.match(text))]
    is_named = any(_names_directory(text, url) for _, text, closed in headings if closed)
    is_listing = _has_columns(rows) or _has_usual_heading(usual, url, rows)
    is_listing = is_listing or _is_only_links(page, url, rows, is_named)
    if _START.match(page):
        # Of a listing that was cut early, too little is left to recognise it by its rows.
        has_other_heading = any(tag.lower() == "h1" and closed for tag, _, closed in headings)
        could_be = usual or is_named or not (has_other_heading or _has_prose(page, url, False))
        if (is_listing or could_be) and _is_cut(page, is_listing):
            raise CutOff("the listing is cut off")
        if is_listing:
            return
    raise FormatError("the page is not a directory listing")


def is_partial(page: str) -> bool:
    """Whether the page has the notice with which Nexus 3 leaves out the rows past 10,000."""
    return any("There may be additional items" in part for part in (page[:_TOP], page[-_TOP:]))


def _has_columns(rows: Rows) -> bool:
    return 2 * rows.with_columns > rows.children


def _has_usual_heading(usual: list[re.Match[str]], url: str, rows: Rows) -> bool:
    """A heading alone proves little: "Central Repository: access denied" is one too."""
    if usual and (
        rows.with_columns or rows.has_date or rows.has_parent_link or rows.has_directory_link
    ):
        return True
    return any(found[1] and _names_directory(found[2], url, or_root=True) for found in usual)


def _is_only_links(page: str, url: str, rows: Rows, is_named: bool) -> bool:
    """Whether a page holds nothing but links that are labelled with their own names."""
    if rows.self_labelled < rows.children:
        return False
    if not (rows.directories or rows.has_dotted_name or rows.has_parent_link):
        return False
    # With enough rows to go by, the heading may say anything.
    is_plain = rows.children and (is_named or rows.has_parent_link or rows.directories > 1)
    return not _has_prose(page, url, count_headings=not is_plain)


def _has_prose(page: str, url: str, count_headings: bool) -> bool:
    """Whether there are words outside the links, other than those of the path and of columns."""
    expected = {*_COLUMN_WORDS, *_WORD.findall(unquote(urlsplit(url).path))}
    for piece in _PIECE.finditer(page):
        heading, word = piece.groups()
        if word and word not in expected:
            return True
        if heading and count_headings and not expected.issuperset(_WORD.findall(heading)):
            return True
    return False


def _names_directory(heading: str, url: str, *, or_root: bool = False) -> bool:
    """Whether a heading ends in the directory's name. A proxy may have changed the rest."""
    text = unescape(heading).strip()
    name = text.rstrip("/").rpartition("/")[2]
    if not name:
        return or_root or text == "/"
    names = (name, unquote(name), name.rpartition(" ")[2])
    return unquote(url).endswith(tuple(f"/{each}/" for each in names))


def _is_cut(page: str, is_listing: bool) -> bool:
    block = _LAST_BLOCK.match(page)
    if is_listing and block and block[1]:
        return True
    top = page[:_TOP].lstrip("\ufeff \t\r\n").lower()
    is_document = any(start in top or start.startswith(top) for start in _DOCUMENT_STARTS)
    if not (is_document or top.startswith("<title")) or _DOCUMENT_END.search(page[-_TOP:]):
        return False
    # HTML lets a page leave out its closing tags. It is whole if a block of rows has ended, unless
    # each row is a block of its own, as on the Gradle plugin portal.
    start = _LAST_BLOCK_START.match(page)
    return not (block and not block[1] and start and _TWO_LINKS.match(page, start.end()))
