"""Wrong bytes, hostile names, blocks and very large files."""

import gzip
import hashlib
import json
import re
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from mavenscan.sample import Reply, habits
from mavenscan.times import DAY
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
            return replace(reply, cut=0 if reply.status == 206 else 50)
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


def test_a_500_mb_file_takes_under_200_mb_of_memory(real_job):
    job = real_job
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


@pytest.mark.parametrize("has_checksums", [True, False])
@pytest.mark.parametrize("ending", [".jar", ".pom", ".jar.sha1"])
def test_an_answer_that_is_cut_without_a_length_is_asked_for_again(job, ending, has_checksums):
    job.release("lib", "1.0")
    wanted = {
        path: job.repository.file(path).body for path in (jar("1.0"), jar("1.0")[:-3] + "pom")
    }
    for path in () if has_checksums else wanted:
        job.repository.put(f"{path}.sha1", None)
        job.repository.put(f"{path}.md5", None)
    uncut = [True]

    def cut_once(request):
        if request.path.endswith(ending) and (file := job.repository.file(request.path)) and uncut:
            return uncut.pop() and Reply(200, [file.body[: len(file.body) // 2]])
        return None

    job.server.intercept = cut_once
    run = job.run(select="org.acme:lib")
    assert set(run.statuses().values()) == {"verified" if has_checksums else "unverified"}
    assert job.files() == wanted


def test_a_cut_jar_is_resumed_and_one_that_was_replaced_meanwhile_is_not(job):
    job.release("lib", "1.0", "1.1")

    def break_off(request):
        if not request.path.endswith(".jar"):
            return None
        return (
            Reply(500) if request.headers["Range"] else replace(job.server.answer(request), cut=99)
        )

    job.server.intercept = break_off
    assert job.run(select="org.acme:lib").statuses()["lib-1.0.jar"] == "failed"
    job.server.intercept = None
    job.put(jar("1.1"), b"another jar" * 20)
    logged = len(job.server.log)
    job.run(select="org.acme:lib")

    asked = {r.path: (r.headers["Range"], r.status) for r in job.server.log[logged:]}
    assert (asked[jar("1.0")], asked[jar("1.1")]) == (("bytes=99-", 206), ("bytes=99-", 200))
    assert job.files() == {path: job.repository.file(path).body for path in job.files()}
    assert len(job.files()) == 4


@pytest.mark.parametrize("algorithm", ["sha256", "sha512"])
def test_a_jar_with_only_a_newer_checksum_is_checked_against_it(job, algorithm):
    job.release("lib", "1.0", "1.1")
    good = hashlib.new(algorithm, job.repository.file(jar("1.0")).body).hexdigest()
    for version in ("1.0", "1.1"):
        for ending, body in {"sha1": None, "md5": None, algorithm: good.encode()}.items():
            job.repository.put(f"{jar(version)}.{ending}", body)
    statuses = job.run(select="org.acme:lib").statuses()
    assert (statuses["lib-1.0.jar"], statuses["lib-1.1.jar"]) == ("verified", "failed")


def test_files_that_a_server_gzips_unasked_are_stored_as_published(job):
    def gzipped(request):
        reply = job.server.answer(request)
        headers = {**reply.headers, "Content-Encoding": "gzip"}
        return replace(reply, body=gzip.compress(reply.body), headers=headers)

    job.release("lib", "1.0")
    job.server.intercept = gzipped
    assert set(job.run(select="org.acme:lib").statuses().values()) == {"verified"}
    assert job.files()[jar("1.0")] == job.repository.file(jar("1.0")).body


def test_a_server_that_says_403_for_what_it_lacks(job):
    job.release("lib", "1.0")
    job.repository.put(jar("1.0") + ".sha1", None)
    job.server.dialect = "s3"
    run = job.run(select="org.acme:lib", classifiers="javadoc")
    assert (run.code, run.statuses()) == (
        0,
        {"lib-1.0.pom": "verified", "lib-1.0.jar": "verified", "lib-1.0-javadoc.jar": "absent"},
    )


def test_an_unmounted_volume_is_not_remembered_as_absent_files(job):
    job.release("lib", "1.0", "1.1")
    job.project.crawl("deepscan", job.server)
    job.run(select="org.acme:lib")
    job.server.intercept = habits.unmounted(job.server)
    run = job.run(select="org.acme:lib", classifiers="sources")
    assert (run.code, run.items) == (3, [])

    job.server.intercept = None
    job.project.advance(DAY)
    run = job.run(select="org.acme:lib", classifiers="sources")
    assert list(run.statuses().values()) == ["verified"] * 2


def test_failed_files_count_towards_closespider_errorcount(job):
    versions = [f"1.{minor}" for minor in range(20)]
    job.release("lib", *versions)
    for version in versions:
        job.repository.put(jar(version), b"corrupt")
    run = job.run({"CLOSESPIDER_ERRORCOUNT": 2, "CONCURRENT_REQUESTS": 1}, select="org.acme:lib")
    assert "closespider_errorcount" in run.output
    assert 2 <= sum(path.endswith(".jar") for path in run.requests) <= 3


@pytest.mark.parametrize(
    ("tail", "kept"), [('{"path": "org/ac', []), ('{"mine": 1}', [{"mine": 1}])]
)
def test_a_feed_with_a_torn_last_line_is_appended_to_in_whole_lines(job, tmp_path, tail, kept):
    job.release("lib", "1.0")
    feed = tmp_path / "all.jsonl"
    feed.write_text('{"first": 1}\n' + tail)
    job.run({"FEEDS": {str(feed): {"format": "jsonlines"}}}, select="org.acme:lib")
    *earlier, pom, main = map(json.loads, feed.read_text().splitlines())
    assert earlier == [{"first": 1}, *kept]
    assert (pom["extension"], main["extension"]) == ("pom", "jar")
