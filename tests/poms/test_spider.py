"""The `poms` spider, as a process against a real server."""

import json
import signal
from collections import Counter

from mavenscan.sample import Reply, SampleRepository
from tests.support.scans import asked, assert_ended
from tests.support.waiting import wait_until


def poms(paths):
    return [path.rpartition("/")[2] for path in paths if path.endswith(".pom")]


def test_it_fills_the_catalog_and_with_closure_the_trees(any_project, serve, shop, tmp_path):
    project, server, feed = any_project, serve(shop), tmp_path / "poms.jsonl"
    result = project.crawl("poms", server, None, "-o", feed, select="org.shop:app")
    assert_ended(result, 0, "3 versions", "3 of the catalog's 3 versions (100%)")
    own = ["app-1.0.pom", "app-2.0.pom", "app-3.0-rc1.pom", "bom-1.pom", "parent-1.pom"]
    assert sorted(poms(asked(server))) == own
    shown = project.show("pkg:maven/org.shop/app")
    facts = [shown[name] for name in ("name", "description", "licenses", "source_url")]
    assert facts == ["Shop", "Sells things", ["MIT"], "https://git.example/shop"]
    assert {each["packaging"] for each in shown["versions"]} == {"jar"}
    assert "  Licences    MIT\n" in project.run("show", "org.shop:app").stdout
    items = {item["version"]: item for item in map(json.loads, feed.read_text().splitlines())}
    assert items["2.0"]["dependencies"] == ["org.shop:web:2.0:compile", "org.shop:db:1.1:compile"]

    assert_ended(project.crawl("poms", server, select="org.shop:app:2.0", closure=1), 0)
    assert sorted(poms(asked(server))) == ["db-1.1.pom", "log-1.0.pom", "web-2.0.pom", "yaml-1.0.pom"]


def test_workers_share_the_work_and_a_killed_job_resumes(any_project, serve, tmp_path):
    project, repository = any_project, SampleRepository()
    repository.release("org.many", "parent", "1", packaging="pom")
    for number in range(40):
        repository.release("org.many", "lib", f"1.{number}", parent="org.many:parent:1")
    stuck = "org/many/lib/1.3/lib-1.3.pom"
    server = serve(repository, intercept=lambda r: Reply(stall=True) if r.path == stuck else None)
    job = {"JOBDIR": tmp_path / "job"}
    killed = project.start("poms", server, job, select="org.many:lib")
    helper = project.start("poms", server, select="org.many:lib")

    # Whichever worker took the stalled POM keeps its claim. The other one does all the rest.
    wait_until(lambda: len(set(poms(r.path for r in server.log))) == 41)
    wait_until(lambda: "Searched 40 POMs" in project.run("dependents", "g:a").stderr)
    for worker in (killed, helper):
        worker.signal(signal.SIGKILL)
        worker.wait()
    assert Counter(poms(asked(server))).most_common(1)[0][1] == 1

    server.intercept = None
    assert_ended(project.crawl("poms", server, job), 0, "40 versions, 39 read before")
    assert poms(asked(server)) == ["lib-1.3.pom"]


def test_a_selection_that_names_nothing_is_refused(project, serve, shop):
    result = project.crawl("poms", serve(shop), select="org.shop:nope")
    assert_ended(result, 2, "No POM to read", "org.shop:nope")
