"""A clock that jumps under a running crawl."""

from pathlib import Path

from mavenscan.sample import generate
from mavenscan.times import DAY, YEAR
from tests.resilience.probes import (
    assert_calm,
    assert_complete,
    catalog,
    paths,
    query,
    shift_clock,
)
from tests.support import needs

# With a cap, the gate's record of the last request has to follow the clock too.
CAPPED = {"MAVENSCAN_REQUESTS_PER_MINUTE": 3000}


def test_machines_clock_jumps_both_ways(any_project, serve, tmp_path):
    library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
    offset = tmp_path / "offset"
    offset.write_text("+0")
    any_project.warm = False
    any_project.env = {
        "LD_PRELOAD": library or needs.missing("faketime"),
        "FAKETIME_TIMESTAMP_FILE": offset,
        "FAKETIME_NO_CACHE": 1,
        "FAKETIME_DONT_FAKE_MONOTONIC": 1,
        "NO_FAKE_STAT": 1,
    }
    jumps = {8: "-400d", 16: "+3d", 24: "-2h"}
    server = serve(generate(12))

    def jump(_request):
        if due := [at for at in jumps if at <= len(server.log)]:
            (tmp_path / "next").write_text(jumps.pop(due[0]))
            (tmp_path / "next").rename(offset)

    server.intercept = jump
    result = any_project.crawl("deepscan", server, CAPPED | {"CONCURRENT_REQUESTS": 1})
    assert_calm(result, 0, "Finished.")
    assert not jumps
    assert_complete(any_project.database, server.repository)
    ((spread,),) = query(any_project.database, "SELECT max(found_at) - min(found_at) FROM frontier")
    is_sqlite = isinstance(any_project.database, Path)
    assert spread > 399 * DAY if is_sqlite else spread < DAY, "PostgreSQL's clock must rule"


def test_watch_recovers_from_a_visit_to_the_far_future(any_sim):
    server, database, today = any_sim.serve(generate(5)), any_sim.database, any_sim.clock.time()
    watch = any_sim.start("watch", server, CAPPED)
    any_sim.run_until(lambda: len(server.log) >= 8, step=0.02)
    shift_clock(database, 20 * YEAR)
    any_sim.run_until(lambda: not paths(database, f"due_at < {today + 19 * YEAR}"), step=3)

    server.repository.release("com.thistledown.commons", "burdock", "11.0-jre")
    shift_clock(database, -20 * YEAR)
    any_sim.run_until(lambda: catalog(database).keys() == server.repository.gavs(), step=3)
    unplanned = f"due_at > {today + 2 * YEAR} OR due_at < {today + 600}"
    any_sim.run_until(lambda: not paths(database, unplanned), step=3)
    assert_calm(watch.stop(), 0)
    assert not paths(database, "attempts > 0")
