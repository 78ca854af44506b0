"""The rate and the pauses, measured at the server."""

import statistics
import time
from email.utils import formatdate

import pytest

from mavenscan import __version__
from mavenscan.sample import Reply
from mavenscan.times import DAY
from tests.support.scans import assert_ended, gaps, many, shift_clock
from tests.support.waiting import wait_until

INTERVAL = 0.1
RATE = {"MAVENSCAN_REQUESTS_PER_MINUTE": 60 / INTERVAL}


def start_three(project, server, settings):
    """Three crawls that name themselves, and that are all up before the first page is served."""
    inner = server.intercept

    def hold_the_root(request):
        if request.path == "" and not hold_the_root.done:
            wait_until(lambda: all(crawl.is_crawling for crawl in crawls), 60)
            hold_the_root.done = True
        return inner and inner(request)

    hold_the_root.done, crawls, server.intercept = False, [], hold_the_root
    for name in "abc":
        crawls.append(project.start("deepscan", server, {**settings, "MAVENSCAN_CONTACT": name}))
    return crawls


@pytest.mark.parametrize("delay", [0, 0.4], ids=["fast", "slow"])
def test_three_processes_keep_one_rate_and_one_pause(any_project, serve, delay):
    repository, refusals = many(25), []

    def refuse_once(request):
        if len(server.log) >= 20 and not refusals:
            refusals.append(request)
            return Reply(429, headers={"Retry-After": "2"})
        return None

    server = serve(repository, delay=delay, intercept=refuse_once)
    for crawl in start_three(any_project, server, RATE):
        assert_ended(crawl.wait(), 0)

    assert any_project.gavs() == repository.gavs()
    agents = {request.headers["User-Agent"] for request in server.log}
    assert agents == {f"mavenscan/{__version__} (+{name})" for name in "abc"}
    times = sorted(request.time for request in server.log)
    # A busy machine can delay one request towards the next, but cannot raise the rate.
    assert min(b - a for a, b in zip(times, times[10:], strict=False)) >= 8 * INTERVAL
    assert statistics.median(gaps(server.log)) >= 0.95 * INTERVAL
    told_at = refusals[0].time + delay
    assert not [at for at in times if told_at + 0.3 < at < told_at + 2]


@pytest.mark.parametrize("delay", [0, 0.4], ids=["fast", "slow"])
def test_a_ban_ends_every_process_within_20_requests(project, serve, delay):
    repository = many(25)
    server = serve(repository, delay=delay)
    server.intercept = lambda _: Reply(403) if len(server.log) > 20 else None

    for crawl in start_three(project, server, RATE):
        assert_ended(crawl.wait(), 3, "403", "Try again after")

    refused = [request for request in server.log if request.status == 403]
    assert len(refused) <= 20
    probes = gaps(refused)[-3:]
    assert all(gap >= least for gap, least in zip(probes, [0.3, 0.6, 1.2], strict=True))
    assert project.status()["failed"] == 0
    server.intercept, server.delay = None, 0
    assert_ended(project.crawl("deepscan", server), 0)
    assert project.gavs() == repository.gavs()


def test_a_date_in_retry_after_then_one_probe_and_a_gradual_return(project, serve):
    server = serve(many(20), delay=0.05)
    refusals = []

    def refuse_once(request):
        if len(server.log) == 8:
            refusals.append((request, int(time.time()) + 3))
            return Reply(503, headers={"Retry-After": formatdate(refusals[0][1], usegmt=True)})
        return None

    server.intercept = refuse_once
    assert_ended(project.crawl("deepscan", server, RATE), 0, "503")

    ((refused, until),) = refusals
    after = [request for request in server.log if request.time > refused.time + 0.5]
    assert after[0].time >= until
    assert after[0].path == ""
    assert sum(gaps(after[:5])) >= 4 * 1.5 * INTERVAL
    assert min(gaps(after[-10:])) < 1.5 * INTERVAL


def test_a_long_pause_ends_the_run_and_outlasts_it(project, serve):
    server = serve(many(3))
    server.intercept = lambda r: (
        Reply(429, headers={"Retry-After": "7200"}) if r.path == "" else None
    )
    assert_ended(project.crawl("deepscan", server), 3, "Try again after")
    server.intercept = None
    server.log.clear()

    assert_ended(project.crawl("deepscan", server), 3, "429")
    assert server.log == []
    assert "Paused" in project.run("status").stdout

    shift_clock(project, 7200)
    assert_ended(project.crawl("deepscan", server), 0, "3 components")


def test_one_forbidden_directory_is_its_own_failure(project, serve):
    server = serve(many(6))
    server.intercept = lambda r: Reply(403) if r.path.startswith("org/acme/lib2/") else None
    assert_ended(project.crawl("deepscan", server), 0, "5 components", "1 failed")
    assert "org/acme/lib2/\n  HTTP 403" in project.run("failed").stdout


def test_a_ban_that_spares_the_root_is_still_a_ban(project, serve):
    server = serve(many(40))
    server.intercept = lambda r: Reply(403) if r.path.startswith("org/acme/lib") else None
    assert_ended(project.crawl("deepscan", server, {"MAVENSCAN_PAUSE_SECONDS": 0.05}), 3)
    assert sum(request.status == 403 for request in server.log) <= 20


def test_the_allowance_counts_everything_across_restarts(project, serve):
    server = serve(many(10))
    moved = Reply(301, headers={"Location": "/maven2/org/?moved"})
    server.intercept = lambda request: moved if request.target.endswith("/org/") else None
    allowance = {"MAVENSCAN_REQUESTS_PER_DAY": 15}
    project.crawl("deepscan", server, allowance, limit=1)
    # To one in the morning, so that the day cannot end during the test.
    shift_clock(project, DAY - time.time() % DAY + 3600)
    server.log.clear()

    for _ in range(2):
        assert_ended(project.crawl("deepscan", server, allowance), 0, "allowance of 15")
        assert len(server.log) == 15
    shift_clock(project, DAY)
    assert_ended(project.crawl("deepscan", server, allowance), 0, "Finished", "10 components")


def test_the_strictest_live_worker_sets_the_rate(project, serve):
    server = serve(many(4))
    strict = project.start(
        "watch", server, {"MAVENSCAN_REQUESTS_PER_MINUTE": 240}, path="org.acme:lib0"
    )
    wait_until(lambda: len(server.log) >= 3, 60)

    assert_ended(project.crawl("deepscan", server), 0)

    assert strict.code is None
    assert statistics.median(gaps(server.log)) >= 0.24


def test_a_dropped_connection_is_not_repeated_behind_the_gates_back(project, serve):
    server = serve(many(1))
    server.intercept = lambda _: Reply(drop=True) if len(server.log) == 3 else None
    assert_ended(project.crawl("deepscan", server, {"MAVENSCAN_REQUESTS_PER_MINUTE": 300}), 0)
    assert project.status()["repositories"][0]["gate"]["requests_today"] == len(server.log)


def test_autothrottle_slows_down_for_a_slow_server(project, serve):
    server = serve(many(4), delay=0.3)
    settings = {**RATE, "AUTOTHROTTLE_TARGET_CONCURRENCY": 1}
    assert_ended(project.crawl("deepscan", server, settings), 0)
    assert statistics.median(gaps(server.log[4:])) >= 0.28


def test_centrals_listings_are_rationed_without_a_path(project, serve):
    server = serve(many(210))
    central = {"MAVENSCAN_PROFILE": "central", "MAVENSCAN_REQUESTS_PER_MINUTE": 60_000}
    project.crawl("deepscan", server, central, limit=1)
    shift_clock(project, DAY - time.time() % DAY + 3600)

    result = project.crawl("deepscan", server, central)

    assert_ended(result, 0, "Sonatype", "path=", "index", "MAVENSCAN_LISTINGS_PER_DAY")
    assert sum(request.path.endswith("/") or not request.path for request in server.log) == 200
    server.log.clear()
    assert_ended(project.crawl("deepscan", server, central, path="org.acme", rationed=1), 0)
    assert not [request for request in server.log if request.path.endswith("/")]
    assert_ended(project.crawl("deepscan", server, central, path="org.acme"), 0, "210 components")


def test_a_run_does_not_wait_for_a_watch_that_waits_out_a_long_pause(project, serve):
    pause = Reply(429, headers={"Retry-After": "7200"})
    server = serve(many(1), intercept=lambda _: pause)
    watch = project.start("watch", server)
    wait_until(lambda: "paused by" in watch.output, 60)
    assert_ended(project.crawl("deepscan", server), 3, "Try again after")
    assert len(server.log) == 1
