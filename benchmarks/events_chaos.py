"""Releases through `watch` to a webhook and Kafka, with kills and outages. It fails on any loss.

python -m benchmarks.events_chaos [--releases N] [--kills N] [--seed N]
"""

import argparse
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks.measure import print_load
from mavenscan.sample import SampleServer
from tests.follows.chaos import run_chaos
from tests.follows.receivers import Kafka, Webhook
from tests.support.project import Project


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--releases", type=int, default=1000)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with ExitStack() as stack:
        enter = stack.enter_context
        project = enter(Project(Path(enter(tempfile.TemporaryDirectory()), "db"), warm=True))
        hook, kafka = enter(Webhook()), enter(Kafka())
        arrivals = run_chaos(
            project, lambda r: enter(SampleServer(r)), hook, kafka, components=25, **vars(options)
        )
    for name, each in zip(("Webhook", "Kafka"), arrivals, strict=True):
        print(f"{name}: all {each.releases:,} releases in order, and {each.repeats:,} repeats")
    refused = len(hook.calls) - len(hook.events)
    print(f"{options.kills} kills. The webhook refused or ignored {refused:,} calls.")
    print_load()


if __name__ == "__main__":
    main()
