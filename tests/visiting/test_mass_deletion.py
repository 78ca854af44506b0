"""Many components that disappear together stay in the catalog until an operator accepts it."""

import pytest

from mavenscan.sample import Reply, habits
from mavenscan.times import DAY, HOUR
from tests.resilience.probes import query
from tests.support.scans import asked, assert_ended, repository_of


def with_group_to_lose(count):
    """The first and the last component stay, so that the witnesses see nothing wrong."""
    lost = (f"org.lost:lib{number:02}:1.0" for number in range(count))
    return repository_of("org.a:first:1.0", *lost, "org.z:last:1.0")


def hide_group(reply=Reply(404)):  # noqa: B008
    return habits.block(reply, lambda request: request.path.startswith("org/lost/"))


@pytest.mark.parametrize(
    ("count", "reply"), [(30, Reply(404)), (4, habits.ACCESS_DENIED)], ids=["many", "most"]
)
def test_a_run_of_disappearances_pauses_and_removes_nothing(sim, count, reply):
    server = sim.serve(with_group_to_lose(count))
    sim.crawl("deepscan", server)
    server.intercept = hide_group(reply)
    for _ in range(3):
        asked(server)
        assert_ended(sim.crawl("update", server, force=1), 3, "accept_deletions=1")
        assert len({path.split("/")[2] for path in asked(server) if "lost/" in path}) <= 15
        assert query(sim.database, "SELECT blocks FROM gates") != [(0,)]
        sim.advance(2 * DAY)
    assert sim.gavs() == server.repository.gavs()

    server.intercept = None
    sim.advance(8 * DAY)
    result = sim.crawl("update", server)
    assert_ended(result, 0)
    assert "accept_deletions" not in result.output
    assert query(sim.database, "SELECT kind FROM events") == []


def test_an_operator_accepts_a_real_mass_deletion(any_sim):
    repository = with_group_to_lose(12)
    server = any_sim.serve(repository)
    any_sim.crawl("deepscan", server)
    for number in range(12):
        repository.withdraw("org.lost", f"lib{number:02}")
    assert_ended(any_sim.crawl("update", server, force=1), 3)

    assert_ended(any_sim.crawl("update", server, force=1, accept_deletions=1), 0)
    assert len(any_sim.gavs()) == 14, "a withdrawal still needs its second read"
    any_sim.advance(DAY + HOUR)
    assert_ended(any_sim.crawl("update", server), 0)

    assert any_sim.gavs() == repository.gavs()
    assert query(any_sim.database, "SELECT kind FROM events") == [("withdrawn",)] * 12


def test_a_lost_group_is_noticed_as_a_whole_when_one_of_it_is_checked(sim):
    server = sim.serve(with_group_to_lose(20))
    sim.crawl("deepscan", server)
    server.intercept = hide_group()
    sim.advance(2 * HOUR)
    sim.run("add", "org.lost:lib07")
    for _ in range(2):
        assert_ended(sim.crawl("update", server), 3)
        sim.advance(DAY + HOUR)
    assert sim.gavs() == server.repository.gavs()


def test_watch_pauses_and_goes_on_with_the_rest(sim):
    server = sim.serve(with_group_to_lose(12))
    sim.crawl("deepscan", server)
    server.intercept = hide_group()
    server.repository.release("org.z", "last", "2.0")
    watch = sim.start("watch", server, force=1)
    sim.run_until(lambda: sim.status()["due"] == 0, step=3)
    assert watch.is_running
    assert sim.gavs() == server.repository.gavs()
    assert query(sim.database, "SELECT count(*) FROM pauses") != [(0,)]


def test_a_withdrawn_component_is_checked_again_soon_and_then_less_often(sim):
    server = sim.serve(with_group_to_lose(1))
    sim.crawl("deepscan", server)
    server.intercept, checked_on = hide_group(), []
    sim.crawl("update", server, force=1)
    for day in range(1, 10):
        # Each day is longer than the last, so that a doubled wait never ends on the very second.
        sim.advance(DAY + 60 * day)
        asked(server)
        sim.crawl("update", server)
        if "org/lost/lib00/" in asked(server):
            checked_on.append(day)
    assert checked_on == [1, 2, 4, 8]
    assert len(sim.gavs()) == 2

    server.intercept = None
    sim.advance(8 * DAY)
    sim.crawl("update", server)
    assert sim.gavs() == server.repository.gavs()
    assert query(sim.database, "SELECT kind FROM events") == [("withdrawn",), ("returned",)]


def test_a_directory_that_went_missing_is_listed_again_the_next_day(sim):
    server = sim.serve(with_group_to_lose(1))
    sim.crawl("deepscan", server)
    server.intercept = hide_group()
    sim.crawl("deepscan", server, force=1)
    server.intercept = None
    server.repository.release("org.lost", "new", "1.0")
    sim.advance(DAY + 60)
    items = sim.crawl("deepscan", server).items
    assert [item.artifact_id for item in items if item.new_versions] == ["new"]
