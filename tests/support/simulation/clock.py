"""A clock that moves only when everything waits, and an event loop that runs on it."""

import asyncio
import math
import selectors
import time
from contextlib import contextmanager
from unittest.mock import patch

# Each turn of the loop takes this long, so that a loop which never sleeps still sees time pass.
TICK = 1e-5


class Clock:
    def __init__(self, start=None):
        # On a whole second, so that stored times are rounded alike in every run.
        self._start = math.ceil(time.time()) if start is None else start
        self._elapsed = 0.0

    def time(self):
        return self._start + self._elapsed

    def monotonic(self):
        return self._elapsed

    def advance(self, seconds):
        self._elapsed += seconds

    sleep = advance

    @contextmanager
    def installed(self):
        """Make this the clock of the whole process."""
        _installed.append(self)
        try:
            with (
                patch.multiple(time, **_STAND_INS),
                # It has imported the function by name.
                patch("scrapy.core.downloader.monotonic", _STAND_INS["monotonic"]),
            ):
                yield self
        finally:
            _installed.pop()


def _stand_in(name):
    """A module that is imported on one clock keeps this function, so it must follow the next."""
    real = getattr(time, name)
    return lambda *seconds: (getattr(_installed[-1], name) if _installed else real)(*seconds)


_installed = []
_STAND_INS = {name: _stand_in(name) for name in ("time", "monotonic", "sleep")}


class VirtualLoop(asyncio.SelectorEventLoop):
    """Where another loop would wait for its next timer, this one moves the clock there."""

    def __init__(self, clock):
        super().__init__(_Selector(clock))
        # After years on the clock, a float cannot tell nanoseconds apart.
        self._clock_resolution = TICK / 10

    def run_in_executor(self, executor, function, *arguments):
        """At once and in this thread, since the clock would run away from another."""
        future = self.create_future()
        try:
            future.set_result(function(*arguments))
        except Exception as error:
            future.set_exception(error)
        return future


class _Selector(selectors.SelectSelector):
    def __init__(self, clock):
        super().__init__()
        self._clock = clock

    def select(self, timeout=None):
        assert timeout is not None, "every task waits for another, and no timer is set"
        self._clock.advance(max(timeout, TICK))
        return []
