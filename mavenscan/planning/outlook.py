"""What the planner expects of a repository's published index, and what it will pay for a check."""

from dataclasses import dataclass, replace
from typing import Self

from mavenscan.times import DAY, YEAR

# An increment lacks what was published just before it.
INDEX_LAG = DAY
# After this long without an increment, plans are made as if there were no index.
STALE_AFTER = 90 * DAY
# A price is the days of delay that a check must save. No check is made for less than the lowest,
# however much of the budget is left.
LOWEST_PRICE, HIGHEST_PRICE = 0.2, 100.0

_FIRST_GAP = 10 * DAY
# How much a new gap between two increments counts against the estimate so far.
_GAP_WEIGHT = 0.25
# The first guess at the price that spends a budget of one check a year. Spending corrects it.
_FIRST_PRICE = 1.0
_PRICE_GAIN = 0.3
# Fewer checks than this say more about chance than about the price.
_FEW = 20


@dataclass(frozen=True, slots=True)
class Outlook:
    """It holds from one increment to the next, or until that one is overdue."""

    indexed_at: int
    """The time of the last increment or full file."""
    expected_at: int
    """When the next increment is expected."""
    gap: float
    """The usual number of seconds between two increments."""
    gaps_seen: int
    price: float
    made_at: int
    checks: int
    """The repository's total of checks at `made_at`."""

    @classmethod
    def first(cls, indexed_at: int, now: int, checks: int, checks_per_year: float) -> Self:
        price = _bounded(_FIRST_PRICE / checks_per_year)
        expected_at = _expected_at(indexed_at, _FIRST_GAP, now)
        return cls(indexed_at, expected_at, _FIRST_GAP, 0, price, now, checks)

    @property
    def is_stale(self) -> bool:
        return self.made_at - self.indexed_at > STALE_AFTER

    def renewed(self, indexed_at: int, now: int, checks: int, yearly_budget: float) -> Self:
        """The outlook after an increment has come or is overdue. Until then it is this very one."""
        has_come = indexed_at > self.indexed_at
        if not has_come and (self.is_stale or self.made_at - DAY <= now < self.expected_at + DAY):
            return self
        gap, seen = self.gap, self.gaps_seen
        if has_come:
            # A stall, or several increments taken at once, says little about the usual gap.
            observed = min(max(indexed_at - self.indexed_at, DAY), 3 * gap)
            seen += 1
            gap += (observed - gap) * max(1 / seen, _GAP_WEIGHT)
        indexed_at = max(indexed_at, self.indexed_at)
        earned = yearly_budget * max(now - self.made_at, 0) / YEAR
        overspent = (max(checks - self.checks, 0) + _FEW) / (earned + _FEW)
        return replace(
            self,
            indexed_at=indexed_at,
            expected_at=_expected_at(indexed_at, gap, now),
            gap=gap,
            gaps_seen=seen,
            price=_bounded(self.price * min(max(overspent, 0.25), 4) ** _PRICE_GAIN),
            made_at=now,
            checks=checks,
        )


def _expected_at(indexed_at: int, gap: float, now: int) -> int:
    """The longer an increment is overdue, the longer it is likely to take yet."""
    if now < indexed_at + gap:
        return round(min(indexed_at, now) + gap)
    return round(now + (now - indexed_at) / 2)


def _bounded(price: float) -> float:
    return min(max(price, LOWEST_PRICE), HIGHEST_PRICE)
