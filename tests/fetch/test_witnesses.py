"""What the listings show when no known file is left to be a witness."""

import pytest

from mavenscan.sample import habits
from mavenscan.sample.messages import NOT_FOUND
from mavenscan.times import DAY
from tests.support.scans import assert_ended, repository_of


def scanned(sim):
    """Only `com.acme:old` has metadata, so there is no other file to ask for."""
    repository = repository_of("com.acme:old:1.0")
    repository.release("org.other", "bare", "1.0").has_metadata = False
    server = sim.serve(repository, "nginx")
    assert_ended(sim.crawl("deepscan", server), 0)
    return server


@pytest.mark.parametrize("group", ["com.acme", "com.renamed", "net.acme"])
def test_a_component_that_a_new_one_has_replaced_is_withdrawn(sim, group):
    server = scanned(sim)
    server.repository.withdraw("com.acme", "old", "1.0")
    server.repository.release(group, "new", "1.0")
    for spider in ("update", "deepscan"):
        sim.advance(2 * DAY)
        assert_ended(sim.crawl(spider, server, force=1), 0)
    assert sim.gavs() == server.repository.gavs()


@pytest.mark.parametrize("page", ["empty", "root"])
def test_a_listing_that_shows_nothing_of_its_own_is_an_outage(sim, page):
    server = scanned(sim)
    root = next(request for request in server.log if request.path == "")
    answer = habits.unmounted(server) if page == "empty" else server.answer

    def intercept(request):
        if request.path:
            return answer(root) if habits.covers("listings", request) else NOT_FOUND
        return None

    server.intercept = intercept
    for _ in range(2):
        sim.advance(2 * DAY)
        assert_ended(sim.crawl("update", server, force=1, path="com.acme:old"), 3)
    assert sim.gavs() == server.repository.gavs()
