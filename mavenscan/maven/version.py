"""Maven's version order, as in ComparableVersion 3.8.7.

Maven reads a version as a list of numbers and words, whose last item may be another list. A key is
that structure flattened into a tuple, with a marker where each list opens, so that Python can
compare two keys without calling back into this module.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from mavenscan.maven.qualifiers import flavour, is_snapshot, is_stable

__all__ = [
    "VersionKey",
    "flavour",
    "highest",
    "is_snapshot",
    "is_stable",
    "sort_versions",
    "version_key",
]

# Kind, two ranks within the kind, text. Numbers stay text: int() refuses thousands of digits.
_Item = tuple[int, int, int, bytes]
VersionKey = tuple[_Item, ...]

# "Early" is what sorts before the end of a version, as the "-rc" of 1-rc does.
_EARLY_WORD, _EARLY_LIST, _END, _WORD, _LIST, _NUMBER = range(6)
_OPEN_EARLY: _Item = (_EARLY_LIST, 0, 0, b"")
_OPEN: _Item = (_LIST, 0, 0, b"")
_CLOSE: _Item = (_END, 0, 0, b"")
_RELEASE: _Item = (_WORD, 0, 0, b"")
_KNOWN_WORDS: dict[str, _Item] = {
    "alpha": (_EARLY_WORD, 0, 0, b""),
    "beta": (_EARLY_WORD, 1, 0, b""),
    "milestone": (_EARLY_WORD, 2, 0, b""),
    "rc": (_EARLY_WORD, 3, 0, b""),
    "cr": (_EARLY_WORD, 3, 0, b""),
    "snapshot": (_EARLY_WORD, 4, 0, b""),
    "ga": _RELEASE,
    "final": _RELEASE,
    "release": _RELEASE,
    "sp": (_WORD, 1, 0, b""),
}
_INITIALS = {"a": "alpha", "b": "beta", "m": "milestone"}

_ORDINARY = re.compile(r"[0-9]++(?:\.[0-9]++)*+")
# Java looks at UTF-16 units, so it sees no digits beyond U+FFFF.
_DIGITS = re.compile(r"([^\D\U00010000-\U0010ffff]+)")
_SEGMENT = re.compile(r"([^.-]*)([.-]?)")


@lru_cache(maxsize=1 << 15)
def version_key(version: str) -> VersionKey:
    """A key that compares with any other exactly as the two versions do in Maven."""
    if _ORDINARY.fullmatch(version):
        return (*_trimmed([*map(_number, version.split("."))]), _CLOSE)

    lists = [_trimmed(items) for items in _lists(version.lower())]
    while len(lists) > 1 and not lists[-1]:
        lists.pop()
    flat = [*lists[0]]
    for items in lists[1:]:
        flat.append(_OPEN_EARLY if items and items[0][0] == _EARLY_WORD else _OPEN)
        flat += items
    regular = all(items and all(item[0] == _NUMBER for item in items[1:]) for items in lists)
    return (*flat, _CLOSE) if regular else _IrregularKey((*flat, _CLOSE))


def sort_versions(versions: Iterable[str]) -> list[str]:
    """Sort in Maven's order, lowest first.

    That order has ties and cycles. Sorting as text first makes the result the same for any input.
    """
    return sorted(sorted(versions), key=version_key)


def highest(versions: Iterable[str]) -> str | None:
    ordered = sort_versions(versions)
    return ordered[-1] if ordered else None


@lru_cache(maxsize=1 << 12)
def _number(digits: str) -> _Item:
    # Maven picks int, long or BigInteger by this width, and a wider type is always the greater.
    width = len(digits.lstrip("0") or digits)
    if not digits.isascii():
        digits = "".join(str(int(digit)) for digit in digits)
    value = digits.lstrip("0")
    return (_NUMBER, (width > 9) + (width > 18), len(value), value.encode())


def _word(text: str) -> _Item:
    return _KNOWN_WORDS.get(text) or (_WORD, 2, 0, text.encode("utf-16-be", "surrogatepass"))


def _lists(version: str) -> list[list[_Item]]:
    """Maven's nested lists, outermost first."""
    lists: list[list[_Item]] = [[]]
    for segment, separator in _SEGMENT.findall(version):
        if separator and not segment:
            lists[-1].append(_number("0"))
        *pairs, last_word = _DIGITS.split(segment)
        for word, digits in zip(pairs[::2], pairs[1::2], strict=True):
            if word:
                if lists[-1]:
                    lists.append([])
                lists[-1].append(_word(_INITIALS.get(word, word)))
                lists.append([])
            lists[-1].append(_number(digits))
        if last_word:
            if lists[-1] and (pairs or not separator):
                lists.append([])
            lists[-1].append(_word(last_word))
        if separator == "-":
            lists.append([])
    return lists


def _is_null(item: _Item) -> bool:
    return not item[2] if item[0] == _NUMBER else item == _RELEASE


def _trimmed(items: list[_Item]) -> list[_Item]:
    while items and _is_null(items[-1]):
        items.pop()
    return items


class _IrregularKey(VersionKey):
    """The key of a version with an empty list, or a word inside a list. Tuple order fails there.

    Maven's order has cycles through these: 1 < 1-1 < 1.0.alpha.1 < 1. Python asks a subclass first,
    on whichever side of the operator it stands.
    """

    __slots__ = ()

    def __lt__(self, other: tuple[Any, ...]) -> bool:
        return _compare(self, other) < 0

    def __le__(self, other: tuple[Any, ...]) -> bool:
        return _compare(self, other) <= 0

    def __gt__(self, other: tuple[Any, ...]) -> bool:
        return _compare(self, other) > 0

    def __ge__(self, other: tuple[Any, ...]) -> bool:
        return _compare(self, other) >= 0


def _compare(left: VersionKey, right: VersionKey) -> int:
    for at, (ours, theirs) in enumerate(zip(left, right, strict=False)):
        if _CLOSE in (ours, theirs):
            return _sign(left[at:]) - _sign(right[at:])
        ours = _OPEN if ours == _OPEN_EARLY else ours
        theirs = _OPEN if theirs == _OPEN_EARLY else theirs
        if ours != theirs:
            break
    return -1 if ours < theirs else 1


def _sign(rest: VersionKey) -> int:
    """Whether the rest of a version lowers it, raises it, or changes nothing."""
    kind = next(item[0] for item in rest if item != _OPEN and not _is_null(item))
    return (kind > _END) - (kind < _END)
