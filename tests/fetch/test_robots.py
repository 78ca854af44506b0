"""robots.txt governs listings, and nothing else."""

import statistics

from mavenscan.sample import Reply
from tests.support.scans import asked, assert_ended, gaps, many

FORBIDDEN = "User-agent: *\nDisallow: /\n"


def test_a_forbidden_walk_names_what_still_works_and_that_does(project, serve):
    repository = many(2)
    server = serve(repository, robots=FORBIDDEN)
    assert_ended(project.crawl("deepscan", server), 3, "robots.txt", "Metadata", "index", "jars")
    assert asked(server) == []

    project.run("add", "org.acme:lib1")
    assert_ended(project.crawl("update", server), 0, "1 component")
    assert asked(server) == ["org/acme/lib1/maven-metadata.xml"]
    assert project.show("org.acme:lib1")["versions"][0]["published_at"] is None

    assert_ended(project.crawl("deepscan", server, {"ROBOTSTXT_OBEY": 0}), 0, "2 components")


def test_one_forbidden_subtree_is_left_out(project, serve):
    robots = "\ufeffUser-agent: mavenscan\r\nDisallow: /maven2/org/acme/lib1/\r\n"
    server = serve(many(3), robots=robots)
    assert_ended(project.crawl("deepscan", server), 0, "2 components", "1 failed")
    assert not [path for path in asked(server) if "lib1" in path]
    project.run("add", "org.acme:lib1")
    assert_ended(project.crawl("update", server), 0, "3 components", "nothing due.")


def test_crawl_delay_spaces_listings_across_processes(project, serve):
    server = serve(many(5), robots="User-agent: *\nCrawl-delay: 0.5\n")
    for crawl in [project.start("deepscan", server) for _ in range(2)]:
        assert_ended(crawl.wait(), 0)
    listings = [request for request in server.log if not request.path.endswith(("xml", "txt"))]
    assert len(listings) == 8
    assert statistics.mean(gaps(listings)) >= 0.47


def test_a_server_error_for_robots_txt_allows_no_listing(project, serve):
    server = serve(many(1))
    server.intercept = lambda request: Reply(500) if request.path == "/robots.txt" else None
    assert_ended(project.crawl("deepscan", server), 4, "robots.txt")
    assert asked(server) == []
