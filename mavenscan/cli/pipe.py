"""Finds out whether the program at the other end of a pipe has read what was written."""

import fcntl
import io
import math
import os
import select
import stat
import sys
import termios
import time
from typing import TextIO

# A reader such as `head` takes all that is in the pipe, and exits within this many milliseconds.
_LAST_LOOK = 30


def wait_until_read(stream: TextIO, timeout: float = math.inf) -> None:
    """Return once a pipe is empty and still has a reader. Any other stream needs no wait.

    Raises `BrokenPipeError` if the reader has gone, and `TimeoutError` after `timeout` seconds.
    """
    try:
        descriptor = stream.fileno()
    except io.UnsupportedOperation:
        return
    if not stat.S_ISFIFO(os.fstat(descriptor).st_mode):
        return
    closing, deadline = select.poll(), time.monotonic() + timeout
    closing.register(descriptor, select.POLLERR)
    while True:
        unread = int.from_bytes(fcntl.ioctl(descriptor, termios.FIONREAD, bytes(4)), sys.byteorder)
        if closing.poll(_LAST_LOOK):
            raise BrokenPipeError
        if not unread:
            return
        if time.monotonic() >= deadline:
            raise TimeoutError
