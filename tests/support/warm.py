"""Starts a console script by forking a process that has done the imports already.

The script still runs in a process of its own, with its own signals, files and exit code, but a
second sooner. The suite starts about a thousand of them.
"""

import multiprocessing
import os
import runpy
import subprocess
import sys
from contextlib import suppress

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tests.support.preloaded"])


class WarmProcess:
    """The part of `subprocess.Popen` that `Process` needs."""

    def __init__(self, command, streams, env, cwd):
        self._command = command
        self._process = _FORKS.Process(target=_run, args=(command, streams, dict(env), cwd))
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired(self._command, timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)


def _run(command, streams, env, cwd):
    os.setsid()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_WRONLY if number else os.O_RDONLY), number)
    sys.stdin = os.fdopen(0, closefd=False)
    sys.stdout = os.fdopen(1, "w", buffering=1, closefd=False)
    sys.argv = command
    runpy.run_path(command[0], run_name="__main__")
