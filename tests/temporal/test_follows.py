"""A scanner serves follows."""

from mavenscan.times import HOUR
from tests.follows.receivers import Webhook
from tests.support.scans import assert_ended, many, shift_clock


def test_a_scanner_checks_followed_components_and_delivers(
    cluster, start_worker, project, serve, tmp_path
):
    server, folder = serve(many(3)), tmp_path / "jars"
    project.crawl("deepscan", server)
    start_worker()
    with Webhook() as hook:
        options = "--every", "1h", "--dest", folder, "--webhook", hook.url
        assert_ended(project.run("follow", "app", "org.acme:lib1", *options), 0)
        for artifact in ("lib1", "lib2"):
            server.repository.release("org.acme", artifact, "2.0")
        shift_clock(project, HOUR)

        assert cluster.result(cluster.scan(server, once=True))["state"] == "finished"

    assert [(event["type"].rpartition(".")[2], event["subject"]) for event in hook.events] == [
        ("released", "org.acme:lib1:2.0"),
        ("downloaded", "org.acme:lib1:1.0"),
        ("downloaded", "org.acme:lib1:2.0"),
    ]
    assert sorted(path.name for path in folder.rglob("*.jar")) == ["lib1-1.0.jar", "lib1-2.0.jar"]
