"""A clock that moves only when everything waits, and an event loop that runs on it."""

import asyncio
import selectors
import time
from contextlib import contextmanager
from unittest.mock import patch

# Each turn of the loop takes this long, so that a loop which never sleeps still sees time pass.
TICK = 1e-5


class Clock:
    def __init__(self, start=None):
        self._start = time.time() if start is None else start
        self._elapsed = 0.0

    def time(self):
        return self._start + self._elapsed

    def monotonic(self):
        return self._elapsed

    def advance(self, seconds):
        self._elapsed += seconds

    @contextmanager
    def installed(self):
        """Make this the clock of the whole process."""
        with patch.multiple(time, time=self.time, monotonic=self.monotonic, sleep=self.advance):
            yield self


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
