"""What scrapy-deltafetch remembers, and what it survives."""

import dbm
import json
import os
import shutil
import signal
from dataclasses import replace

import pytest
from scrapy.settings import Settings

from mavenscan.middlewares.deltafetch import MemoryFolder
from tests.support.waiting import wait_until

SLOW_JAR = "org/acme/lib/1.1/lib-1.1.jar"
ONE_AT_A_TIME = {"CONCURRENT_REQUESTS": 1}
PIPELINE = """
import os
from scrapy.exceptions import DropItem

class Picky:
    def process_item(self, item):
        os.remove(item.file)
        if item.path.endswith("1.0.jar"):
            raise ValueError("cannot read it")
        if item.path.endswith("1.1.jar"):
            raise DropItem("not now")
        return {"path": item.path, "status": "processed"}
"""


def stall_in_the_second_jar(job):
    def stall(request):
        reply = job.server.answer(request)
        return replace(reply, cut=100, stall=True) if request.path == SLOW_JAR else reply

    job.release("lib", "1.0", "1.1")
    job.server.intercept = stall
    process = job.start(ONE_AT_A_TIME, select="org.acme:lib")
    wait_until(lambda: any(request.path == SLOW_JAR for request in job.server.log))
    wait_until(lambda: 100 in map(len, job.files().values()))
    job.server.intercept = None
    return process


def test_memory_is_per_destination_and_outlasts_the_files(job, tmp_path):
    job.release("lib", "1.0")
    job.run(select="org.acme:lib")
    shutil.rmtree(job.dest)
    job.release("lib", "1.1")
    job.project.crawl("update", job.server, force=1)

    (tmp_path / "link").symlink_to(job.dest)
    run = job.run(select="org.acme:lib", dest=f"{tmp_path}/link/")
    assert job.names() == {"lib-1.1.pom", "lib-1.1.jar"}
    assert len(run.requests) == 4
    assert len(job.run(select="org.acme:lib", dest=tmp_path / "other").items) == 4
    assert len(job.run(select="org.acme:lib", deltafetch_reset=1).items) == 4


def test_a_file_is_remembered_only_once_its_item_has_passed_the_pipelines(job, tmp_path):
    job.release("lib", "1.0", "1.1", "1.2")
    (tmp_path / "mine.py").write_text(PIPELINE)
    job.project.env["PYTHONPATH"] = os.pathsep.join([str(tmp_path), os.environ["PYTHONPATH"]])
    settings = {
        "ITEM_PIPELINES": json.dumps({"mine.Picky": 500}),
        "SPIDER_MIDDLEWARES": json.dumps({"scrapy_deltafetch.DeltaFetch": 100}),
    }
    run = job.run(settings, select="org.acme:lib")
    assert "Finished, but the set is incomplete" in run.output
    assert "A pipeline dropped or failed on 2 items" in run.output

    del job.project.env["PYTHONPATH"]
    assert set(job.run(select="org.acme:lib").statuses()) == {"lib-1.0.jar", "lib-1.1.jar"}


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT], ids=["kill", "ctrl-c"])
def test_a_stop_during_a_download_costs_only_that_file(job, stop):
    process = stall_in_the_second_jar(job)
    process.signal(stop)
    first = job.outcome(process)
    assert set(first.statuses()) == {"lib-1.0.pom", "lib-1.0.jar", "lib-1.1.pom"}
    assert not (job.dest / SLOW_JAR).exists()

    assert job.run(select="org.acme:lib").requests == [SLOW_JAR, f"{SLOW_JAR}.sha1"]
    assert job.names() == {*first.statuses(), "lib-1.1.jar"}
    assert job.files()[SLOW_JAR] == job.repository.file(SLOW_JAR).body


def test_a_second_crawl_into_the_same_folder_is_turned_away(job):
    stall_in_the_second_jar(job)
    files = job.files()
    run = job.run(select="org.acme:lib", deltafetch_reset=1)
    assert (run.code, run.requests, job.files()) == (2, [], files)
    assert f"Another crawl is downloading into {job.dest}" in run.output


def test_a_job_starts_over_once(job, tmp_path):
    job.release("lib", "1.0", "1.1")
    job.repository.put(SLOW_JAR, None)
    job.run(select="org.acme:lib")
    settings, arguments = {"JOBDIR": tmp_path / "job"}, {"select": "org.acme:*", "force": 1}
    assert len(job.run(settings, **arguments, limit=4).items) == 2
    assert set(job.run(settings, **arguments).statuses()) == {"lib-1.1.pom", "lib-1.1.jar"}
    # That job is over, although a file failed.
    assert len(job.run(settings, **arguments).items) == 4


@pytest.mark.parametrize("when", ["adding", "closing"])
def test_a_memory_that_is_torn_at_any_byte_keeps_its_whole_entries(tmp_path, when):
    folder = MemoryFolder(Settings({"DELTAFETCH_DIR": tmp_path}), tmp_path / "jars", "binaries")
    base = str(folder.path / "binaries.db")
    folder.open(reset=False)
    with dbm.open(base, "c") as memory:
        memory.update(first="1", second="2")
    index, backup = folder.path / "binaries.db.dir", folder.path / "binaries.db.bak"
    whole = index.read_bytes()
    for size in range(len(whole)):
        index.write_bytes(whole[:size])
        backup.write_bytes(whole if when == "closing" else b"")
        folder.open(reset=False)
        with dbm.open(base, "c") as memory:
            kept = 2 if when == "closing" else whole[:size].count(b"\n")
            assert list(memory.items()) == [(b"first", b"1"), (b"second", b"2")][:kept]
    folder.close()
