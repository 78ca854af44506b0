"""`watch`, and steering a crawl while it runs."""

import time

import pytest

from mavenscan.sample import generate
from mavenscan.sample.index import SampleIndex
from mavenscan.sample.messages import Reply
from mavenscan.spiders.watch import WALKING_CENTRAL
from mavenscan.times import DAY, HOUR, parse_time
from tests.support.scans import asked, assert_ended, many, repository_of


def test_watch_finds_releases_and_new_components_as_time_passes(any_sim):
    sim, repository = any_sim, generate(15)
    server = sim.serve(repository)
    watch = sim.start("watch", server)
    sim.run_until(lambda: len(server.log) > repository.request_floor())
    sim.run_for(10)
    assert sim.status()["due"] == 0
    assert [worker["spider"] for worker in sim.status()["workers"]] == ["watch"]
    assert len(asked(server)) == repository.request_floor()

    group, artifact, _ = min(repository.gavs())
    repository.release(group, artifact, "99.0")
    repository.release("brand.new.group", "thing", "1.0")
    sim.advance(370 * DAY)

    sim.run_until(lambda: sim.gavs() == repository.gavs(), step=5)
    assert_ended(watch.stop(), 0, "Paused")


def test_watch_leaves_a_fifth_of_the_allowance_to_add(sim):
    server = sim.serve(many(60))
    sim.crawl("deepscan", server, limit=1)
    sim.advance(DAY - time.time() % DAY + HOUR)
    server.log.clear()
    sim.start("watch", server, {"MAVENSCAN_REQUESTS_PER_DAY": 50})
    sim.run_for(60)
    assert 36 <= len(server.log) <= 42

    sim.run("add", "org.acme:lib9")
    sim.run_for(10)
    assert ("org.acme", "lib9", "1.0") in sim.gavs()

    server.log.clear()
    sim.advance(DAY)
    sim.run_until(lambda: len(server.log) >= 36)


def test_updates_and_discovery_both_get_their_turns(sim):
    repository = many(60)
    server = sim.serve(repository)
    sim.crawl("deepscan", server)
    for number in range(60):
        repository.release("org.fresh", f"lib{number}", "1.0")
    sim.advance(400 * DAY)
    asked(server)

    assert_ended(sim.crawl("watch", server, {"MAVENSCAN_BATCH_SIZE": 1}, limit=100), 0)

    paths = asked(server)
    assert sum("acme/lib" in path for path in paths) >= 40
    assert sum("fresh/lib" in path for path in paths) >= 15


def test_add_goes_ahead_of_a_backlog_of_thousands(any_sim):
    sim, repository = any_sim, many(3000)
    repository.release("zz.last", "wanted", "1.0")
    server = sim.serve(repository)
    sim.start("deepscan", server, {"MAVENSCAN_REQUESTS_PER_MINUTE": 120})
    sim.run_until(lambda: any("lib" in request.path for request in server.log))
    assert sim.status()["due"] > 2900

    assert_ended(sim.run("add", "zz.last:wanted"), 0, "running crawl takes it")
    added_at = time.time()

    sim.run_until(lambda: any("wanted" in request.path for request in server.log))
    first = next(request for request in server.log if "wanted" in request.path)
    assert first.path == "zz/last/wanted/maven-metadata.xml"
    assert first.time - added_at < 3


def test_add_is_kept_when_nothing_runs_and_needs_no_listing(sim):
    server = sim.serve(repository_of("org.a:lib:1.0", "org.a:other:1.0", "org.a:third:1.0"), "none")
    result = sim.run("add", "org.a:lib", "org.a:typo", "--repo", server.url)
    assert_ended(result, 0, f"mavenscan crawl update -a repo={server.url}")

    assert_ended(sim.crawl("update", server), 0, "1 component", "1 failed")

    failed = sim.run("failed").stdout
    assert "org/a/typo/" in failed
    assert "HTTP 404" in failed
    watch = sim.start("watch", server)
    sim.run("add", input="org.a:other\n")
    sim.run_for(10)
    assert sim.status()["components"] == 2
    assert watch.is_running


def test_a_pin_and_an_exclusion(sim):
    repository = repository_of("org.a:pinned:1.0", "org.a:other:1.0", "org.b:unwanted:1.0")
    server = sim.serve(repository)
    sim.run("exclude", "org.b", "--repo", server.url)
    sim.crawl("deepscan", server)
    assert not [path for path in asked(server) if path.startswith("org/b")]
    assert_ended(sim.run("add", "org.b:unwanted"), 2, "excluded")

    sim.run("pin", "org.a:pinned", "--every", "6h")
    sim.advance(7 * HOUR)
    sim.crawl("update", server)
    assert asked(server) == ["org/a/pinned/maven-metadata.xml"]
    shown = sim.show("org.a:pinned")
    assert parse_time(shown["next_visit_at"]) - parse_time(shown["checked_at"]) == 6 * HOUR
    assert "org.a:pinned  every 6 hours" in sim.run("pin").stdout

    sim.run("exclude", "--remove", "org.b")
    sim.crawl("deepscan", server)
    assert sim.gavs() == repository.gavs()


def test_known_never_walks_even_where_a_walk_was_begun(sim):
    server = sim.serve(many(10))
    sim.crawl("deepscan", server, limit=3)
    sim.run("pin", "org.acme:lib1")
    asked(server)

    sim.start("watch", server, known=1)
    sim.run_for(30)
    sim.advance(400 * DAY)
    sim.run_for(30)

    assert sim.gavs() == {("org.acme", "lib1", "1.0")}
    assert all(path.startswith("org/acme/lib1/") for path in asked(server))
    assert_ended(sim.crawl("watch", server, known=1, walk=1), 2, "cannot be combined")


@pytest.mark.parametrize(
    ("arguments", "has_index", "warns"),
    [({}, False, True), ({}, True, False), ({"known": 1}, False, False), ({"path": "org"}, 0, 0)],
)
def test_a_bare_watch_of_central_names_the_alternatives(sim, arguments, has_index, warns):
    server = sim.serve(many(1))
    if has_index:
        SampleIndex(server.repository).publish()
        sim.crawl("index", server)
    central = {"MAVENSCAN_PROFILE": "central", "MAVENSCAN_REQUESTS_PER_MINUTE": None}
    watch = sim.start("watch", server, central, **arguments)
    sim.run_for(1)
    assert (WALKING_CENTRAL in watch.stop().output) == warns


def test_a_release_from_the_index_reaches_the_pipelines(sim):
    repository = many(3)
    index, server = SampleIndex(repository), sim.serve(repository)
    index.publish()
    sim.crawl("index", server)
    sim.advance(HOUR)
    repository.release("org.acme", "lib1", "2.0")
    index.publish()

    watch = sim.start("watch", server, known=1)
    sim.run_for(10)

    assert [(item.artifact_id, item.new_versions) for item in watch.items] == [("lib1", ["2.0"])]
    assert all(path.startswith(".index/") for path in asked(server))


def test_a_refused_index_is_backed_off_alone(sim):
    repository = many(3)
    index, server = SampleIndex(repository), sim.serve(repository)
    index.publish()
    sim.crawl("index", server)
    server.intercept = lambda request: Reply(429) if request.path.startswith(".index/") else None
    asked(server)

    sim.start("watch", server, {"MAVENSCAN_PAUSE_SECONDS": 60})
    sim.run_for(300)
    repository.release("org.acme", "lib1", "2.0")
    sim.run("add", "org.acme:lib1")
    sim.run_for(5)

    assert ("org.acme", "lib1", "2.0") in sim.gavs()
    assert sum(path.startswith(".index/") for path in asked(server)) == 1
    gate = sim.status()["repositories"][0]["gate"]
    assert (gate["paused_until"], [each["part"] for each in gate["closed"]]) == (None, ["index"])
    assert "the index, until" in sim.run("status").stdout

    server.intercept = None
    repository.release("org.acme", "lib2", "2.0")
    index.publish()
    sim.advance(parse_time(gate["closed"][0]["until"]) - time.time())
    sim.run_for(10)
    assert sim.gavs() == repository.gavs()


def test_status_shows_an_outage_until_the_next_answer(sim):
    server = sim.serve(many(1))
    server.stop()
    sim.start("watch", server)
    sim.run_for(30)
    assert "nothing listens" in sim.status()["repositories"][0]["gate"]["outage"]["cause"]
    assert "Down      since" in sim.run("status").stdout
    server.start()
    sim.run_until(sim.gavs, step=5)
    assert sim.status()["repositories"][0]["gate"]["outage"] is None
