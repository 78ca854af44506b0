"""`watch`, and steering a crawl while it runs."""

import time

from mavenscan.sample import generate
from mavenscan.times import DAY, HOUR, parse_time
from tests.support.scans import asked, assert_ended, many, repository_of, shift_clock
from tests.support.waiting import wait_until


def test_watch_finds_releases_and_new_components_as_time_passes(any_project, serve):
    project, repository = any_project, generate(15)
    server = serve(repository)
    watch = project.start("watch", server)
    wait_until(lambda: len(server.log) > repository.request_floor(), 60)
    wait_until(lambda: project.status()["due"] == 0, 60)
    assert [worker["spider"] for worker in project.status()["workers"]] == ["watch"]
    assert len(asked(server)) == repository.request_floor()

    group, artifact, _ = min(repository.gavs())
    repository.release(group, artifact, "99.0")
    repository.release("brand.new.group", "thing", "1.0")
    shift_clock(project, 370 * DAY)

    wait_until(lambda: project.gavs() == repository.gavs(), 60)
    watch.signal()
    assert_ended(watch.wait(), 0, "Paused", "To carry on")


def test_watch_leaves_a_fifth_of_the_allowance_to_add(project, serve):
    server = serve(many(60))
    project.crawl("deepscan", server, limit=1)
    shift_clock(project, DAY - time.time() % DAY + HOUR)
    server.log.clear()
    project.start("watch", server, {"MAVENSCAN_REQUESTS_PER_DAY": 50})
    wait_until(lambda: len(server.log) >= 36, 60)
    time.sleep(2)
    assert len(server.log) <= 42

    project.run("add", "org.acme:lib9")
    wait_until(lambda: ("org.acme", "lib9", "1.0") in project.gavs(), 30)

    server.log.clear()
    shift_clock(project, DAY)
    wait_until(lambda: len(server.log) >= 36, 30)


def test_updates_and_discovery_both_get_their_turns(project, serve):
    repository = many(60)
    server = serve(repository)
    project.crawl("deepscan", server)
    for number in range(60):
        repository.release("org.fresh", f"lib{number}", "1.0")
    shift_clock(project, 400 * DAY)
    asked(server)

    assert_ended(project.crawl("watch", server, {"MAVENSCAN_BATCH_SIZE": 1}, limit=100), 0)

    paths = asked(server)
    assert sum("acme/lib" in path for path in paths) >= 40
    assert sum("fresh/lib" in path for path in paths) >= 15


def test_add_goes_ahead_of_a_backlog_of_thousands(any_project, serve):
    project, repository = any_project, many(3000)
    repository.release("zz.last", "wanted", "1.0")
    server = serve(repository)
    project.start("deepscan", server, {"MAVENSCAN_REQUESTS_PER_MINUTE": 120})
    wait_until(lambda: any("lib" in request.path for request in server.log), 60)
    assert project.status()["due"] > 2900

    assert_ended(project.run("add", "zz.last:wanted"), 0, "running crawl takes it")
    added_at = time.time()

    wait_until(lambda: any("wanted" in request.path for request in server.log), 30)
    first = next(request for request in server.log if "wanted" in request.path)
    assert first.path == "zz/last/wanted/maven-metadata.xml"
    assert first.time - added_at < 3


def test_add_is_kept_when_nothing_runs_and_needs_no_listing(project, serve):
    server = serve(repository_of("org.a:lib:1.0", "org.a:other:1.0", "org.a:third:1.0"), "none")
    result = project.run("add", "org.a:lib", "org.a:typo", "--repo", server.url)
    assert_ended(result, 0, f"mavenscan crawl update -a repo={server.url}")

    assert_ended(project.crawl("update", server), 0, "1 component", "1 failed")

    assert "org/a/typo/\n  HTTP 404" in project.run("failed").stdout
    watch = project.start("watch", server)
    project.run("add", input="org.a:other\n")
    wait_until(lambda: project.status()["components"] == 2, 60)
    assert watch.code is None


def test_a_pin_and_an_exclusion(project, serve):
    repository = repository_of("org.a:pinned:1.0", "org.a:other:1.0", "org.b:unwanted:1.0")
    server = serve(repository)
    project.run("exclude", "org.b", "--repo", server.url)
    project.crawl("deepscan", server)
    assert not [path for path in asked(server) if path.startswith("org/b")]
    assert_ended(project.run("add", "org.b:unwanted"), 2, "excluded")

    project.run("pin", "org.a:pinned", "--every", "6h")
    shift_clock(project, 7 * HOUR)
    project.crawl("update", server)
    assert asked(server) == ["org/a/pinned/maven-metadata.xml"]
    shown = project.show("org.a:pinned")
    assert parse_time(shown["next_visit_at"]) - parse_time(shown["checked_at"]) == 6 * HOUR
    assert "org.a:pinned  every 6 hours" in project.run("pin").stdout

    project.run("exclude", "--remove", "org.b")
    project.crawl("deepscan", server)
    assert project.gavs() == repository.gavs()
