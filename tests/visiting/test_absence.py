"""A block is never read as absence, and absence is believed only when it lasts."""

import pytest

from mavenscan.sample import Reply
from mavenscan.times import DAY, HOUR
from tests.support.scans import asked, assert_ended, many, repository_of, shift_clock
from tests.support.waiting import wait_until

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
def test_a_block_removes_nothing(project, serve, spider, block):
    repository = many(30)
    server = serve(repository)
    project.crawl("deepscan", server)
    server.intercept = lambda request: NOTICE if request.path == "/blocked" else block

    for _ in range(2):
        shift_clock(project, 2 * DAY)
        asked(server)
        assert_ended(project.crawl(spider, server, force=1), 3, "a block", "Nothing was removed")
        assert len(asked(server)) <= 20

    assert project.gavs() == repository.gavs()
    assert project.status()["failed"] == 0


def test_watch_waits_out_a_block(project, serve):
    repository = many(5)
    server = serve(repository)
    project.crawl("deepscan", server)
    repository.release("org.acme", "lib1", "2.0")
    server.intercept = lambda _: Reply(404)
    watch = project.start("watch", server, force=1)
    wait_until(lambda: watch.output.count("a block") >= 2, 60)

    server.intercept = None

    wait_until(lambda: project.status()["due"] == 0, 60)
    assert project.gavs() == repository.gavs()
    assert project.status()["failed"] == 0


def test_what_is_really_gone_goes_after_two_reads_a_day_apart(any_project, serve):
    project = any_project
    repository = repository_of("org.a:kept:1.0", "org.a:kept:2.0", "org.b:gone:1.0")
    server, everything = serve(repository), repository.gavs()
    project.crawl("deepscan", server)
    repository.withdraw("org.a", "kept", "2.0")
    repository.withdraw("org.b", "gone")

    assert_ended(project.crawl("deepscan", server, force=1), 0)
    shift_clock(project, 23 * HOUR)
    assert_ended(project.crawl("update", server, force=1), 0)
    assert project.gavs() == everything

    # The second read is planned by the first, and needs no `force`.
    shift_clock(project, 2 * HOUR)
    assert_ended(project.crawl("update", server), 0, "1 component and 1 version")
    assert project.gavs() == repository.gavs()
    assert project.show("org.a:kept")["highest"] == "1.0"

    repository.release("org.a", "kept", "2.0")
    repository.release("org.b", "gone", "1.0")
    assert_ended(project.crawl("update", server, force=1), 0, "2 components and 3 versions")


def test_metadata_that_shrinks_takes_nothing_that_the_listing_shows(project, serve):
    repository = repository_of("org.a:lib:1.0", "org.a:lib:2.0")
    server = serve(repository)
    project.crawl("deepscan", server)
    shrunk = repository_of("org.a:lib:2.0").file("org/a/lib/maven-metadata.xml").body
    repository.put("org/a/lib/maven-metadata.xml", shrunk)
    for _ in range(2):
        assert_ended(project.crawl("update", server, force=1), 0, "2 versions")
        shift_clock(project, 2 * DAY)


@pytest.mark.parametrize("spared", [(), (".xml",)], ids=["everything", "listings"])
def test_a_block_is_seen_in_a_scan_that_never_read_the_root(project, serve, spared):
    repository = many(3)
    repository.components["org/acme/lib0/"].has_metadata = False
    server = serve(repository)
    project.crawl("deepscan", server, path="org.acme")
    server.intercept = lambda request: None if request.path.endswith(spared) else Reply(404)
    for spider in ("deepscan", "update"):
        assert_ended(project.crawl(spider, server, path="org.acme", force=1), 3, "a block")
        shift_clock(project, 2 * DAY)
    assert project.gavs() == repository.gavs()


def test_a_block_right_after_the_first_listing(project, serve):
    server = serve(many(30))
    server.intercept = lambda _: Reply(404) if len(server.log) > 2 else None
    assert_ended(project.crawl("deepscan", server, path="org.acme"), 3, "a block")
    assert len(server.log) <= 20
    assert project.status()["failed"] == 0


def test_a_whole_scope_can_really_go(project, serve):
    repository = repository_of("org.a:gone:1.0", "org.b:other:1.0")
    server = serve(repository)
    project.crawl("deepscan", server, path="org.a")
    repository.withdraw("org.a", "gone")
    for _ in range(2):
        assert_ended(project.crawl("deepscan", server, path="org.a", force=1), 0)
        shift_clock(project, 2 * DAY)
    assert project.gavs() == set()
