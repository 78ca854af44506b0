"""The order of a java.util.HashMap, which settles a few of Maven's ties."""

from collections.abc import Collection
from typing import TypeVar

Key = TypeVar("Key", int, str)


def hash_order(keys: Collection[Key]) -> list[Key]:
    """The order in which Java would give back keys that were added in this order."""
    buckets = 16
    while len(keys) > buckets * 0.75:
        buckets *= 2
    return sorted(keys, key=lambda key: _spread_hash(key) % buckets)


def _spread_hash(key: int | str) -> int:
    code = key if isinstance(key, int) else 0
    for character in key if isinstance(key, str) else "":
        code = (code * 31 + ord(character)) & 0xFFFFFFFF
    return code ^ (code >> 16)
