"""toplevel, expand and update."""

import json
from collections import Counter

import pytest

from mavenscan.sample import generate
from mavenscan.times import DAY, iso
from tests.support.scans import FIXED, asked, assert_ended, many, repository_of


def test_the_phases_in_turn_equal_deepscan_alone(sim, tmp_path):
    server = sim.serve(generate(15, odd=True))
    assert_ended(
        sim.crawl("deepscan", server, {"MAVENSCAN_DATABASE": str(tmp_path / "alone.db")}), 0
    )
    requests = Counter(asked(server))

    made = []
    for spider in ("toplevel", "expand", "deepscan"):
        assert_ended(sim.crawl(spider, server), 0)
        made.append(asked(server))

    assert {path.count("/") for path in made[0]} == {0, 1}
    assert {path.count("/") for path in made[1]} == {2}
    assert Counter(path for paths in made for path in paths) == requests
    assert sim.gavs() == server.repository.gavs()


def test_each_phase_is_due_again_at_its_cadence_and_expand_takes_the_oldest_first(sim):
    repository = repository_of("org.m:lib:1.0", "org.z:lib:1.0")
    server = sim.serve(repository)
    sim.crawl("toplevel", server)
    repository.release("org.a", "lib", "1.0")
    sim.advance(89 * DAY)
    assert sim.status()["backlog"]["toplevel"] == 0
    sim.advance(2 * DAY)
    sim.crawl("toplevel", server)
    asked(server)

    sim.crawl("expand", server, {"CONCURRENT_REQUESTS": 1})

    assert asked(server) == ["org/m/", "org/z/", "org/a/"]
    sim.advance(31 * DAY)
    assert sim.status()["backlog"] == {"toplevel": 0, "expand": 3, "deepscan": 3, "update": 0}


@pytest.mark.parametrize(
    ("validators", "not_modified"),
    [({}, 49), ({"etag": False}, 49), ({"etag": False, "last_modified": False}, 0)],
    ids=["etag", "last-modified", "neither"],
)
def test_one_release_among_50_costs_51_requests(sim, tmp_path, validators, not_modified):
    repository = many(50)
    server = sim.serve(repository, **validators)
    sim.crawl("deepscan", server)
    repository.release("org.acme", "lib7", "1.1")
    server.log.clear()

    feed = tmp_path / "items.jsonl"
    assert_ended(
        sim.crawl("update", server, {"FEEDS": {feed: {"format": "jsonlines"}}}, force=1), 0
    )

    assert len(server.log) == 51
    assert sum(request.status == 304 for request in server.log) == not_modified
    items = [json.loads(line) for line in feed.read_text().splitlines()]
    (changed,) = (item for item in items if item["new_versions"])
    date = iso(repository.published_at("org.acme", "lib7", "1.1"))
    assert changed["versions"][-1] == {"version": "1.1", "published_at": date}


def test_a_rewrite_is_no_release_and_listings_are_read_now_and_then(sim):
    repository = repository_of("org.a:rewritten:1.0", "org.a:quiet:1.0", "org.a:bare:1.0")
    repository.components["org/a/bare/"].has_metadata = False
    server = sim.serve(repository)
    sim.crawl("deepscan", server, FIXED)
    repository.rewrite_metadata("org.a", "rewritten")
    repository.release("org.a", "bare", "1.1")
    repository.release("org.a", "quiet", "1.1", in_metadata=False)
    sim.advance(91 * DAY)
    asked(server)

    sim.crawl("update", server, FIXED)

    assert sorted(asked(server)) == [
        "org/a/bare/",
        "org/a/quiet/maven-metadata.xml",
        "org/a/rewritten/maven-metadata.xml",
    ]
    assert sim.gavs() == repository.gavs() - {("org.a", "quiet", "1.1")}
    # By the fixed rule a release brings the next visit back to 3 months, and no change to 6.
    sim.advance(91 * DAY)
    assert sim.status()["backlog"]["update"] == 1
    sim.advance(91 * DAY)
    sim.crawl("update", server, FIXED)
    assert sim.gavs() == repository.gavs()
