"""Fits a repository's checks to its budget, by stretching or shrinking all new waits alike.

A changed wait shows in the count of checks only when it ends, so the correction is gentle, and
its speed is counted in rounds: the time in which the budget checks every component once.
"""

import json
import math
from dataclasses import asdict, dataclass, replace
from typing import Self

from mavenscan.planning.outlook import Outlook
from mavenscan.times import DAY, YEAR

# How strongly a debt of one round stretches waits, at once and for good in each round it lasts.
_REPAY = 1.4
_LEARN = 0.6
# Past these bounds a debt or a saving is forgotten, so that neither can pile up.
_DEBT = (-0.5, 2.0)
_LEVEL = (-1.5, 2.5)
# Fewer checks than this say more about chance than about the pace.
_FEW = 20


@dataclass(frozen=True, slots=True)
class Pace:
    checks_per_year: float
    tuned_at: int
    checks: int | None = None
    """The repository's total at `tuned_at`, once it has been told."""
    level: float = 0.0
    """The logarithm of the stretch at which this repository spends its budget."""
    debt: float = 0.0
    """Checks made beyond the budget. It is negative after making too few."""
    backlog: float = 0.0
    """The budget of times when nothing ran. It pays for catching up, and for nothing else."""
    stretch: float = 1.0
    outlook: Outlook | None = None
    """Only for a repository whose published index is imported."""

    @classmethod
    def start(cls, checks_per_year: float, now: int) -> Self:
        return cls(checks_per_year, now)

    def pack(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def unpack(cls, text: str) -> Self:
        fields = json.loads(text)
        outlook = fields.pop("outlook", None)
        return cls(**fields, outlook=outlook and Outlook(**outlook))

    def with_index(self, indexed_at: int, now: int, components: int, checks: int) -> Self:
        """The pace for an index of this time. If it is another one, all plans must be made anew."""
        if self.outlook is None or (self.outlook.is_stale and indexed_at > self.outlook.indexed_at):
            outlook = Outlook.first(indexed_at, now, checks, self.checks_per_year)
        else:
            budget = components * self.checks_per_year
            outlook = self.outlook.renewed(indexed_at, now, checks, budget)
        if outlook is self.outlook:
            return self
        # What was saved while the index did the work must not be spent once it is stale.
        return type(self)(self.checks_per_year, now, checks, outlook=outlook)

    def retuned(self, now: int, components: int, checks: int, checks_per_year: float) -> Self:
        """The pace after a running total of `checks`. It is this very one for a day at a time."""
        clock_went_back = now < self.tuned_at - DAY
        if self.checks is None or checks < self.checks or clock_went_back:
            return replace(self, checks_per_year=checks_per_year, tuned_at=now, checks=checks)
        if now < self.tuned_at + DAY:
            if math.isclose(checks_per_year, self.checks_per_year, rel_tol=0.02):
                return self
            return replace(self, checks_per_year=checks_per_year)

        # Accounts are settled before a visit, so a long gap's checks are all still to come.
        per_second = max(components, 1) * checks_per_year / YEAR
        earned = per_second * (now - self.tuned_at)
        running = min(earned, max(per_second * 2 * DAY, _FEW))
        excess = checks - self.checks - running
        caught_up = _clamp(excess, 0, self.backlog)

        round_ = max(components, _FEW)
        rounds = running / round_
        backlog = (self.backlog - caught_up) * math.exp(-rounds) + earned - running
        debt = _clamp((self.debt + excess - caught_up) / round_, *_DEBT)
        level = _clamp(self.level + _LEARN * debt * rounds, *_LEVEL)
        return replace(
            self,
            checks_per_year=checks_per_year,
            tuned_at=now,
            checks=checks,
            level=level,
            debt=debt * round_,
            # However long the gap, it leaves each component due only once.
            backlog=min(backlog, round_),
            stretch=math.exp(level + _REPAY * debt),
        )


def _clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
