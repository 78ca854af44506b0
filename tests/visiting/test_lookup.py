"""The lookup of a named component, which shares its visit with the spiders."""

import asyncio

import pytest

from mavenscan.maven.coordinates import Coordinates
from mavenscan.sample import Reply
from mavenscan.spiders.base import MavenSpider
from mavenscan.times import DAY
from mavenscan.visiting.lookup import Lookup
from tests.resilience.probes import paths, query
from tests.support.scans import asked, assert_ended, repository_of


def look_up(sim, server, *names, code=0, **options):
    found = []

    class Spider(MavenSpider):
        name = "lookup"

        async def work(self):
            lookup = Lookup(self.fetcher)
            each = (lookup.component(Coordinates.parse(name), **options) for name in names)
            found.extend(await asyncio.gather(*each))

    assert_ended(sim.crawl(Spider, server), code)
    return found


def test_the_metadata_alone_is_one_request_and_the_dates_come_later(sim):
    server = sim.serve(repository_of("org.a:lib:1.10", "org.a:lib:1.9"))
    first, second = look_up(sim, server, "org.a:lib", "org.a:lib", metadata_only=True)
    assert first.versions == first.in_metadata == second.versions == ("1.9", "1.10")
    assert [request.path for request in server.log] == ["org/a/lib/maven-metadata.xml"]
    assert query(sim.database, "SELECT metadata_release FROM components") == [("1.9",)]
    sim.advance(DAY)
    sim.crawl("update", server)
    assert all(row["published_at"] for row in sim.export())


def test_the_repository_is_asked_only_if_the_catalog_will_not_do(sim):
    server = sim.serve(repository_of("org.a:lib:1.0"))
    look_up(sim, server, "org.a:lib")
    server.repository.release("org.a", "lib", "2.0")
    sim.advance(DAY)
    asked(server)
    assert look_up(sim, server, "org.a:lib", wanted=["1.0"], max_age=2 * DAY)[0].versions == (
        "1.0",
    )
    assert asked(server) == []
    assert look_up(sim, server, "org.a:lib", max_age=DAY / 2)[0].versions == ("1.0", "2.0")
    server.repository.release("org.a", "lib", "3.0")
    assert look_up(sim, server, "org.a:lib", wanted=["3.0"])[0].highest_stable == "3.0"
    assert query(sim.database, "SELECT version FROM events") == [("2.0",), ("3.0",)]


@pytest.mark.parametrize("metadata_only", [False, True])
def test_absence_is_told_from_failure_and_leaves_the_frontier_as_it_was(sim, metadata_only):
    server = sim.serve(repository_of("org.a:lib:1.0", "org.a:sick:1.0", "org.b:other:1.0"))
    sim.crawl("toplevel", server)
    server.intercept = lambda request: Reply(500) if "sick" in request.path else None
    names = ("org.a:lib", "org.a:typo", "org.a:sick", "org:b")
    _, typo, sick, group = look_up(sim, server, *names, metadata_only=metadata_only)
    assert (typo.is_absent, sick.is_absent, group.is_absent) == (True, False, True)
    assert "500" in sick.cause
    assert "org/a/typo/" not in paths(sim.database, "true")
    server.intercept = None
    sim.crawl("deepscan", server)
    assert sim.gavs() == server.repository.gavs()


@pytest.mark.parametrize("route", ["lookup", "add", "deepscan"])
def test_a_groups_url_is_refused_also_after_a_component_without_metadata(sim, route):
    repository = repository_of("org.acme:bare:1.0", "org.acme:lib:1.0")
    repository.components["org/acme/bare/"].has_metadata = False
    inner = sim.serve(repository).url + "org/"
    assert_ended(sim.crawl("deepscan", inner, path="acme/bare"), 0, "1 component")
    if route == "lookup":
        look_up(sim, inner, "acme:lib", code=2)
    else:
        if route == "add":
            sim.run("add", "acme:lib")
        result = sim.crawl("update" if route == "add" else "deepscan", inner)
        assert_ended(result, 2, "org/ as the path")
    assert sim.status()["repositories"] == []
    assert query(sim.database, "SELECT components, versions FROM repositories") == [(0, 0)]
