"""A visit keeps what it got when listings are closed, or an answer is cut short."""

import pytest

from mavenscan.sample import Reply, habits
from mavenscan.times import DAY, HOUR, iso
from mavenscan.visiting import meaning, visit
from tests.resilience.probes import paths
from tests.support.scans import asked, assert_ended, many, repository_of


@pytest.mark.parametrize(("spider", "code"), [("update", 0), ("deepscan", 3)])
def test_releases_are_stored_while_listings_are_closed_and_dated_later(sim, spider, code):
    repository = many(8)
    server = sim.serve(repository)
    sim.crawl("deepscan", server)
    for number in range(8):
        repository.release("org.acme", f"lib{number}", "2.0")
    server.intercept = habits.block(Reply(403), "listings")
    server.log.clear()

    result = sim.crawl(spider, server, {"MAVENSCAN_PAUSE_SECONDS": 10}, force=1)

    assert_ended(result, code)
    assert sum(request.status == 403 for request in server.log) <= 8
    assert [item.new_versions for item in result.items] == [["2.0"]] * 8
    assert sum(row["published_at"] is None for row in sim.export()) == 8

    server.intercept = None
    sim.advance(2 * HOUR)
    result = sim.crawl("update", server)
    assert not any(item.new_versions for item in result.items)
    for row in sim.export():
        date = repository.published_at(row["group_id"], row["artifact_id"], row["version"])
        assert row["published_at"] == iso(date)


def test_the_wait_for_dates_doubles_while_listings_stay_closed(sim):
    server = sim.serve(many(2))
    sim.crawl("deepscan", server)
    server.repository.release("org.acme", "lib0", "2.0")
    server.intercept = habits.block(Reply(403), "listings")
    sim.crawl("update", server, force=1)
    checks = 0
    for _ in range(12):
        sim.advance(2 * HOUR)
        checks += len(sim.crawl("update", server).items)
    assert 3 <= checks <= 5


@pytest.mark.parametrize(
    ("path", "at"),
    [("org/acme/", b"<pre"), ("org/acme/", 30), ("org/acme/lib0/maven-metadata.xml", b"<versions")],
)
def test_a_cut_answer_is_a_quick_retry(sim, path, at):
    server = sim.serve(many(2))

    def first_request_for_it(request):
        return request.path == path and [each.path for each in server.log].count(path) == 1

    server.intercept = habits.cut(server, first_request_for_it, at)
    assert_ended(sim.crawl("deepscan", server), 0)
    assert asked(server).count(path) == 2
    assert sim.gavs() == server.repository.gavs()
    assert not paths(sim.database, "cause IS NOT NULL")


def test_a_listing_that_nexus_ends_early_withdraws_nothing_and_is_reported(sim):
    names = (f"org.a:{name}:1.{minor}" for name in ("bare", "lib") for minor in range(6))
    repository = repository_of(*names)
    repository.components["org/a/bare/"].has_metadata = False
    server = sim.serve(repository, "nexus3")
    sim.crawl("deepscan", server)
    server.most_rows = 3
    repository.release("org.a", "lib", "2.0")
    for _ in range(2):
        assert_ended(sim.crawl("deepscan", server, force=1), 0, "org/a/lib/: the server shows only")
        sim.advance(2 * DAY)
    assert sim.gavs() == repository.gavs()
    # Metadata makes up for the listing. Without it, the page has failed.
    assert paths(sim.database, "cause LIKE '%10,000 rows%'") == {"org/a/bare/"}


def test_a_huge_listing_is_stored_in_steps_between_which_a_crawl_can_stop(sim, monkeypatch):
    monkeypatch.setattr(visit, "REVEALED_AT_ONCE", 2)
    server = sim.serve(many(16))
    sim.network.latency = lambda: 0
    crawl = sim.start("expand", server, path="org.acme")
    sim.run_until(lambda: paths(sim.database, "path LIKE '%lib%'"), step=0)
    assert_ended(crawl.stop(), 0)
    assert len(paths(sim.database, "path LIKE '%lib%'")) < 14

    assert_ended(sim.crawl("deepscan", server, path="org.acme"), 0)
    assert sim.gavs() == server.repository.gavs()


def test_a_component_with_too_many_versions_is_parked(sim, monkeypatch):
    monkeypatch.setattr(meaning, "MAX_VERSIONS", 2)
    server = sim.serve(repository_of("org.a:lib:1.0", "org.a:lib:2.0", "org.a:lib:3.0"))
    assert_ended(sim.crawl("deepscan", server), 0, "1 failed")
    assert "limit of 2 versions" in sim.run("failed").stdout
