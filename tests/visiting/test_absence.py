"""A block is never read as absence, and absence is believed only when it lasts."""

import pytest

from mavenscan.sample import Reply
from mavenscan.times import DAY, HOUR
from tests.support.scans import asked, assert_ended, many, repository_of

NOTICE = Reply(200, b"<html><h1>Access denied</h1><a href='help/'>Why?</a></html>")


@pytest.mark.parametrize(
    ("spider", "block"),
    [
        ("deepscan", Reply(404)),
        ("update", NOTICE),
        ("update", Reply(302, headers={"Location": "/blocked"})),
        ("update", Reply(200)),
        ("deepscan", Reply(451)),
    ],
    ids=["404", "200", "redirect", "empty", "451"],
)
def test_a_block_removes_nothing(sim, spider, block):
    repository = many(30)
    server = sim.serve(repository)
    sim.crawl("deepscan", server)
    server.intercept = lambda request: NOTICE if request.path == "/blocked" else block

    for _ in range(2):
        sim.advance(2 * DAY)
        asked(server)
        assert_ended(sim.crawl(spider, server, force=1), 3, "a block", "Nothing was removed")
        assert len(asked(server)) <= 20

    assert sim.gavs() == repository.gavs()
    assert sim.status()["failed"] == 0


def test_watch_waits_out_a_block(sim):
    repository = many(5)
    server = sim.serve(repository)
    sim.crawl("deepscan", server)
    repository.release("org.acme", "lib1", "2.0")
    server.intercept = lambda _: Reply(404)
    asked(server)
    watch = sim.start("watch", server, force=1)
    sim.run_for(10)
    assert watch.is_running
    assert 5 < len(asked(server)) < 40

    server.intercept = None

    sim.run_until(lambda: sim.status()["due"] == 0, step=5)
    assert sim.gavs() == repository.gavs()
    assert sim.status()["failed"] == 0


def test_what_is_really_gone_goes_after_two_reads_a_day_apart(any_sim):
    sim = any_sim
    repository = repository_of("org.a:kept:1.0", "org.a:kept:2.0", "org.b:gone:1.0")
    server, everything = sim.serve(repository), repository.gavs()
    sim.crawl("deepscan", server)
    repository.withdraw("org.a", "kept", "2.0")
    repository.withdraw("org.b", "gone")

    assert_ended(sim.crawl("deepscan", server, force=1), 0)
    sim.advance(23 * HOUR)
    assert_ended(sim.crawl("update", server, force=1), 0)
    assert sim.gavs() == everything

    # The second read is planned by the first, and needs no `force`.
    sim.advance(2 * HOUR)
    assert_ended(sim.crawl("update", server), 0, "1 component and 1 version")
    assert sim.gavs() == repository.gavs()
    assert sim.show("org.a:kept")["highest"] == "1.0"

    repository.release("org.a", "kept", "2.0")
    repository.release("org.b", "gone", "1.0")
    assert_ended(sim.crawl("update", server, force=1), 0, "2 components and 3 versions")


def test_metadata_that_shrinks_takes_nothing_that_the_listing_shows(sim):
    repository = repository_of("org.a:lib:1.0", "org.a:lib:2.0")
    server = sim.serve(repository)
    sim.crawl("deepscan", server)
    shrunk = repository_of("org.a:lib:2.0").file("org/a/lib/maven-metadata.xml").body
    repository.put("org/a/lib/maven-metadata.xml", shrunk)
    for _ in range(2):
        assert_ended(sim.crawl("update", server, force=1), 0, "2 versions")
        sim.advance(2 * DAY)


@pytest.mark.parametrize("spared", [(), (".xml",)], ids=["everything", "listings"])
def test_a_block_is_seen_in_a_scan_that_never_read_the_root(sim, spared):
    repository = many(3)
    repository.components["org/acme/lib0/"].has_metadata = False
    server = sim.serve(repository)
    sim.crawl("deepscan", server, path="org.acme")
    server.intercept = lambda request: None if request.path.endswith(spared) else Reply(404)
    # An update can do without listings.
    for spider, code in (("deepscan", 3), ("update", 0 if spared else 3)):
        assert_ended(sim.crawl(spider, server, path="org.acme", force=1), code, "a block")
        sim.advance(2 * DAY)
    assert sim.gavs() == repository.gavs()


def test_a_block_right_after_the_first_listing(sim):
    server = sim.serve(many(30))
    server.intercept = lambda _: Reply(404) if len(server.log) > 2 else None
    assert_ended(sim.crawl("deepscan", server, path="org.acme"), 3, "a block")
    assert len(server.log) <= 20
    assert sim.status()["failed"] == 0


def test_a_whole_scope_can_really_go(sim):
    repository = repository_of("org.a:gone:1.0", "org.b:other:1.0")
    server = sim.serve(repository)
    sim.crawl("deepscan", server, path="org.a")
    repository.withdraw("org.a", "gone")
    for _ in range(2):
        assert_ended(sim.crawl("deepscan", server, path="org.a", force=1), 0)
        sim.advance(2 * DAY)
    assert sim.gavs() == set()
