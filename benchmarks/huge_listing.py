"""A listing just under the size limit: how long it can keep a crawl from stopping, and its memory.

    python -m benchmarks.huge_listing [--megabytes 31]

SIGTERM is sent at several moments after the listing was served. A stop's CPU time is shown beside
its duration, since a busy machine stretches only the latter.
"""

import argparse
import signal
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.measure import print_load
from mavenscan.sample import Reply, SampleRepository, SampleServer
from tests.support.project import Project, wait_until

ROW = '<a href="{0}/" title="{0}/">{0}/</a>' + " " * 30 + "-         -\n"
# When to send the signal, in seconds of the crawl's CPU time after the request.
MOMENTS = (0.2, 1, 2, 4, 8)


def listing(megabytes):
    count = int(megabytes * 2**20) // len(ROW.format("n0000000"))
    rows = "".join(ROW.format(f"n{number:07}") for number in range(count))
    return f"<html><title>Central Repository: org/big</title><pre>{rows}</pre></html>".encode()


def stop_after(server, moment):
    """The seconds and CPU seconds from SIGTERM to the exit, and the peak memory in MB."""
    server.log.clear()
    with tempfile.TemporaryDirectory() as folder, Project(Path(folder, "big.db")) as project:
        crawl = project.start("expand", server, path="org/big")
        process = psutil.Process(crawl.pid)

        def cpu():
            return sum(process.cpu_times()[:2])

        wait_until(lambda: any(request.path == "org/big/" for request in server.log), 300)
        due = cpu() + moment
        wait_until(lambda: cpu() >= due or crawl.code is not None, 600)
        if crawl.code is not None:
            return None
        began, first = time.monotonic(), cpu()
        crawl.signal(signal.SIGTERM)
        last, peak = first, 0
        with suppress(psutil.Error, OSError):
            while crawl.code is None:
                status = Path(f"/proc/{crawl.pid}/status").read_text().partition("VmHWM:")[2]
                last, peak = cpu(), int(status.split()[0]) if status else peak
                time.sleep(0.02)
        assert crawl.wait().code == 0, crawl.output
        return time.monotonic() - began, last - first, peak * 1024 / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--megabytes", type=float, default=31)
    page = Reply(200, listing(parser.parse_args().megabytes))
    with SampleServer(SampleRepository()) as server:
        server.intercept = lambda request: page if request.path == "org/big/" else None
        for moment in MOMENTS:
            if cost := stop_after(server, moment):
                print(
                    "After {} s: stopped in {:.1f} s, {:.1f} s of CPU, {:.0f} MB".format(
                        moment, *cost
                    )
                )
            else:
                print(f"After {moment} s: it had finished")
    print_load()


if __name__ == "__main__":
    main()
