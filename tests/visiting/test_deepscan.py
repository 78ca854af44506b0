"""A scan finds what is there, and no more, for the fewest requests."""

import json

import pytest

from mavenscan.sample import Reply, generate
from mavenscan.times import DAY, iso, parse_time
from tests.support.scans import FIXED, asked, assert_ended, repository_of


@pytest.mark.parametrize("dialect", ["central", "nginx", "nexus3", "clojars"])
def test_finds_everything_within_the_request_floor(sim, dialect):
    repository = generate(30, odd=True)
    server = sim.serve(repository, dialect)

    assert_ended(sim.crawl("deepscan", server), 0, "Finished", str(sim.database))

    rows = sim.export()
    assert {(r["group_id"], r["artifact_id"], r["version"]) for r in rows} == repository.gavs()
    assert len(rows) == len(repository.gavs())
    assert len(asked(server)) <= repository.request_floor() + 3
    for row in rows:
        date = repository.published_at(row["group_id"], row["artifact_id"], row["version"])
        # Nexus 3 and Clojars give no dates for directories.
        assert row["published_at"] == (None if dialect in ("nexus3", "clojars") else iso(date))
    assert_ended(sim.crawl("deepscan", server), 0, "nothing due")
    assert server.log == []


def test_the_same_scan_on_either_database(any_sim):
    repository = generate(10, odd=True)
    assert_ended(any_sim.crawl("deepscan", any_sim.serve(repository)), 0)
    assert any_sim.gavs() == repository.gavs()
    status = any_sim.status()
    assert (status["components"], status["versions"], status["due"], status["failed"]) == (
        len(repository.components),
        len(repository.gavs()),
        0,
        0,
    )


def test_a_path_limits_the_scan_in_each_of_its_spellings(sim):
    groups = ["org.a", "org.b", "org.c", "org.d"]
    server = sim.serve(repository_of("org.ab:other:1", *(f"{g}:my.lib:1.0" for g in groups)))
    spellings = ["org.a", "/org/b/", "org.c:my.lib", f"{server.url}org/d/my.lib/maven-metadata.xml"]
    for group, spelling in zip(groups, spellings, strict=True):
        assert_ended(sim.crawl("deepscan", server, path=spelling), 0)
        assert all(path.startswith(group.replace(".", "/") + "/") for path in asked(server))
    assert sim.gavs() == {(group, "my.lib", "1.0") for group in groups}


def test_versions_in_mavens_order_and_the_components_times(sim):
    versions = ["1.10", "2.0-rc1", "1.9", "1.0.RELEASE"]
    repository = repository_of(*(f"org.acme:lib:{version}" for version in versions))
    sim.crawl("deepscan", sim.serve(repository), FIXED)

    shown = sim.show("org.acme:lib")

    assert [v["version"] for v in shown["versions"]] == ["1.0.RELEASE", "1.9", "1.10", "2.0-rc1"]
    assert sim.show("org.acme:lib:1.9") == shown
    assert (shown["highest"], shown["highest_stable"]) == ("2.0-rc1", "1.10")
    assert shown["updated_at"] == iso(repository.published_at("org.acme", "lib", "1.0.RELEASE"))
    assert parse_time(shown["next_visit_at"]) - parse_time(shown["checked_at"]) == 90 * DAY


def test_bad_metadata_is_recorded_and_retried_later(sim):
    names = ["malformed", "missing", "entities", "huge", "fine"]
    repository = repository_of(*(f"org.acme:{name}:1.0" for name in names))
    entities = (
        b'<!DOCTYPE metadata [<!ENTITY e "9.9">]><metadata><versioning><versions><version>&e;'
    )
    replies = {
        "malformed": Reply(200, b"<metadata><versioning></versions>"),
        "missing": Reply(404),
        "entities": Reply(200, entities + b"</version></versions></versioning></metadata>"),
        "huge": Reply(200, b"<metadata>" + b" " * 9 * 2**20 + b"</metadata>"),
    }
    replies = {f"org/acme/{name}/maven-metadata.xml": reply for name, reply in replies.items()}
    server = sim.serve(repository, intercept=lambda request: replies.get(request.path))

    assert_ended(sim.crawl("deepscan", server), 0, "4 failed")

    assert sim.gavs() == repository.gavs()
    failed = json.loads(sim.run("failed", "--json").stdout)
    causes = {page["path"].split("/")[2]: page["cause"] for page in failed}
    assert "404" in causes["missing"]
    assert "8 MB" in causes["huge"]
    assert "entit" in causes["entities"]
    assert "XML" in causes["malformed"]

    replies.clear()
    sim.advance(DAY + 60)
    assert_ended(sim.crawl("deepscan", server), 0)
    assert sim.status()["failed"] == 0


def test_a_version_directory_can_be_the_start(sim):
    server = sim.serve(repository_of("org.acme:lib:1.0", "org.acme:lib:2.0"))
    assert_ended(sim.crawl("deepscan", server, path="org/acme/lib/2.0"), 0)
    assert asked(server) == ["org/acme/lib/2.0/"]
    assert sim.gavs() == {("org.acme", "lib", "2.0")}


def test_a_limit_is_kept_and_the_next_run_wastes_nothing(sim):
    repository = generate(20)
    server = sim.serve(repository)
    assert_ended(sim.crawl("deepscan", server, limit=30), 0, "limit of 30")
    assert len(server.log) == 30
    assert_ended(sim.crawl("deepscan", server), 0)
    assert sim.gavs() == repository.gavs()
    assert len(asked(server)) <= repository.request_floor() + 1


def test_a_fault_in_the_metadata_invents_nothing_and_loses_nothing(sim):
    repository = repository_of("org.a:stray:1.0", "org.a:lettered:r1", "org.a:zipped:1.0")
    for name in ("stray", "lettered"):
        repository.put(f"org/a/{name}/{name}.pom", b"<project/>")
    faults = {f"org/a/{name}/maven-metadata.xml": Reply(500) for name in ("stray", "lettered")}
    not_gzip = Reply(200, b"<metadata/>", {"Content-Encoding": "gzip"})
    faults["org/a/zipped/maven-metadata.xml"] = not_gzip
    server = sim.serve(repository, intercept=lambda request: faults.pop(request.path, None))
    assert_ended(sim.crawl("deepscan", server), 0, "nothing due.")
    assert sim.gavs() == repository.gavs()


def test_misplaced_metadata_is_not_believed_later_without_the_listing(sim):
    repository = repository_of("org.a:lib:1.0")
    other = repository_of("org.b:other:7.0").file("org/b/other/maven-metadata.xml")
    repository.put("org/a/lib/maven-metadata.xml", other.body)
    server = sim.serve(repository)
    sim.crawl("deepscan", server)
    server.robots = "User-agent: *\nDisallow: /\n"
    sim.advance(2 * DAY)
    assert_ended(sim.crawl("update", server, force=1), 0, "Listings were left out")
    assert sim.gavs() == repository.gavs()
