"""Mistakes get one clear line, and a hostile repository gets nowhere."""

import gzip
import json

import pytest

from mavenscan.sample import Reply
from tests.support.scans import asked, assert_ended, repository_of


def page(*names):
    links = "".join(f'<a href="{name}">{name}</a>\n' for name in ("../", *names))
    return Reply(200, f"<html><title>Index of /</title><pre>{links}</pre></html>".encode())


def causes(project):
    return {p["path"]: p["cause"] for p in json.loads(project.run("failed", "--json").stdout)}


@pytest.mark.parametrize(
    ("spider", "arguments", "settings", "words"),
    [
        ("deepscna", {}, {}, "Did you mean deepscan?"),
        ("deepscan", {"pth": "org"}, {}, "Did you mean path?"),
        ("deepscan", {"repo": "repo.invalid/maven2"}, {}, "https://repo.invalid/maven2?"),
        ("deepscan", {}, {"MAVENSCAN_REQUESTS_PER_MINUTE": "fast"}, "'fast' is not a number"),
        ("deepscan", {}, {"MAVENSCAN_PROFILE": "central"}, "refused for Maven Central"),
        ("deepscan", {}, {"CONCURRENT_REQUESTS": "many"}, "CONCURRENT_REQUESTS"),
        ("deepscan", {}, {"ITEM_PIPELINES": '{"mine.Absent": 300}'}, "PYTHONPATH"),
        ("deepscan", {}, {"EXTENSIONS": '{"json.Absent": 300}'}, "EXTENSIONS: json.Absent"),
    ],
)
def test_a_mistake_gets_one_line(project, serve, spider, arguments, settings, words):
    server = serve(repository_of("org.acme:lib:1.0"))
    result = project.crawl(spider, settings=settings, **{"repo": server, **arguments})
    assert_ended(result, 2, words)
    assert len(result.output.splitlines()) == 1
    assert server.log == []


def test_a_start_that_is_not_there_leaves_no_trace(project, serve):
    server = serve(repository_of("org.acme:lib:1.0"))
    for path in ("org.acne", "org.acme:lip"):
        assert_ended(project.crawl("deepscan", server, path=path), 2, "does not exist")
    assert_ended(project.crawl("update", server, path="org.acne"), 2, "deepscan first")
    server.intercept = lambda _: Reply(400)
    assert_ended(project.crawl("deepscan", server), 2, "is no repository", "400")
    server.intercept = lambda _: Reply(200, b"<html><h1>Welcome</h1><a href='docs/'>Read on</a>")
    assert_ended(project.crawl("deepscan", server), 2, "is no repository")
    status = project.status()
    assert (status["due"], status["failed"], status["repositories"]) == (0, 0, [])


def test_a_groups_url_is_not_taken_for_a_repository(project, serve):
    server = serve(repository_of("org.acme.tools:lib:1.0", "org.acme.tools:app:1.0"))
    for inner in ("org/", "org/acme/"):
        result = project.crawl("deepscan", server.url + inner)
        assert_ended(result, 2, f"Give {server.url} as the repository, and {inner} as the path")
    assert project.status()["repositories"] == []
    # So far down, no directory can be a component, and no metadata is read.
    assert_ended(project.crawl("deepscan", f"{server.url}org/acme/tools/"), 0, "Is `repo` the base")


def test_reading_never_creates_a_database(project):
    for command in (["status"], ["export"], ["show", "a:b"], ["failed"]):
        assert_ended(project.run(*command), 2, "no database")
    assert not project.database.exists()


def test_loops_depth_and_size_all_end(project, serve):
    repository = repository_of("org.acme:lib:1.0")
    bomb = gzip.compress(b"<html>" + b" " * 40 * 2**20)

    def intercept(request):
        if request.path == "":
            return page("org/", "loop/", "deep/", "bomb/", "huge/")
        return {
            "loop": page("a/", "b/"),
            "deep": page("d/"),
            "bomb": Reply(200, bomb, {"Content-Encoding": "gzip"}),
            "huge": Reply(200, iter(lambda: b" " * 2**20, None)),
        }.get(request.path.partition("/")[0])

    server = serve(repository, intercept=intercept)
    assert_ended(project.crawl("deepscan", server), 0)

    assert project.gavs() == repository.gavs()
    assert len(asked(server)) < 45
    found = causes(project)
    assert "a loop" in found["loop/a/"]
    assert "32 levels" in found["deep/" + "d/" * 31]
    assert "32 MB" in found["huge/"]
    assert "DOWNLOAD_MAXSIZE" in found["bomb/"]


def test_links_and_redirects_that_lead_away(project, serve):
    repository = repository_of(*(f"org.acme:{name}:1.0" for name in ("moved", "local", "round")))
    repository.release("org.acme", "moved", "1.1", listed=False)
    elsewhere = serve(repository)

    def to(url):
        return Reply(302, headers={"Location": url})

    replies = {
        "": page("org/", "away/", f"{elsewhere.url}net/", "/private/", "%2e%2e/", "../up/"),
        "away/": to(f"{elsewhere.url}org/"),
        "org/acme/moved/maven-metadata.xml": to(
            f"{elsewhere.url}org/acme/moved/maven-metadata.xml"
        ),
        "org/acme/local/maven-metadata.xml": to("file:///etc/passwd"),
        "org/acme/round/maven-metadata.xml": to("maven-metadata.xml"),
    }
    server = serve(repository, intercept=lambda request: replies.get(request.path))

    assert_ended(project.crawl("deepscan", server), 0)

    assert project.gavs() == repository.gavs()
    # The file may be asked for again, as a witness.
    assert set(asked(elsewhere)) == {"org/acme/moved/maven-metadata.xml"}
    assert all(path.startswith(("org/", "away/")) for path in asked(server) if path)
    assert causes(project).keys() == {"away/", "org/acme/local/", "org/acme/round/"}
