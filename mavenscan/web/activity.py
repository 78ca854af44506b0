"""What the crawls are doing, beyond what `status` says: progress, traffic and pauses."""

from dataclasses import dataclass

from mavenscan.planning.lanes import ADDED
from mavenscan.store import repositories
from mavenscan.store.database import Transaction
from mavenscan.store.queries.status import Status
from mavenscan.store.queue import frontier, gates
from mavenscan.store.queue.scope import Scope
from mavenscan.times import MINUTE, iso
from mavenscan.web.site import Site, is_covered, repository_in

MINUTES = 30


@dataclass(frozen=True, slots=True)
class PhaseProgress:
    phase: str
    known: int
    due: int


@dataclass(frozen=True, slots=True)
class Traffic:
    host: str
    # Estimated from the two latest minutes on the clock.
    requests_last_minute: int
    # Oldest first. The last is the minute in progress.
    requests_by_minute: list[int]


@dataclass(frozen=True, slots=True)
class Pause:
    host: str
    started_at: str
    until: str
    reason: str


@dataclass(frozen=True, slots=True)
class Activity:
    # By repository.
    phases: dict[str, list[PhaseProgress]]
    # By host.
    traffic: dict[str, Traffic]
    pauses: list[Pause]


@dataclass(frozen=True, slots=True)
class Outcome:
    """What has become of a target since it was added."""

    repository: str
    path: str
    exists: bool
    is_waiting: bool
    is_covered: bool
    is_component: bool
    cause: str | None


def activity(site: Site, tx: Transaction, now: Status, pauses: int) -> Activity:
    known = {each.url: site.known_pages(tx, Scope(each.id)) for each in repositories.known(tx)}
    return Activity(
        phases={
            # The two counts can be from different moments.
            each.url: [
                PhaseProgress(phase, max(known.get(each.url, {}).get(phase, 0), due), due)
                for phase, due in each.backlog.items()
            ]
            for each in now.repositories
        },
        traffic=traffic(tx, now),
        pauses=[
            Pause(each.host, iso(each.started_at), iso(each.until), each.reason)
            for each in gates.recent_pauses(tx, pauses)
        ],
    )


def traffic(tx: Transaction, now: Status) -> dict[str, Traffic]:
    return {each.gate.host: _traffic(tx, each.gate.host) for each in now.repositories}


def outcome(tx: Transaction, repository: str, path: str) -> Outcome | None:
    if not (address := repository_in(repository)):
        return None
    scope = Scope(repositories.known(tx, address)[0].id, path)
    row = frontier.find(tx, scope.repository_id, path)
    return Outcome(
        address.url,
        path,
        exists=row is not None,
        is_waiting=row is not None and row.priority == ADDED,
        is_covered=is_covered(tx, scope),
        is_component=row is not None and row.is_component,
        cause=row.cause if row else None,
    )


def _traffic(tx: Transaction, host: str) -> Traffic:
    minute, seconds = divmod(int(tx.now), MINUTE)
    starts = [(minute - back) * MINUTE for back in reversed(range(MINUTES))]
    counted = gates.traffic_since(tx, host, starts[0])
    counts = [counted.get(start, 0) for start in starts]
    return Traffic(host, round(counts[-1] + counts[-2] * (1 - seconds / MINUTE)), counts)
