"""The `poms` spider."""

from collections import Counter

from mavenscan.sample import SampleRepository
from tests.support.scans import asked, assert_ended


def poms(server):
    return sorted(path.rpartition("/")[2] for path in asked(server) if path.endswith(".pom"))


def siblings(count):
    repository = SampleRepository()
    repository.release("org.many", "parent", "1", packaging="pom")
    for number in range(count):
        repository.release("org.many", "lib", f"1.{number}", parent="org.many:parent:1")
    return repository


def test_it_fills_the_catalog_and_with_closure_the_trees(any_sim, shop):
    sim, server = any_sim, any_sim.serve(shop)
    result = sim.crawl("poms", server, select="org.shop:app")
    assert_ended(result, 0, "3 versions", "3 of the catalog's 3 versions (100%)")
    assert poms(server) == [
        "app-1.0.pom",
        "app-2.0.pom",
        "app-3.0-rc1.pom",
        "bom-1.pom",
        "parent-1.pom",
    ]
    shown = sim.show("pkg:maven/org.shop/app")
    facts = [shown[name] for name in ("name", "description", "licenses", "source_url")]
    assert facts == ["Shop", "Sells things", ["MIT"], "https://git.example/shop"]
    assert {each["packaging"] for each in shown["versions"]} == {"jar"}
    assert "  Licences    MIT\n" in sim.run("show", "org.shop:app").stdout
    [item] = [item for item in result.items if getattr(item, "version", None) == "2.0"]
    assert item.dependencies == ["org.shop:web:2.0:compile", "org.shop:db:1.1:compile"]

    assert_ended(sim.crawl("poms", server, select="org.shop:app:2.0", closure=1), 0)
    assert poms(server) == ["db-1.1.pom", "log-1.0.pom", "web-2.0.pom", "yaml-1.0.pom"]

    # A POM that a tree fetched reaches the catalog later, without another request.
    result = sim.crawl("poms", server, select="org.shop:web:2.0")
    assert_ended(result, 0, "4 of the catalog's 5 versions (80%)")
    assert poms(server) == []


def test_workers_share_the_work(any_sim):
    server = any_sim.serve(siblings(40), delay=0.1)
    any_sim.crawl("deepscan", server)
    workers = [any_sim.start("poms", server, select="org.many:lib") for _ in range(3)]
    for result in [worker.wait() for worker in workers]:
        assert_ended(result, 0, "40 versions", "(100%)")
    assert min(worker.crawler.spider.run.requests for worker in workers) > 5
    assert Counter(Counter(poms(server)).values()) == {1: 41}


def test_a_killed_job_resumes_and_repeats_only_what_was_under_way(any_sim, tmp_path):
    server, job = any_sim.serve(siblings(20), delay=0.1), {"JOBDIR": str(tmp_path / "job")}
    crawl = any_sim.start("poms", server, job, select="org.many:lib")
    any_sim.run_until(lambda: len(server.log) > 12, step=0.05)
    crawl.kill()
    assert_ended(any_sim.crawl("poms", server, job), 0, "read before", "(100%)")
    fetched = poms(server)
    assert len(set(fetched)) == 21
    assert len(fetched) <= 21 + 4


def test_a_selection_that_names_nothing_is_refused(sim, shop):
    result = sim.crawl("poms", sim.serve(shop), select="org.shop:nope")
    assert_ended(result, 2, "No POM to read", "org.shop:nope")
