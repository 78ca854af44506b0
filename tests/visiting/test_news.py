"""A version is news if it was published after we had looked, however it is found."""

import pytest

from mavenscan.planning.news import is_news
from mavenscan.sample.index import SampleIndex
from mavenscan.times import DAY, HOUR, parse_time
from tests.resilience.probes import query
from tests.support.scans import assert_ended, repository_of

IN_2011 = parse_time("2011-05-05")


def released(sim):
    events = query(sim.database, "SELECT artifact_id, version FROM events WHERE kind = 'released'")
    rows = "SELECT artifact_id, version FROM versions JOIN components c ON c.id = component_id"
    assert sorted(events) == sorted(query(sim.database, f"{rows} WHERE is_news"))
    return {":".join(event) for event in events}


@pytest.mark.parametrize(
    ("published_at", "absent_at", "if_undated", "expected"),
    [
        (101 * DAY, 100 * DAY, False, True),
        (98 * DAY, 100 * DAY, False, True),
        (90 * DAY, 100 * DAY, True, False),
        (101 * DAY, None, True, False),
        (None, 100 * DAY, True, True),
        (None, 100 * DAY, False, False),
    ],
)
def test_the_rule(published_at, absent_at, if_undated, expected):
    assert is_news(published_at, absent_at, if_undated=if_undated) is expected


@pytest.mark.parametrize("found_by", ["add", "deepscan"])
def test_a_new_module_is_news_and_old_versions_copied_in_are_not(sim, found_by):
    repository = repository_of("org.a:known:2.0")
    repository.release("org.a", "known", "2.1")
    server = sim.serve(repository)
    sim.crawl("deepscan", server)
    assert released(sim) == set()
    sim.advance(10 * DAY)
    repository.release("org.a", "copied", "1.0", at=IN_2011)
    repository.release("org.a", "known", "1.0", at=IN_2011)
    repository.release("org.a", "known", "2.0.1")
    repository.release("org.a.deeper", "module", "0.1")

    if found_by == "add":
        sim.run("add", "org.a:copied", "org.a:known", "org.a.deeper:module")
    assert_ended(sim.crawl("update" if found_by == "add" else "deepscan", server, force=1), 0)

    assert sim.gavs() == repository.gavs()
    assert released(sim) == {"known:2.0.1", "module:0.1"}


def test_a_scan_after_an_import_of_the_index(sim):
    repository = repository_of("org.a:known:1.0")
    SampleIndex(repository).publish()
    server = sim.serve(repository)
    assert_ended(sim.crawl("index", server), 0)
    sim.advance(10 * DAY)
    repository.release("org.a", "missed-by-the-index", "1.0", at=IN_2011)
    repository.release("org.a", "module", "0.1")
    sim.crawl("deepscan", server)
    assert released(sim) == {"module:0.1"}


def test_what_comes_out_after_it_was_asked_for(sim):
    repository = repository_of("org.a:other:1.0", "org.a:waiting:1.0")
    server = sim.serve(repository)
    sim.run("add", "org.a:other", "org.a:unborn", "--repo", server.url)
    sim.crawl("update", server)
    sim.run("add", "org.a:waiting")
    sim.advance(HOUR)
    repository.release("org.a", "unborn", "0.1")
    repository.release("org.a", "waiting", "2.0")
    sim.advance(DAY)
    sim.crawl("update", server)
    assert released(sim) == {"unborn:0.1", "waiting:2.0"}


def test_without_dates_a_source_read_for_the_first_time_brings_no_old_news(sim):
    repository = repository_of("org.a:lib:2.0")
    repository.release("org.a", "lib", "1.0", at=IN_2011, in_metadata=False)
    server = sim.serve(repository, "gradle", robots="User-agent: *\nDisallow: /\n")
    sim.crawl("update", server, path="org.a:lib")
    server.robots = None
    repository.release("org.a", "lib", "1.9")
    sim.advance(2 * DAY)
    sim.crawl("update", server, force=1)
    assert sim.gavs() == repository.gavs()
    assert released(sim) == {"lib:1.9"}
