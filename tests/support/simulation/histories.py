"""Random histories of faults and crashes, and what must hold during and after each of them.

A history is a small repository that changes, and one or two crawls of it. During each, the server
has some fault, the database may be locked for a while, and the crawl may be stopped or killed.
Then the faults end and a last scan runs. The same seed always gives the same history.
"""

import random
import shutil
import sqlite3
import time
from collections import Counter
from contextlib import closing
from functools import cache
from itertools import count

from mavenscan.sample import SampleRepository
from mavenscan.times import DAY, HOUR, YEAR
from tests.support.simulation import faults
from tests.support.simulation.project import SimulatedProject

START = 1_800_000_000
DIALECTS = ("central", "nginx", "nexus3", "clojars", "gradle")
GROUPS = ("org.a", "org.b", "com.a")
# Histories begin with one of this many repositories, so that each needs its first scan only once.
BEGINNINGS = 20
SETTINGS = {
    "MAVENSCAN_LEASE_SECONDS": 6,
    "DOWNLOAD_TIMEOUT": 1,
    # These parts of Scrapy have no say in a visit, and take a third of a small crawl's time.
    "EXTENSIONS": {},
    "EXTENSIONS_BASE": {},
    "SPIDER_MIDDLEWARES_BASE": {},
    "DOWNLOADER_MIDDLEWARES_BASE": {},
    "REFERER_ENABLED": False,
}
_PRESENT = """SELECT group_id, artifact_id, version, published_at
FROM components JOIN versions ON component_id = components.id WHERE sources != 0"""


def run_history(seed, folder):
    """Raises `AssertionError` if a promise is broken. Returns counts of what happened."""
    # Always the same path, whose compiled statements are kept from one history to the next.
    database = folder / "history" / "mavenscan.db"
    shutil.rmtree(database.parent, ignore_errors=True)
    database.parent.mkdir()
    chance = random.Random(seed)
    beginning, is_scanned = chance.randrange(BEGINNINGS), chance.random() < 0.7
    if is_scanned:
        database.write_bytes(_scanned(beginning, folder))
    random.seed(seed)  # For the gate's jitter.
    with (
        SimulatedProject(database, START) as project,
        closing(sqlite3.connect(database, isolation_level=None, timeout=0)) as connection,
    ):
        history = History(chance, project, connection, _serve(project, beginning))
        try:
            history.play(is_scanned)
        except AssertionError as error:
            story = "\n".join([*history.story, *project.log[-40:]])
            raise AssertionError(f"history {seed}: {error}\n{story}") from error
        return history.counts


def _serve(project, beginning):
    chance, repository = random.Random(beginning), SampleRepository()
    for number in range(chance.choice((2, 2, 2, 3, 4))):
        _add_component(repository, f"lib{number}", START - 100 * DAY, chance)
    return project.serve(repository, DIALECTS[beginning % len(DIALECTS)])


def _add_component(repository, artifact, at, chance):
    group = chance.choice(GROUPS)
    for minor in range(chance.choice((1, 2))):
        component = repository.release(group, artifact, f"1.{minor}", at=at)
    component.has_metadata = chance.random() < 0.85


@cache
def _scanned(beginning, folder):
    """The bytes of a database after a first scan without faults."""
    database = folder / "scanned.db"
    database.unlink(missing_ok=True)
    with SimulatedProject(database, START - 60) as project:
        assert project.crawl("deepscan", _serve(project, beginning), SETTINGS).code == 0
    return database.read_bytes()


class History:
    def __init__(self, chance, project, connection, server):
        self.story, self.counts = [], Counter()
        self._chance, self._project, self._sql = chance, project, connection.execute
        self._numbers, self._server, self._repository = count(), server, server.repository
        self._settings = SETTINGS | {
            "MAVENSCAN_REQUESTS_PER_MINUTE": chance.choice((0, 0, 0, 3000)),
            "CONCURRENT_REQUESTS": chance.choice((1, 2, 4)),
        }
        self.story.append(f"{self._server.dialect}: {sorted(self._repository.gavs())}")
        # Until when the server has told a living crawl to stay away, and what was sent too early.
        self._paused_until, self._sent_in_pause = 0, []
        # Components for which a fault looked just like a deletion.
        self._seemed_deleted = set()
        self._has_deleted_component = False
        project.network.latency = lambda: chance.uniform(0.001, 0.05)
        project.network.on_send, project.network.on_reply = self._on_send, self._on_reply

    def play(self, is_scanned):
        chance, fault = self._chance, None
        for _ in range(chance.choice((1, 2, 2))):
            if chance.random() < 0.5:
                self._change_repository()
            # Only a fault that goes on for a day can lead to a wrong withdrawal.
            if fault is None or chance.random() < 0.4:
                fault = faults.Fault(chance, self._server)
            self._crawl_with(fault, is_scanned)
            self._wait(chance.choice((0, HOUR, 2 * DAY, 2 * DAY)))
        # Nothing is forced from here on. No plan is longer than a year, so everything is due.
        self._wait(YEAR + 2 * DAY)
        self._scan()
        if self._catalog().keys() - self._repository.gavs():
            self._wait(DAY + HOUR)  # A withdrawal needs a second read.
            self._scan()
        self._check_catalog()

    def _scan(self):
        result = self._project.crawl("deepscan", self._server, self._settings)
        assert result.code == 0, f"a scan without faults ended with {result.code}: {result.output}"

    def _crawl_with(self, fault, is_scanned):
        chance, project = self._chance, self._project
        before = self._catalog().keys() & self._repository.gavs()
        hits_before = fault.hits
        spider = chance.choice(("deepscan", "watch", "update") if is_scanned else ("deepscan",))
        workers = 2 if chance.random() < 0.1 else 1
        ending, seconds = chance.choice(("kill", "kill", "stop")), chance.choice((0.2, 1, 5))
        is_locked = chance.random() < 0.15
        self.story.append(
            f"{workers} {spider}, {fault}, locked: {is_locked}, {ending} by {seconds}"
        )
        self._server.intercept = fault.intercept
        self._seemed_deleted |= fault.hides
        crawls = [
            project.start(spider, self._server, self._settings, force=1) for _ in range(workers)
        ]
        project.run_for(chance.uniform(0.01, 0.2))
        if is_locked:
            self._sql("BEGIN IMMEDIATE")
            project.run_for(chance.uniform(0.1, 1))
            self._sql("ROLLBACK")
        for crawl in crawls:
            if crawl.ends_within(chance.uniform(0, seconds)):
                result = crawl.wait()
            elif ending == "kill":
                result = crawl.kill(claims_lapse=chance.random() < 0.3)
            else:
                result = crawl.stop()
            assert "Traceback" not in result.output
            self.counts[f"exit {result.code}"] += 1
        self._server.intercept = None
        self.counts.update(
            {"faulty answers": fault.hits - hits_before, "database locks": is_locked}
        )
        lost = {
            gav for gav in before - self._catalog().keys() if gav[:2] not in self._seemed_deleted
        }
        assert not lost, f"a fault withdrew {lost}"
        assert not self._sent_in_pause, f"sent during a pause: {self._sent_in_pause}"

    def _check_catalog(self):
        repository, catalog = self._repository, self._catalog()
        assert not self._sent_in_pause, f"sent during a pause: {self._sent_in_pause}"
        assert catalog.keys() == repository.gavs(), catalog.keys() ^ repository.gavs()
        if self._server.dialect in ("central", "nginx"):
            assert catalog == {gav: repository.published_at(*gav) for gav in catalog}, "dates"
        totals = self._sql("SELECT components, versions FROM repositories").fetchone()
        assert totals == (len(repository.components), len(catalog)), f"totals: {totals}"
        claimed = self._sql("SELECT path FROM frontier WHERE worker_id IS NOT NULL").fetchall()
        assert not claimed, f"still claimed: {claimed}"
        latest = {}
        for kind, *gav in self._sql("SELECT kind, group_id, artifact_id, version FROM events"):
            earlier = latest.get(tuple(gav))
            assert kind != earlier, f"{gav} was {kind} twice"
            latest[tuple(gav)] = kind
        for gav, kind in latest.items():
            assert (kind == "withdrawn") != (gav in catalog), f"the last event of {gav} is {kind}"

    def _change_repository(self):
        chance, repository = self._chance, self._repository
        group, artifact, version = chance.choice(sorted(repository.gavs()))
        change = chance.choice(("release", "release", "add", "withdraw"))
        if change == "release":
            repository.release(group, artifact, f"2.{next(self._numbers)}")
        elif change == "add":
            _add_component(repository, f"new{next(self._numbers)}", time.time(), chance)
        elif not self._has_deleted_component:
            # More than one would soon be a mass deletion, which needs an operator.
            size = len(repository.components)
            repository.withdraw(group, artifact, version)
            self._has_deleted_component = len(repository.components) < size
        self.story.append(f"{change} at {group}:{artifact}:{version}")

    def _wait(self, seconds):
        self.story.append(f"{seconds} s pass")
        self._project.advance(seconds)

    def _catalog(self):
        return {row[:3]: row[3] for row in self._sql(_PRESENT)}

    def _on_send(self, url):
        self.counts["requests"] += 1
        (stored,) = self._sql("SELECT coalesce(max(paused_until), 0) FROM gates").fetchone()
        if (early := max(self._paused_until, stored) - time.time()) > 0:
            self._sent_in_pause.append(f"{url.path}, {early:.3f} s early")

    def _on_reply(self, reply):
        if asked := reply.headers.get("Retry-After"):
            self.counts["pauses asked for"] += 1
            self._paused_until = max(self._paused_until, time.time() + float(asked))
