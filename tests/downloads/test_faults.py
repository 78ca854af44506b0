"""Wrong bytes, hostile names, blocks and very large files."""

import hashlib
import re
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from mavenscan.sample import Reply
from tests.support import needs

LIB = "org/acme/lib/"
BLOCK_PAGE = Reply(200, b"<!DOCTYPE html>\n<html><body>Your address is blocked.</body></html>")


def jar(version):
    return f"{LIB}{version}/lib-{version}.jar"


def test_a_corrupt_jar_is_not_kept_is_reported_and_is_tried_again(job):
    job.release("lib", "1.0", "1.1")
    good = job.repository.file(jar("1.0")).body
    job.repository.put(jar("1.0"), good[:-1] + b"!")
    run = job.run(select="org.acme:lib")

    assert job.names() == {"lib-1.0.pom", "lib-1.1.pom", "lib-1.1.jar"}
    [failed] = [item for item in run.items if item["status"] == "failed"]
    assert (failed["path"], failed["file"]) == (jar("1.0"), None)
    assert "checksum mismatch" in failed["cause"]
    last_lines = run.output[run.output.index("Finished, but the set is incomplete.") :]
    assert "3 verified, 1 failed" in last_lines
    assert f"{jar('1.0')}: checksum mismatch" in last_lines

    job.repository.put(jar("1.0"), good)
    assert job.run(select="org.acme:lib").requests == [jar("1.0"), jar("1.0") + ".sha1"]
    assert job.files()[jar("1.0")] == good


def test_each_way_in_which_a_file_or_its_checksum_can_be_wrong(job):
    job.release("lib", *(f"1.{minor}" for minor in range(10)))
    put = job.repository.put
    for version in ("1.0", "1.1", "1.2", "1.3", "1.9"):
        put(jar(version) + ".sha1", None)
    for version in ("1.1", "1.2", "1.3", "1.9"):
        put(jar(version) + ".md5", None)
    put(jar("1.2"), BLOCK_PAGE.body)
    put(jar("1.3"), b'{"error": "blocked"}')
    put(jar("1.4") + ".sha1", BLOCK_PAGE.body)
    put(jar("1.5"), None)
    put(f"{LIB}1.6/lib-1.6.pom", None)
    cut_once = {jar("1.7")}

    def spoil(request):
        reply = job.server.answer(request)
        if request.path in cut_once or request.path == jar("1.8"):
            cut_once.discard(request.path)
            return replace(reply, cut=50)
        if request.path == jar("1.9"):
            return replace(reply, headers={"X-Checksum-SHA1": "0" * 40})
        return reply

    job.server.intercept = spoil
    run = job.run(select="org.acme:lib")

    jars = {i["version"]: i for i in run.items if i["extension"] == "jar"}
    assert {v: (i["status"], (i["cause"] or "").partition(":")[0]) for v, i in jars.items()} == {
        "1.0": ("verified", ""),
        "1.1": ("unverified", "no checksum is published"),
        "1.2": ("failed", "a web page in its place"),
        "1.3": ("failed", "it has no checksum, and is not a whole archive"),
        "1.4": ("failed", "its .sha1 file holds no checksum"),
        "1.5": ("failed", "HTTP 404 Not Found"),
        "1.6": ("verified", ""),
        "1.7": ("verified", ""),
        "1.8": ("failed", "the answer was cut off"),
        "1.9": ("failed", "checksum mismatch"),
    }
    assert run.statuses()["lib-1.6.pom"] == "failed"
    kept = {path: body for path, body in job.files().items() if path.endswith(".jar")}
    good = map(jar, ("1.0", "1.1", "1.6", "1.7"))
    assert kept == {path: job.repository.file(path).body for path in good}


@pytest.mark.parametrize("answer", [BLOCK_PAGE, Reply(404)], ids=["page", "404"])
@pytest.mark.parametrize("begins_at", ["lib-1.0.jar.sha1", "lib-1.0-sources.jar"])
def test_nothing_that_a_block_says_is_kept_or_remembered(job, answer, begins_at):
    def block(_request):
        return answer if any(each.path.endswith(begins_at) for each in job.server.log) else None

    job.release("lib", "1.0")
    job.server.intercept = block
    run = job.run(select="org.acme:lib", classifiers="sources")
    assert run.code == 3, run.output
    assert set(run.statuses().values()) == {"verified"}
    assert job.names() == set(run.statuses())

    job.server.intercept = None
    rest = job.run(select="org.acme:lib", classifiers="sources")
    assert set(rest.statuses().values()) == {"verified"}
    assert job.names() == {"lib-1.0.pom", "lib-1.0.jar", "lib-1.0-sources.jar"}


def test_no_name_from_a_repository_leads_out_of_dest(job, tmp_path):
    job.dest = tmp_path / "a/b/c/jars"
    job.release("lib", "1.0", "1.1", "1.2", "1.3", "1.4", "2.0 b?%2F")
    metadata = job.repository.file(f"{LIB}maven-metadata.xml").body
    extra = b"<versions><version>../../../../escaped</version>"
    job.repository.put(f"{LIB}maven-metadata.xml", metadata.replace(b"<versions>", extra))
    job.project.crawl("deepscan", job.server)
    # The readers refuse such names, so these are put past them.
    hostile = ["../../../../../escaped", "..", "x\\..\\..\\escaped", "a/b"]
    with closing(sqlite3.connect(job.project.database)) as database, database:
        renames = [(name, f"1.{minor}") for minor, name in enumerate(hostile)]
        database.executemany("UPDATE versions SET version = ? WHERE version = ?", renames)
    outside = tmp_path / "outside"
    outside.mkdir()
    (job.dest / LIB).mkdir(parents=True)
    (job.dest / LIB / "1.4").symlink_to(outside)
    run = job.run(select="org.acme:lib")

    failed = {item["version"]: item["path"] for item in run.items if item["status"] == "failed"}
    assert failed == dict.fromkeys([*hostile, "1.4"])
    assert job.names() == {"lib-2.0 b?%2F.pom", "lib-2.0 b?%2F.jar"}
    assert len(run.requests) == 4
    assert [*tmp_path.rglob("*escaped*"), *outside.iterdir()] == []


# Linux keeps the peak of a process's memory, which a script can read as it ends.
MEASURED_CRAWL = """
import atexit, pathlib, scrapy.cmdline
atexit.register(lambda: print(pathlib.Path("/proc/self/status").read_text()))
scrapy.cmdline.execute()
"""


def test_a_500_mb_file_takes_under_200_mb_of_memory(job):
    needs.installed("/proc/self/status")
    piece, digest = bytes(range(250)) * 4000, hashlib.sha1()
    for _ in range(500):
        digest.update(piece)
    job.release("lib", "1.0")
    job.repository.put(jar("1.0") + ".sha1", digest.hexdigest().encode())
    large = Reply(200, [piece] * 500, {"Content-Length": "500000000"})
    job.server.intercept = lambda request: large if request.path == jar("1.0") else None
    arguments = [f"-arepo={job.server.url}", "-aselect=org.acme:lib", f"-adest={job.dest}"]
    arguments.append("-sMAVENSCAN_REQUESTS_PER_MINUTE=0")
    run = job.project.spawn("python", "-c", MEASURED_CRAWL, "crawl", "binaries", *arguments).wait()

    assert "2 verified" in run.output
    size = (job.dest / jar("1.0")).stat().st_size
    (job.dest / jar("1.0")).unlink()
    peak = int(re.search(r"VmHWM:\s*(\d+) kB", run.stdout)[1]) * 1024
    print(f"peak memory: {peak / 1e6:.0f} MB")
    assert size == 500_000_000
    assert peak < 200_000_000
