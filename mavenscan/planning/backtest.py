"""Compares policies on a release history, giving each the same number of checks."""

import random
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from mavenscan.errors import BadInput
from mavenscan.planning import policy
from mavenscan.planning.fixed import Fixed
from mavenscan.planning.pace import Pace
from mavenscan.planning.plan import Plan, Policy, scatter
from mavenscan.planning.replay import Component, Replay
from mavenscan.times import DAY, YEAR, iso

MOST_CHECKS = 5_000_000
_TOLERANCE = 0.01
_MOST_TRIES = 8
_NEVER = 1000 * YEAR


@dataclass(frozen=True, slots=True)
class Result:
    """How one policy did: its checks in the window, and the waits of the window's releases."""

    checks: int
    releases: int
    mean_days: float
    median_days: float
    p90_days: float


class _Staggered(Fixed):
    """Spreads first checks over one step. In lockstep, checks could not be fitted to a budget."""

    def first(self, releases: Sequence[int], now: int, seed: int) -> Plan:
        due = now + round(self.step * scatter(seed))
        return replace(super().first(releases, now, seed), next_visit_at=due)


POLICIES: dict[str, Callable[[Pace], Policy]] = {
    "uniform": lambda pace: _Staggered(YEAR / pace.checks_per_year, most_steps=1),
    "fixed": lambda pace: _Staggered(YEAR / pace.checks_per_year / 2),
    "planner": partial(policy, "planner"),
}


@dataclass(frozen=True, slots=True)
class IndexSchedule:
    """The days between two increments: always the same, or drawn at random between two bounds."""

    shortest: float
    longest: float
    # One gap of this many days, which begins with the first increment past the window's middle.
    stall: float = 0

    def times(self, window: range) -> Iterator[int]:
        draw, at, stall = random.Random(0), window.start, self.stall
        while True:
            days = draw.uniform(self.shortest, self.longest)
            if stall and at >= (window.start + window.stop) / 2:
                days, stall = stall, 0
            at += round(days) * DAY
            yield at


class Backtest:
    """The components known before `start`, and their releases in the `days` that follow."""

    def __init__(
        self,
        history: Sequence[Component],
        start: int,
        days: int,
        index: IndexSchedule | None = None,
    ) -> None:
        self._index = index
        self._window = range(start, start + days * DAY)
        self.components = [each for each in history if each.undated or each.releases[0] < start]
        self.releases = sum(at in self._window for each in self.components for at in each.releases)
        if not self.components:
            raise BadInput(f"the history has no component from before {iso(start)}")
        if not self.releases:
            raise BadInput(
                f"no component known before {iso(start)} has a release in the next {days} days"
            )

    def budget(self, checks_per_year: float) -> float:
        return len(self.components) * checks_per_year * len(self._window) / YEAR

    def run(self, checks_per_year: float) -> dict[str, Result]:
        if (budget := self.budget(checks_per_year)) > MOST_CHECKS:
            raise BadInput(
                f"that is {budget:,.0f} checks, and a backtest makes at most {MOST_CHECKS:,}: "
                "choose fewer components, days or checks a year"
            )
        replays = {name: self._fitted(rule, checks_per_year) for name, rule in POLICIES.items()}
        if self._index:
            replays["index"] = self._played(lambda _pace: Fixed(_NEVER), checks_per_year)
        return {name: self._result(replay) for name, replay in replays.items()}

    def _played(self, rule: Callable[[Pace], Policy], checks_per_year: float) -> Replay:
        pace = Pace.start(checks_per_year, self._window.start)
        increments = self._index.times(self._window) if self._index else ()
        replay = Replay(self.components, self._window, pace, rule, increments)
        replay.play_window()
        return replay

    def _fitted(self, rule: Callable[[Pace], Policy], checks_per_year: float) -> Replay:
        """A replay of the window whose checks come closest to the budget.

        The figure that the policy is given is corrected between tries by the count of checks
        alone, never by the delays. With an index the budget is a limit, which need not be spent.
        """
        target = self.budget(checks_per_year) * (1 - _TOLERANCE if self._index else 1)
        given, gain = checks_per_year, 1.0
        best, best_error, last_error = None, float("inf"), 0.0
        for _ in range(_MOST_TRIES):
            replay = self._played(rule, given)
            error = replay.checks - target
            if best is None or abs(error) < best_error:
                best, best_error = replay, abs(error)
            if best_error <= max(_TOLERANCE * target, 0.5):
                break
            if error < 0 and rule is POLICIES["planner"] and replay.is_paying_least:
                break
            if error * last_error < 0:
                gain /= 2
            given /= min(max(1 + error / target, 0.5), 2) ** gain
            last_error = error
        assert best is not None
        return best

    def _result(self, replay: Replay) -> Result:
        checks = replay.checks
        days = sorted(delay / DAY for delay in replay.run_on())
        return Result(
            checks=checks,
            releases=len(days),
            mean_days=statistics.fmean(days),
            median_days=statistics.median(days),
            p90_days=days[(len(days) * 9 - 1) // 10],
        )
