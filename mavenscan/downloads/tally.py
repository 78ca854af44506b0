"""What a run has delivered, or in a dry run would, and the last lines that say so."""

from collections import Counter
from dataclasses import dataclass, field

from mavenscan.items import Binary
from mavenscan.planning.politeness import Limits
from mavenscan.text import counted, in_units, printable
from mavenscan.times import DAY, span

# The log and the feed have all failures. The last lines repeat this many.
SHOWN = 10


@dataclass(slots=True)
class Tally:
    versions: int = 0
    statuses: Counter[str] = field(default_factory=Counter)
    size: int = 0
    # Files that an earlier run has dealt with, and items that a pipeline dropped or raised on.
    remembered: int = 0
    turned_away: int = 0
    first_failures: list[str] = field(default_factory=list)

    @property
    def delivered(self) -> int:
        return self.statuses["verified"] + self.statuses["unverified"]

    def count(self, item: Binary) -> None:
        self.statuses[item.status] += 1
        self.size += item.size or 0
        if item.status == "failed" and len(self.first_failures) < SHOWN:
            self.first_failures.append(describe(item))

    def brief(self) -> str:
        files = f"{counted(self.delivered, 'file')} ({in_units(self.size)})"
        return f"{files} of {counted(self.versions, 'version')}"

    def summary(self) -> str:
        counts = {
            "verified": self.statuses["verified"],
            "unverified": self.statuses["unverified"],
            "not published": self.statuses["absent"],
            "failed": self.statuses["failed"],
            "had before": self.remembered,
        }
        shown = ", ".join(f"{n:,} {what}" for what, n in counts.items() if n or what == "failed")
        return f"Downloaded {self.brief()}: {shown}."

    def problems(self) -> list[str]:
        lines = [f"  {failure}" for failure in self.first_failures]
        if more := self.statuses["failed"] - len(self.first_failures):
            lines.append(f"  and {more:,} more, which are in the log")
        if self.turned_away:
            items = counted(self.turned_away, "item")
            lines.append(f"A pipeline dropped or failed on {items}, which the next run repeats.")
        return lines


@dataclass(slots=True)
class Estimate:
    versions: int = 0
    snapshots: int = 0
    remembered: int = 0
    files: int = 0
    # Of those files whose size the catalog has.
    sized: int = 0
    size: int = 0

    def count(self, sizes: list[int | None], remembered: int, is_snapshot: bool) -> None:
        """Add a version, with a size for each file that would be downloaded."""
        known = [size for size in sizes if size is not None]
        self.versions += 1
        self.snapshots += is_snapshot
        self.remembered += remembered
        self.files += len(sizes)
        self.sized += len(known)
        self.size += sum(known)

    def lines(self, limits: Limits) -> list[str]:
        files, versions = counted(self.files, "file"), counted(self.versions, "version")
        lines = [f"Would download {files} of {versions}; {self.remembered:,} had before."]
        if not self.files:
            return lines
        known = f"{in_units(self.size)} for the {self.sized:,} whose size is known"
        lines.append(f"Size: {known if self.sized else 'not known'}.")
        requests = 2 * self.files + self.snapshots
        lines.append(f"Time: about {counted(requests, 'request')}, {_duration(requests, limits)}.")
        return lines


def describe(item: Binary) -> str:
    name = ":".join(filter(None, (item.group_id, item.artifact_id, item.version)))
    return printable(f"{item.path or name}: {item.cause}", 600)


def _duration(requests: int, limits: Limits) -> str:
    if limits.per_day and requests > limits.per_day:
        return f"{span(requests / limits.per_day * DAY)} at {limits.per_day:,} a day"
    if limits.per_minute:
        return f"{span(requests * limits.interval)} at {limits.per_minute:g} a minute"
    return "with no cap on the rate"
