"""What the pages and the API share: the database, and the things that both can do."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from mavenscan.config import Config
from mavenscan.errors import DatabaseError
from mavenscan.maven.coordinates import Coordinates
from mavenscan.maven.pattern import Pattern
from mavenscan.maven.repository import Repository
from mavenscan.store import repositories
from mavenscan.store.database import Transaction
from mavenscan.store.queries import lookup, status
from mavenscan.store.queries.targets import Resolver
from mavenscan.store.queue import steering, workers
from mavenscan.store.queue.scope import Scope
from mavenscan.text import printable
from mavenscan.web.source import Source
from mavenscan.web.tally import Tally

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Added:
    repository: str
    path: str
    # Whether a running crawl covers it. If none does, it waits for the next.
    is_covered: bool


class Site:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.source = Source(config.database)
        self._progress = Tally(status.progress, lambda left: left.due + left.failed)
        self.known_pages = Tally(status.known_pages, lambda known: sum(known.values()))

    @contextmanager
    def running(self) -> Iterator[None]:
        tallies = (self._progress, self.known_pages)
        threading.Thread(target=self._warm_up, daemon=True).start()
        for tally in tallies:
            threading.Thread(target=tally.keep_current, args=[self.source], daemon=True).start()
        try:
            yield
        finally:
            for tally in tallies:
                tally.stop()
            self.source.close()

    def status(self, tx: Transaction, repository: str = "") -> status.Status:
        return status.report(tx, self.config.limits, repository_in(repository), self._progress)

    def component(self, tx: Transaction, name: str, repository: str) -> lookup.ComponentDetail:
        return lookup.component(
            tx,
            Coordinates.parse(name),
            repository_in(repository),
            prefer=self.config.repository,
            policy=self.config.policy,
        )

    def add(self, text: str, repository: str) -> Added:
        """Only to a known repository, so that no request can point the crawler at a new host."""
        with self.source.write() as tx:
            known = [stored.address for stored in repositories.known(tx)]
            configured = self.config.repository if self.config.repository in known else None
            address, target = Resolver(tx, repository_in(repository), configured).resolve(text)
            scope = Scope(repositories.known(tx, address)[0].id, target.path)
            steering.add(tx, scope.repository_id, target)
            added = Added(address.url, target.path, is_covered(tx, scope))
        self._progress.hurry()
        return added

    def retry(self, path: str, repository: str) -> int:
        """Make the parked pages at and below a directory due."""
        directory = "".join(f"{name}/" for name in path.split("/") if name)
        with self.source.write() as tx:
            known = repositories.known(tx, repository_in(repository))
            count = sum(steering.reset(tx, Scope(each.id, directory)) for each in known)
        self._progress.hurry()
        return count

    def _warm_up(self) -> None:
        """Take the first counts before anyone waits for them, and say if the database is amiss."""
        try:
            with self.source.read() as tx:
                for each in repositories.known(tx):
                    self._progress(tx, Scope(each.id))
                    self.known_pages(tx, Scope(each.id))
        except DatabaseError as error:
            logger.warning("%s Pages say so until that changes.", printable(str(error)))


def is_covered(tx: Transaction, scope: Scope) -> bool:
    return any(worker.visits(scope) for worker in workers.live(tx))


def repository_in(text: str) -> Repository | None:
    return Repository.parse(text) if text.strip() else None


def pattern_in(text: str) -> Pattern | None:
    return Pattern.parse(text) if text.strip() else None


async def _site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


TheSite = Annotated[Site, Depends(_site_of)]
