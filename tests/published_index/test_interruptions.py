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


def stall_and_kill(project, server):
    spoil(server, 1, cut=3000, stall=True)
    crawl = project.start("index", server)
    wait_until(lambda: [file.stat().st_size for file in partial_files(project)] == [3000], 60)
    crawl.signal(signal.SIGKILL)
    crawl.wait()


def test_a_cut_download_carries_on(project, index, server, present):
    spoil(server, 5, cut=1000)
    assert project.crawl("index", server).code == 0
    assert ranges(server) == [(None, 200), *((f"bytes={n}000-", 206) for n in range(1, 6))]
    assert all(r.headers["If-Range"] for r in server.log if r.headers["Range"])
    assert all(request.path.startswith(PREFIX) for request in server.log)
    assert present(project) == index.repository.gavs()
    assert not Path(f"{project.database}-index").exists()


def test_an_outage_does_not_cost_what_has_come(project, index, server, present):
    def intercept(request):
        if len(server.log) == 2:
            return replace(server.answer(request), cut=2000)
        return Reply(drop=True) if len(server.log) == 3 else None

    server.intercept = intercept
    assert project.crawl("index", server).code == 0
    assert ranges(server)[-1] == ("bytes=2000-", 206)
    assert present(project) == index.repository.gavs()


@pytest.mark.parametrize("meanwhile", ["nothing", "replaced", "garbled"])
def test_a_killed_download_carries_on(project, index, server, present, meanwhile):
    stall_and_kill(project, server)
    expected = [("bytes=3000-", 206)]
    if meanwhile == "replaced":
        properties = index.repository.file(f"{PREFIX}.properties").body
        index.repository.withdraw(*FLAVOURED)
        index.publish()
        index.repository.put(f"{PREFIX}.properties", properties)
        expected = [("bytes=3000-", 200)]
    if meanwhile == "garbled":
        partial_files(project)[0].write_bytes(bytes(3000))
        expected += [(None, 200)]
    assert project.crawl("index", server).code == 0
    assert ranges(server)[1:] == expected
    assert present(project) == index.repository.gavs()


def test_a_checksum_that_cannot_be_had_does_not_cost_the_download(project, index, server, present):
    server.intercept = lambda request: Reply(500) if request.path.endswith(".sha1") else None
    assert project.crawl("index", server).code == 4
    server.intercept = None
    assert project.crawl("index", server).code == 0
    assert [status for _, status in ranges(server)] == [200, 416]
    assert present(project) == index.repository.gavs()


def test_a_file_larger_than_the_disk_is_refused(project, server):
    spoil(server, 9, body=[b"x"], headers={"Content-Length": str(10**17)})
    result = project.crawl("index", server)
    assert (result.code, len(ranges(server))) == (1, 1)
    assert "Not enough disk space" in result.output


def test_a_damaged_increment_changes_nothing_and_is_taken_again(project, index, server, present):
    repository, name = index.repository, f"{PREFIX}.1.gz"
    project.crawl("index", server)
    before = repository.gavs()
    repository.withdraw(*FLAVOURED)
    index.publish()
    good = repository.file(name).body
    repository.put(name, good[:-4])
    for cause in ("does not match its published checksum", "it is truncated"):
        result = project.crawl("index", server)
        assert result.code == 1
        assert cause in result.output
        assert "Traceback" not in result.output
        assert present(project) == before
        repository.put(f"{name}.sha1", None)
    repository.put(name, good)
    assert project.crawl("index", server).code == 0
    assert present(project) == repository.gavs()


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


def test_a_second_import_waits_while_other_crawls_go_on(project, index, server, present, large):
    serve_instead(index, FULL_FILE, large[1])
    spoil(server, 1, cut=3000, stall=True)
    first = project.start("index", server)
    wait_until(lambda: ranges(server), 60)
    second = project.start("index", server)
    wait_until(lambda: "Waiting for it" in second.output, 60)
    assert len(ranges(server)) == 1
    first.signal()
    assert first.wait().code == 0
    assert project.crawl("deepscan", server, path=FLAVOURED[0]).code == 0
    assert second.wait().code == 0
    walked = {gav for gav in index.repository.gavs() if gav[:2] == FLAVOURED}
    assert present(project) == large[0] | walked
