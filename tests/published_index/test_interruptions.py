"""Cuts, damage, kills and rivals."""

import signal
from dataclasses import replace
from pathlib import Path

import pytest

from mavenscan.errors import UnusableDatabase
from mavenscan.sample import Reply
from mavenscan.sample.generator import FLAVOURED
from mavenscan.sample.index import PREFIX, index_bytes
from tests.support.project import wait_until

FULL_FILE = f"{PREFIX}.gz"


def ranges(server):
    return [(r.headers["Range"], r.status) for r in server.log if r.path == FULL_FILE]


def spoil(server, times, **how):
    def intercept(request):
        if request.path == FULL_FILE and len(ranges(server)) <= times:
            return replace(server.answer(request), **how)
        return None

    server.intercept = intercept


def partial_files(project):
    return list(Path(f"{project.database}-index").rglob("*.part"))


@pytest.fixture
def remote(sim, index):
    """The server for crawls in this process."""
    return sim.serve(index.repository)


def stall_and_kill(sim, remote):
    spoil(remote, 1, cut=3000, stall=True)
    crawl = sim.start("index", remote)
    sim.run_until(lambda: [file.stat().st_size for file in partial_files(sim)] == [3000])
    crawl.kill()


def test_a_cut_download_carries_on(sim, index, remote, present):
    spoil(remote, 5, cut=1000)
    assert sim.crawl("index", remote).code == 0
    assert ranges(remote) == [(None, 200), *((f"bytes={n}000-", 206) for n in range(1, 6))]
    assert all(r.headers["If-Range"] for r in remote.log if r.headers["Range"])
    assert all(request.path.startswith(PREFIX) for request in remote.log)
    assert present(sim) == index.repository.gavs()
    assert not Path(f"{sim.database}-index").exists()


def test_an_outage_does_not_cost_what_has_come(sim, index, remote, present):
    def intercept(request):
        if len(remote.log) == 2:
            return replace(remote.answer(request), cut=2000)
        return Reply(drop=True) if len(remote.log) == 3 else None

    remote.intercept = intercept
    assert sim.crawl("index", remote).code == 0
    assert ranges(remote)[-1] == ("bytes=2000-", 206)
    assert present(sim) == index.repository.gavs()


@pytest.mark.parametrize("meanwhile", ["nothing", "replaced", "garbled"])
def test_a_killed_download_carries_on(sim, index, remote, present, meanwhile):
    stall_and_kill(sim, remote)
    expected = [("bytes=3000-", 206)]
    if meanwhile == "replaced":
        properties = index.repository.file(f"{PREFIX}.properties").body
        index.repository.withdraw(*FLAVOURED)
        index.publish()
        index.repository.put(f"{PREFIX}.properties", properties)
        expected = [("bytes=3000-", 200)]
    if meanwhile == "garbled":
        partial_files(sim)[0].write_bytes(bytes(3000))
        expected += [(None, 200)]
    assert sim.crawl("index", remote).code == 0
    assert ranges(remote)[1:] == expected
    assert present(sim) == index.repository.gavs()


def test_a_checksum_that_cannot_be_had_does_not_cost_the_download(sim, index, remote, present):
    remote.intercept = lambda request: Reply(500) if request.path.endswith(".sha1") else None
    assert sim.crawl("index", remote).code == 4
    remote.intercept = None
    assert sim.crawl("index", remote).code == 0
    assert [status for _, status in ranges(remote)] == [200, 416]
    assert present(sim) == index.repository.gavs()


def test_a_file_larger_than_the_disk_is_refused(sim, remote):
    spoil(remote, 9, body=[b"x"], headers={"Content-Length": str(10**17)})
    result = sim.crawl("index", remote)
    assert (result.code, len(ranges(remote))) == (1, 1)
    assert "Not enough disk space" in result.output


def test_a_damaged_increment_changes_nothing_and_is_taken_again(sim, index, remote, present):
    repository, name = index.repository, f"{PREFIX}.1.gz"
    sim.crawl("index", remote)
    before = repository.gavs()
    repository.withdraw(*FLAVOURED)
    index.publish()
    good = repository.file(name).body
    repository.put(name, good[:-4])
    for cause in ("does not match its published checksum", "it is truncated"):
        result = sim.crawl("index", remote)
        assert result.code == 1
        assert cause in result.output
        assert "Traceback" not in result.output
        assert present(sim) == before
        repository.put(f"{name}.sha1", None)
    repository.put(name, good)
    assert sim.crawl("index", remote).code == 0
    assert present(sim) == repository.gavs()


@pytest.fixture(scope="module")
def large():
    gavs = [(f"org.g{n % 50}", f"a{n % 5000}", f"1.{n // 5000}") for n in range(40_000)]
    return set(gavs), index_bytes(({"u": "|".join([*gav, "NA"])} for gav in gavs), 1)


def serve_instead(index, name, body):
    index.repository.put(name, body)
    index.repository.put(f"{name}.sha1", None)


def test_a_killed_import_resumes_without_a_download(
    any_project, index, server, requests, present, sql, large
):
    def has_begun():
        try:
            return sql(any_project, "SELECT 1 FROM versions LIMIT 1")
        except UnusableDatabase:
            return False

    serve_instead(index, FULL_FILE, large[1])
    crawl = any_project.start("index", server)
    wait_until(lambda: len(server.log) > 1 and has_begun(), 90)
    crawl.signal(signal.SIGKILL)
    crawl.wait()
    assert set() < present(any_project) < large[0]
    assert sql(any_project, "SELECT indexed_at FROM repositories") == [(None,)]

    requests()
    assert "Resuming the import after org/g" in any_project.crawl("index", server).output
    assert requests() == ["properties"]
    assert present(any_project) == large[0]
    assert sql(any_project, "SELECT count(*) FROM versions WHERE is_news") == [(0,)]


def test_a_second_import_waits_while_other_crawls_go_on(sim, index, remote, present):
    spoil(remote, 1, cut=3000, stall=True)
    first = sim.start("index", remote)
    sim.run_until(lambda: ranges(remote))
    second = sim.start("index", remote)
    sim.run_for(10)
    assert sim.crawl("deepscan", remote, path=FLAVOURED[0]).code == 0
    assert (len(ranges(remote)), second.is_running) == (1, True)
    assert first.stop().code == 0
    assert second.wait().code == 0
    assert present(sim) == index.repository.gavs()
