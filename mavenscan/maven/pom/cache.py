"""Keeps the results of resolution's steps between roots, in bounded memory."""

from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

from mavenscan.maven.pom.trace import Trace

T = TypeVar("T")

_ENTRY_BYTES = 800
_USED_BYTES = 50


class Cache(Generic[T]):
    """Drops the results that were used longest ago, once their estimated size passes a limit.

    A result that waits for a file is kept only until `forget_unfetched`.
    """

    def __init__(self, megabytes: float) -> None:
        self._room = megabytes * 1e6
        self._kept: OrderedDict[Hashable, tuple[tuple[T, Trace], int]] = OrderedDict()
        self._unfetched: dict[Hashable, tuple[T, Trace]] = {}

    def get(self, key: Hashable) -> tuple[T, Trace] | None:
        if (entry := self._kept.get(key)) is None:
            return self._unfetched.get(key)
        self._kept.move_to_end(key)
        return entry[0]

    def put(self, key: Hashable, value: T, trace: Trace, size: int = 0) -> tuple[T, Trace]:
        """Keep a result that takes about `size` bytes, and return it."""
        result = value, trace
        if trace.wanted:
            self._unfetched[key] = result
        elif key not in self._kept:
            size += _ENTRY_BYTES + _USED_BYTES * len(trace.used)
            self._kept[key] = result, size
            self._room -= size
            while self._room < 0:
                self._room += self._kept.popitem(last=False)[1][1]
        return result

    def forget_unfetched(self) -> None:
        self._unfetched.clear()
