"""When to read a listing again."""

from dataclasses import dataclass

from mavenscan.planning.lanes import Phase
from mavenscan.times import DAY, YEAR


@dataclass(frozen=True, slots=True)
class Cadences:
    """Seconds between two reads of a listing."""

    toplevel: float
    expand: float
    # Where a deeper directory starts. It then follows how often the directory gains entries.
    deepscan: float
    # A component's own listing, which now and then shows a version that its metadata lacks.
    relist: float

    @property
    def longest(self) -> float:
        return max(self.toplevel, self.expand, self.deepscan, YEAR)

    def directory(self, depth: int, previous: float | None, gained: bool) -> float:
        """The wait after reading a directory. `gained` says whether it had new subdirectories."""
        match Phase.of_directory(depth):
            case Phase.TOPLEVEL:
                return self.toplevel
            case Phase.EXPAND:
                return self.expand
        if previous is None:
            return self.deepscan
        if gained:
            return max(previous / 2, min(7 * DAY, self.deepscan))
        return min(previous * 1.5, max(YEAR, self.deepscan))
