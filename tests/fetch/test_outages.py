"""A host that goes away, and pages that fail."""

import json
from itertools import pairwise

from mavenscan.planning.retry import QUICK_RETRIES
from mavenscan.sample import Reply, generate
from mavenscan.times import DAY
from tests.resilience.probes import (
    Trap,
    assert_calm,
    assert_complete,
    catalog,
    paths,
    shift_clock,
    stop,
)
from tests.support.project import wait_until

METADATA = "maven-metadata.xml"


def test_outage_costs_no_attempt_ends_a_scan_and_is_waited_out_by_watch(any_project, serve):
    server, database = serve(generate(20)), any_project.database
    trap = Trap(server, after=25)
    crawl = any_project.start("deepscan", server)
    trap.wait()
    server.stop()
    trap.open()
    assert_calm(crawl.wait(), 4, "is unreachable", "To carry on")
    assert not paths(database, "attempts > 0 OR worker_id IS NOT NULL")

    watch = any_project.start("watch", server)
    wait_until(lambda: watch.stderr.count("Trying again") > QUICK_RETRIES + 1, 60)
    assert not paths(database, "attempts > 0")
    server.start()
    wait_until(lambda: not paths(database, "visited_at IS NULL"), 60)
    stop(watch)
    assert_complete(database, server.repository)


def test_failing_page_is_retried_parked_tried_later_and_reset(any_project, serve):
    broken = "com/thistledown/"
    server, database = serve(generate(8)), any_project.database
    server.intercept = lambda request: Reply(500) if request.path == broken else None

    def tries():
        return [request.time for request in server.log if request.path == broken]

    result = any_project.crawl("deepscan", server, {"MAVENSCAN_RETRY_SECONDS": 0.3})
    assert_calm(result, 0, "1 failed (see `mavenscan failed`)")
    waits = [later - earlier for earlier, later in pairwise(tries())]
    assert all(wait >= least for wait, least in zip(waits, (0.3, 0.6, 1.2), strict=True))
    (page,) = json.loads(any_project.run("failed", "--json").stdout)
    assert (page["path"], page["cause"]) == (broken, "HTTP 500 Internal Server Error")

    shift_clock(database, DAY + 60)
    assert_calm(any_project.crawl("deepscan", server), 0, "1 failed")
    assert len(tries()) == QUICK_RETRIES + 2

    server.intercept = None
    assert_calm(any_project.run("reset", "com.thistledown"), 0, "Made 1 page due.")
    assert_calm(any_project.crawl("deepscan", server), 0, "Left: nothing due.")
    assert_complete(database, server.repository)


def test_cut_off_body_is_never_stored_as_a_whole_one(project, serve):
    repository = generate(1)
    cuts = ("length", "chunked", "unannounced")
    for name in cuts:
        for number in range(4):
            repository.release(f"listing.{name}", f"part{number}", "1.0")
            repository.release("metadata", name, f"1.{number}", listed=number == 0)
    server = serve(repository)

    def cut(request):
        kind, _, name = request.path.removesuffix(METADATA).strip("/").partition("/")
        if name not in cuts or (kind == "metadata") != request.path.endswith(METADATA):
            return None
        whole = server.answer(request)
        at = whole.body.rindex(b"<version>" if kind == "metadata" else b"<a ")
        if name == "unannounced":  # As from a proxy that lost its upstream.
            return Reply(200, whole.body[:at], whole.headers)
        return Reply(200, whole.body if name == "length" else [whole.body], whole.headers, cut=at)

    server.intercept = cut
    assert_calm(project.crawl("deepscan", server), 0, "6 failed")
    stored = {version for group, _, version in catalog(project.database) if group == "metadata"}
    assert stored <= {"1.0"}, "only the listed version may be known"
    assert not paths(project.database, "path LIKE 'listing/%/part%'")
    assert not paths(project.database, "attempts > 0 AND etag IS NOT NULL")

    server.intercept = None
    assert_calm(project.run("reset"), 0, "Made 6 pages due.")
    assert_calm(project.crawl("deepscan", server), 0, "Left: nothing due.")
    assert_complete(project.database, repository)
