"""The index spider against a repository that changes."""

import json
import re
import time
from collections import Counter

from mavenscan.sample import generate
from mavenscan.sample.generator import FLAVOURED
from mavenscan.sample.index import PREFIX, SampleIndex
from mavenscan.times import DAY, HOUR
from tests.support.simulation.instead import any_project, project, serve  # noqa: F401

NEWS = "SELECT version FROM versions WHERE is_news ORDER BY id"
FULL = ["properties", "gz", "gz.sha1"]


def test_full_file_increments_nothing_new_and_a_broken_chain(
    any_project, index, server, requests, present, sql
):
    project, repository = any_project, index.repository
    first = project.crawl("index", server)
    assert first.code == 0, first.output
    assert re.search(rf"Downloading \S+{PREFIX}\.gz \([\d.]+ kB\); .+ free", first.output)
    assert requests() == FULL
    assert present(project) == repository.gavs()
    assert sql(project, NEWS) == []
    assert sql(project, "SELECT indexed_at FROM repositories") == [(index.published_at,)]

    assert "No new version" in project.crawl("index", server).output
    assert requests() == ["properties"]

    repository.release(*FLAVOURED, "11.0-jre")
    repository.withdraw(*FLAVOURED, "9.0-jre")
    index.publish()
    repository.release("org.fresh", "thing", "0.1", packaging="pom")
    index.publish()
    assert "Added 2 versions and withdrew 1." in project.crawl("index", server).output
    assert requests() == ["properties", "1.gz", "1.gz.sha1", "2.gz", "2.gz.sha1"]
    assert present(project) == repository.gavs()
    shown = project.show(":".join(FLAVOURED))
    assert (shown["highest"], shown["description"]) == ("11.0-jre", "burdock as of 11.0-jre")

    repository.withdraw("org.fresh", "thing")
    repository.withdraw(*FLAVOURED, "11.0-jre")
    repository.release(*FLAVOURED, "9.0-jre")
    repository.release(*FLAVOURED, "10.1-jre")
    index.publish(new_chain=True)
    assert "Falling back to the full file" in project.crawl("index", server).output
    assert requests() == FULL
    assert present(project) == repository.gavs()
    assert sql(project, NEWS) == [("11.0-jre",), ("0.1",), ("10.1-jre",)]

    repository.release(*FLAVOURED, "12.0-jre")
    index.publish()
    repository.put(f"{PREFIX}.1.gz", None)
    assert "number 1 is gone" in project.crawl("index", server).output
    assert present(project) == repository.gavs()

    requests()
    assert "Added 0 versions and withdrew 0" in project.crawl("index", server, force=1).output
    assert requests() == FULL


def test_equals_a_deepscan_and_leaves_the_other_sources_their_say(project, serve, present, sql):
    repository = generate(12, seed=3)
    index, server = SampleIndex(repository), serve(repository)
    index.publish()
    summary = "SELECT group_id, artifact_id, version_count, highest, highest_stable FROM components"
    dates = "SELECT id, published_at FROM versions ORDER BY id"
    project.crawl("deepscan", server)
    walked = set(sql(project, summary)), sql(project, dates)

    for component in repository.components.values():
        for release in list(component.releases.values()):
            repository.release(component.group, component.artifact, release.version, release.at + 7)
    index.publish()
    assert project.crawl("index", server).code == 0
    assert (set(sql(project, summary)), sql(project, dates)) == walked
    assert sql(project, "SELECT DISTINCT sources FROM versions") == [(7,)]

    before = repository.gavs()
    repository.withdraw(*FLAVOURED)
    index.publish()
    assert project.crawl("index", server).code == 0
    assert present(project) == before
    assert sql(project, "SELECT count(*) FROM versions WHERE sources = 3") == [(8,)]


def test_visits_are_staggered_and_a_check_costs_one_request(project, serve, sql):
    repository = generate(150)
    SampleIndex(repository).publish()
    server = serve(repository)
    project.crawl("index", server)
    rows = sql(project, "SELECT due_at, last_release_at FROM frontier JOIN components USING (id)")
    now = time.time()
    days = Counter((due - now) // DAY for due, _ in rows)
    assert min(days) >= 0
    assert max(days.values()) < len(rows) / 5
    active = [due for due, last in rows if last > now - 90 * DAY]
    dormant = [due for due, last in rows if last < now - 700 * DAY]
    assert sum(active) / len(active) < sum(dormant) / len(dormant)

    server.log.clear()
    assert project.crawl("update", server, path=":".join(FLAVOURED), force=1).code == 0
    assert [r.path for r in server.log] == ["com/thistledown/commons/burdock/maven-metadata.xml"]


def test_the_fixed_rule_staggers_an_import_too(project, serve, sql):
    repository = generate(60)
    SampleIndex(repository).publish()
    project.crawl("index", serve(repository), {"MAVENSCAN_POLICY": "fixed"})
    assert len({due // DAY for (due,) in sql(project, "SELECT due_at FROM frontier")}) > 30


def test_a_path_limits_what_is_kept_but_not_a_wider_import(
    project, index, server, requests, present, sql
):
    every = index.repository.gavs()
    project.crawl("index", server, path=FLAVOURED[0])
    assert present(project) == {gav for gav in every if gav[:2] == FLAVOURED}
    assert sql(project, "SELECT indexed_at FROM repositories") == [(None,)]

    assert project.run("exclude", "org", "--repo", server.url).code == 0
    project.crawl("index", server)
    assert present(project) == {gav for gav in every if not gav[0].startswith("org.")} < every
    assert sql(project, NEWS) == []
    assert requests() == FULL * 2

    index.repository.release("net.elsewhere", "thing", "1.0")
    index.publish(new_chain=True)
    before = present(project)
    project.crawl("index", server, path=FLAVOURED[0])
    assert present(project) == before
    project.crawl("index", server)
    assert present(project) == before | {("net.elsewhere", "thing", "1.0")}


def test_a_feed_gets_the_components_of_each_file(project, index, server, tmp_path):
    def items():
        feed = {str(tmp_path / "out.jsonl"): {"format": "jsonl", "overwrite": True}}
        project.crawl("index", server, {"FEEDS": feed})
        return [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]

    assert {item["path"] for item in items()} == set(index.repository.components)
    index.repository.release(*FLAVOURED, "11.0-jre")
    index.publish()
    assert [(len(i["versions"]), i["new_versions"]) for i in items()] == [(9, ["11.0-jre"])]


def test_a_directory_that_proves_a_component_keeps_its_visit(project, serve, present, sql):
    repository = generate(1)
    repository.release("top", "both", "1.0")
    SampleIndex(repository).publish()
    repository.release("top.both", "below", "1.0")
    server = serve(repository)
    project.crawl("toplevel", server)
    project.crawl("index", server)
    row = "SELECT is_component, due_at FROM frontier WHERE path = 'top/both/'"
    assert sql(project, row) == [(True, 0)]
    project.crawl("deepscan", server)
    assert present(project) == repository.gavs()


def test_a_repository_without_an_index(project, serve):
    server = serve(generate(3))
    result = project.crawl("index", server)
    assert result.code == 2
    assert "has no published index" in result.output
    assert "deepscan" in result.output
    assert [request.path for request in server.log] == [f"{PREFIX}.properties"]


def test_watch_takes_increments_warns_of_a_stale_index_and_does_not_walk(
    project, serve, present, sql
):
    repository = generate(5)
    index, server = SampleIndex(repository), serve(repository)
    index.publish(time.time() - 40 * DAY)
    project.crawl("index", server)
    watch = project.start("watch", server)
    project.run_for(5)
    assert "index is stale" in watch.output

    repository.release("org.fresh", "thing", "0.1")
    index.publish()
    repository.put(f"{PREFIX}.1.gz", b"junk")
    project.advance(HOUR)
    project.run_for(5)
    assert "does not match its published checksum" in watch.output
    assert not [request for request in server.log if not request.path.startswith(PREFIX)]
    index.publish(new_chain=True)
    project.advance(DAY)
    project.run_until(lambda: sql(project, NEWS))
    assert [item.new_versions for item in watch.stop().items if item.new_versions] == [["0.1"]]
    assert present(project) == repository.gavs()
