"""robots.txt governs listings, and nothing else."""

from mavenscan.sample import Reply, habits
from mavenscan.times import DAY
from tests.support.scans import asked, assert_ended, gaps, many

FORBIDDEN = "User-agent: *\nDisallow: /\n"


def test_a_forbidden_walk_names_what_still_works_and_that_does(sim):
    repository = many(2)
    server = sim.serve(repository, robots=FORBIDDEN)
    assert_ended(sim.crawl("deepscan", server), 3, "robots.txt", "Metadata", "index", "jars")
    assert asked(server) == []

    sim.run("add", "org.acme:lib1")
    assert_ended(sim.crawl("update", server), 0, "1 component")
    assert asked(server) == ["org/acme/lib1/maven-metadata.xml"]
    assert sim.show("org.acme:lib1")["versions"][0]["published_at"] is None

    assert_ended(sim.crawl("deepscan", server, {"ROBOTSTXT_OBEY": 0}), 0, "2 components")


def test_one_forbidden_subtree_is_left_out(sim):
    robots = "\ufeffUser-agent: mavenscan\r\nDisallow: /maven2/org/acme/lib1/\r\n"
    server = sim.serve(many(3), robots=robots)
    assert_ended(sim.crawl("deepscan", server), 0, "2 components", "1 failed")
    assert not [path for path in asked(server) if "lib1" in path]
    sim.run("add", "org.acme:lib1")
    assert_ended(sim.crawl("update", server), 0, "3 components", "nothing due.")


def test_crawl_delay_spaces_listings_across_workers(sim):
    server = sim.serve(many(5), robots="User-agent: *\nCrawl-delay: 0.5\n")
    for crawl in [sim.start("deepscan", server) for _ in range(2)]:
        assert_ended(crawl.wait(), 0)
    listings = [request for request in server.log if not request.path.endswith(("xml", "txt"))]
    assert len(listings) == 8
    assert min(gaps(listings)) >= 0.499


def test_a_server_error_for_robots_txt_allows_no_listing(sim):
    server = sim.serve(many(1))
    server.intercept = lambda request: Reply(500) if request.path == "/robots.txt" else None
    assert_ended(sim.crawl("deepscan", server), 4, "robots.txt")
    assert asked(server) == []


def test_a_long_crawl_delay_holds_up_only_listings(sim):
    repository = many(8)
    server = sim.serve(repository, robots="User-agent: *\nCrawl-delay: 86400\n")
    sim.run("add", *(f"org.acme:lib{number}" for number in range(8)), "--repo", server.url)

    assert_ended(sim.start("update", server).wait(30), 0, "8 components", "Crawl-delay")
    assert_ended(sim.start("deepscan", server).wait(30), 0, "Crawl-delay")
    assert sum(habits.covers("listings", request) for request in server.log) == 1

    sim.advance(DAY)
    sim.crawl("deepscan", server)
    assert sum(habits.covers("listings", request) for request in server.log) == 2


def test_a_walk_waits_for_a_crawl_delay_of_minutes(sim):
    server = sim.serve(many(1), robots="User-agent: *\nCrawl-delay: 20\n")
    assert_ended(sim.crawl("deepscan", server), 0, "Crawl-delay", "Finished.", "1 component")
