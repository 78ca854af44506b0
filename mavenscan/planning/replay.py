"""Plays the store's part over a release history: it makes each check when its plan says."""

import heapq
from bisect import bisect_left, bisect_right, insort
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

from mavenscan.planning.outlook import INDEX_LAG, LOWEST_PRICE
from mavenscan.planning.pace import Pace
from mavenscan.planning.plan import SIBLINGS, Plan, Policy
from mavenscan.times import DAY


@dataclass(frozen=True, slots=True)
class Component:
    """One component's history. Components with an equal `group` are siblings."""

    group: Hashable
    releases: Sequence[int]
    """Publication times in rising order."""
    undated: bool = False
    """Whether it has a version without a date, which is taken to precede the others."""


class Replay:
    """One policy's run. It is told of a release only by a check made at or after its time."""

    def __init__(
        self,
        components: Sequence[Component],
        window: range,
        pace: Pace,
        policy: Callable[[Pace], Policy],
        increments: Iterable[int] = (),
    ) -> None:
        """`increments` are the times of an index's increments, which must go on past the window."""
        self.checks = 0
        self._increments = iter(increments)
        self._next_increment = next(self._increments, None)
        self._indexed_at = window.start
        self._components = components
        self._window = window
        self._pace = pace
        self._make_policy = policy
        self._policy = policy(pace)
        self._delays: list[int] = []
        self._seen = [bisect_left(each.releases, window.start) for each in components]
        self._releasing = [n for n, each in enumerate(components) if each.releases[self._seen[n] :]]
        self._plans = [
            self._policy.first(each.releases[: self._seen[number]], window.start, number)
            for number, each in enumerate(components)
        ]
        self._queue = sorted((plan.next_visit_at, n) for n, plan in enumerate(self._plans))
        self._groups: dict[Hashable, list[tuple[int, int]]] = defaultdict(list)
        self._members: dict[Hashable, list[int]] = defaultdict(list)
        for number, (each, plan) in enumerate(zip(components, self._plans, strict=True)):
            self._members[each.group].append(number)
            if plan.last_release_at is not None:
                insort(self._groups[each.group], (plan.last_release_at, number))

    @property
    def is_paying_least(self) -> bool:
        """Whether the price of a check is at its floor, so that a larger budget buys no more."""
        return self._pace.outlook is not None and self._pace.outlook.price <= LOWEST_PRICE

    def play_window(self) -> int:
        """Make the checks that are due within the window, and count them."""
        if self._next_increment is None:
            self._check_until(self._window.stop)
        else:
            for day in self._window[::DAY]:
                self._play_day(day)
        return self.checks

    def _play_day(self, start: int) -> None:
        """Take the increment if there is one, make all plans anew if need be, and then check."""
        while self._next_increment is not None and self._next_increment <= start:
            self._indexed_at, self._next_increment = self._next_increment, next(self._increments)
            for number in self._releasing:
                if found := self._take_releases(number, self._indexed_at - INDEX_LAG - 1, start):
                    self._save(number, self._policy.learned(self._plans[number], found, start))
        pace = self._pace.with_index(self._indexed_at, start, len(self._plans), self.checks)
        if pace is not self._pace:
            self._pace, self._policy = pace, self._make_policy(pace)
            for members in self._members.values():
                group = {number: self._plans[number] for number in members}
                for number, plan in self._policy.replanned(group, start).items():
                    self._save(number, plan)
        self._check_until(start + DAY)

    def _check_until(self, end: int) -> None:
        while self._queue and self._queue[0][0] < end:
            now, number = heapq.heappop(self._queue)
            # A plan that moves leaves its old entry behind in the queue.
            if self._plans[number].next_visit_at == now:
                self._retune(now)
                self._check(number, now)

    def run_on(self) -> list[int]:
        """Go on at the last pace until the window's releases are found. Gives their delays."""
        missing: Counter[Hashable] = Counter()
        for each, seen in zip(self._components, self._seen, strict=True):
            missing[each.group] += sum(at in self._window for at in each.releases[seen:])
        total = len(self._delays) + missing.total()
        day = self._window.stop
        while len(self._delays) < total and self._next_increment is not None:
            self._play_day(day)
            day += DAY
        while len(self._delays) < total:
            now, number = heapq.heappop(self._queue)
            group = self._components[number].group
            # At a constant pace no group affects another, so a finished one can be left.
            if missing[group] and self._plans[number].next_visit_at == now:
                before = len(self._delays)
                self._check(number, now)
                missing[group] -= len(self._delays) - before
        return self._delays

    def _retune(self, now: int) -> None:
        pace = self._pace.retuned(now, len(self._plans), self.checks, self._pace.checks_per_year)
        if pace is not self._pace:
            self._pace, self._policy = pace, self._make_policy(pace)

    def _check(self, number: int, now: int) -> None:
        found = self._take_releases(number, now, now)
        self.checks += 1
        siblings = self._siblings(self._groups[self._components[number].group], number)
        new, moved = self._policy.checked(self._plans[number], found, siblings, now)
        for changed, plan in {**moved, number: new}.items():
            self._save(changed, plan)

    def _take_releases(self, number: int, until: int, now: int) -> Sequence[int]:
        """A component's unseen releases up to a time, which count as seen now."""
        releases = self._components[number].releases
        found = releases[self._seen[number] : bisect_right(releases, until)]
        if found:
            self._seen[number] += len(found)
            self._delays += [now - at for at in found if at in self._window]
        return found

    def _save(self, number: int, new: Plan) -> None:
        old, self._plans[number] = self._plans[number], new
        if new.next_visit_at != old.next_visit_at:
            heapq.heappush(self._queue, (new.next_visit_at, number))
        if new.last_release_at is not None and new.last_release_at != old.last_release_at:
            group = self._groups[self._components[number].group]
            if old.last_release_at is not None:
                del group[bisect_left(group, (old.last_release_at, number))]
            insort(group, (new.last_release_at, number))

    def _siblings(self, group: list[tuple[int, int]], number: int) -> dict[int, Plan]:
        """What the store's index on group and last release would give."""
        released = self._plans[number].last_release_at
        if released is None:
            return {}
        middle = bisect_left(group, (released, 0))
        later = [n for _, n in group[middle : middle + SIBLINGS + 1] if n != number][:SIBLINGS]
        earlier = [n for _, n in group[max(middle - SIBLINGS, 0) : middle]]
        return {n: self._plans[n] for n in later + earlier}
